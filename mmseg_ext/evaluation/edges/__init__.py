from .folders import score_edge_folder
from .protocol import EdgeProtocol, crispness
from .scores import best_candidates, edge_scores
