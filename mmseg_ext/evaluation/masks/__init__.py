from .folders import score_mask_folder
from .scores import MaskScores, score_mask, summarise
