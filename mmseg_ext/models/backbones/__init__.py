from .base import Backbone, OutputShape
from .hiera import Hiera
from .lora import BlockLayers
from .nano import NanoBackbone
from .pretrained import ParallelBackbones, PretrainedBackbone
from .prompted_sam import PromptedSAM
from .sam_vit import SAMViT
