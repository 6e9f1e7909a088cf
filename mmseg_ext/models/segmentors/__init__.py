from .detail import DetailMaskSegmentor
from .distilled import DistilledEdgeDetector
from .edge import EdgeDetector
from .mask import MaskSegmentor
from .tta import ProbabilityTTAModel
