"""Edges and masks from pictures, in Python."""

from .inferencers import EdgeInferencer, MaskInferencer
from .results import EdgeResult, MaskResult

__all__ = ["EdgeInferencer", "EdgeResult", "MaskInferencer", "MaskResult"]
