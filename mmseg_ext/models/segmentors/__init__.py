from .detail import DetailMaskSegmentor
from .distilled import DistilledEdgeDetector, SelfDistilledEdgeDetector
from .edge import EdgeDetector
from .mask import MaskSegmentor
from .refiner_training import EdgeRefinerTrainer
from .semantic_training import SemanticHeadTrainer, SemanticLoRATrainer
from .tta import ProbabilityTTAModel
