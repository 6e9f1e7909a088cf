"""From a folder of labelled images to a tested model."""

from .report import Report
from .run import finetune

__all__ = ["Report", "finetune"]
