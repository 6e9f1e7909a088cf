from .cascade import MatteCascade
from .refiner import MatteRefiner
