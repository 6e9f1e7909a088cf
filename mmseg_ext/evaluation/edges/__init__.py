from .folders import score_edge_folder
from .metric import EdgeMetric
from .protocol import EdgeProtocol
from .scores import best_candidates, edge_scores
