"""Several methods on one set of labels: the plot, tables, intervals and pictures of a paper."""

from .edges import compare_edges
from .masks import compare_masks
from .report import Report
