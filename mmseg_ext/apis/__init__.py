"""Edges and masks from pictures, in Python."""

from .edges import EdgeInferencer, EdgeResult
from .masks import MaskInferencer, MaskResult
from .steady import SteadyMatte

__all__ = ["EdgeInferencer", "EdgeResult", "MaskInferencer", "MaskResult", "SteadyMatte"]
