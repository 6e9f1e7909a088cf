import mmseg  # Registers the plugin's parts, which must not happen half-way through one of the modules below.

from .backbones import (
    Backbone,
    BlockLayers,
    Hiera,
    NanoBackbone,
    OutputShape,
    ParallelBackbones,
    PretrainedBackbone,
    PromptedSAM,
    SAMViT,
)
from .decode_heads import GranularityHead, SemanticUNetHead, UNetHead
from .losses import BalancedBCELoss, DifferLoss, GuideLoss, StructureLoss
from .matting import MatteCascade, MatteRefiner
from .necks import PyramidSideNetwork, RFBNeck, SideTransferNetwork, TokenDecoder
from .preprocessor import ImagePreprocessor
from .segmentors import DistilledEdgeDetector, EdgeDetector, MaskSegmentor, ProbabilityTTAModel
