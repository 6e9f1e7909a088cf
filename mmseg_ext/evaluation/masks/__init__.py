from .folders import score_mask_folder
from .metric import MaskMetric
from .scores import MaskScores, score_mask, summarise
