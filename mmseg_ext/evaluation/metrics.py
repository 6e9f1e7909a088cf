"""Importing this module registers the mmseg metrics. Nothing else in `evaluation` that users import needs torch."""

from .edges.metric import EdgeMetric
from .masks.metric import MaskMetric
from .mattes.metric import MatteMetric

__all__ = ["EdgeMetric", "MaskMetric", "MatteMetric"]
