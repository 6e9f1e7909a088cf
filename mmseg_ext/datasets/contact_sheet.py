"""A picture of packed samples: each input beside its fourth channel and its labels."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from ..io.images import to_bytes
from ..ops.panels import Panel, grid, overlay

_TILE, _PAPER = (256, 256), (60, 64, 72)


def contact_sheet(sections: Mapping[str, Sequence[dict[str, Any]]]) -> np.ndarray:
    """RGB (H, W, 3), from pipeline outputs by section name. Two samples stand in each row."""
    rows = []
    for section, samples in sections.items():
        strips = [_panels(section, sample) for sample in samples]
        rows += [
            [panel for strip in strips[start : start + 2] for panel in strip] for start in range(0, len(strips), 2)
        ]
    return grid(rows, _TILE, _PAPER)


def _panels(section: str, packed: dict[str, Any]) -> list[Panel]:
    inputs, sample = packed["inputs"].numpy().transpose(1, 2, 0), packed["data_samples"]
    image = _as_bytes(inputs[..., :3][..., ::-1])
    height, width = image.shape[:2]
    panels = [(f"{section}, {width} x {height}: {Path(sample.img_path).name}", image)]
    if inputs.shape[2] == 4:
        panels.append(("fourth channel", _as_bytes(inputs[..., 3])))
    if "gt_sides" in sample:
        caption, label = "mean of the annotators", sample.gt_consensus.data[0].numpy()
        coarse, medium, fine = sample.gt_sides.data.numpy()
        panels.append(("coarse white, medium yellow, fine red", to_bytes(np.dstack([fine, medium, coarse]))))
    elif "gt_edges" in sample:
        planes = sample.gt_edges.data.numpy()
        caption, label = f"mean of {len(planes)} annotation(s)", planes.mean(axis=0) / 255
    elif "gt_sem_seg" in sample:
        caption, label = "mask", sample.gt_sem_seg.data[0].numpy()
        void = label == 255
        label = np.where(void, 0.25, label / max(1, label.max(initial=0, where=~void)))
        caption += ", void in grey" if void.any() else ""
    else:
        return panels
    grey = to_bytes(label)
    # Test labels keep their own size, whatever the pipeline does to the image.
    cover = np.asarray(Image.fromarray(grey).resize((width, height))) / np.float32(255)
    cover = 0.5 * cover if "gt_sem_seg" in sample else np.sqrt(cover)
    return [*panels, (caption, grey), ("label on the image", overlay(image, cover))]


def _as_bytes(pixels: np.ndarray) -> np.ndarray:
    """Some stock transforms leave floats, on the scale of bytes."""
    return pixels.clip(0, 255).astype(np.uint8)
