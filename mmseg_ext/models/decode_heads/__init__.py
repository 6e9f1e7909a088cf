from .granularity import GranularityHead
from .semantic import SemanticUNetHead
from .unet import UNetHead
