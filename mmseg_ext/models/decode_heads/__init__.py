from .granularity import GranularityHead
from .unet import UNetHead
