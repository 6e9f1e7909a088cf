from .hiera import Hiera
from .prompted_sam import PromptedSAM
from .sam_vit import SAMViT
