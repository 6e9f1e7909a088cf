"""One image's label, read alone. For a folder or a dataset use `label_sets`, which reads all its files alike."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from .edge_labels import EdgeEncoding, EdgeFiles, edge_encoding
from .files import StrPath
from .images import IMAGE_SUFFIXES
from .mask_survey import mask_encoding
from .masks import MaskFile
from .predictions import EdgeMaps

EDGE_SUFFIXES = (*IMAGE_SUFFIXES, ".mat")


def lone_mask(path: StrPath) -> MaskFile:
    return MaskFile(Path(path), mask_encoding([Path(path)]))


def read_mask(path: StrPath) -> np.ndarray:
    """uint8 (H, W), as `Mask.values`."""
    return lone_mask(path).mask().values


def read_edge_labels(paths: StrPath | Sequence[StrPath]) -> np.ndarray:
    """uint8 (N, H, W), as `EdgeFiles.edges`."""
    files = tuple(map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths))
    return EdgeFiles(files, edge_encoding(files) or EdgeEncoding()).edges()


def read_edge_map(path: StrPath) -> np.ndarray:
    """float32 (H, W), as `EdgeMaps.read`."""
    return EdgeMaps.of([Path(path)]).read(path)
