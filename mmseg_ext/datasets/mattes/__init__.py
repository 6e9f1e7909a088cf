from .crops import MatteCrops
