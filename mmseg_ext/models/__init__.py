from .backbones import Hiera, PromptedSAM, SAMViT
from .decode_heads import GranularityHead, UNetHead
from .losses import BalancedBCELoss, DifferLoss, GuideLoss, StructureLoss
from .necks import PyramidSideNetwork, RFBNeck, SideTransferNetwork
from .preprocessor import ImagePreprocessor
from .segmentors import DistilledEdgeDetector, EdgeDetector, MaskSegmentor, ProbabilityTTAModel
