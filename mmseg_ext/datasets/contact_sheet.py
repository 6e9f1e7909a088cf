"""A picture of packed samples: each input beside its fourth channel and its labels."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from ..io.images import to_bytes, to_rgb

_TILE, _CAPTION, _GAP = 256, 16, 6
_PAPER, _INK, _MARK = (60, 64, 72), (255, 255, 255), np.array([255, 40, 40], np.float32)


def contact_sheet(sections: Mapping[str, Sequence[dict[str, Any]]]) -> np.ndarray:
    """RGB (H, W, 3), from pipeline outputs by section name. Two samples stand in each row."""
    rows = []
    for section, samples in sections.items():
        strips = [_panels(section, sample) for sample in samples]
        rows += [
            [panel for strip in strips[start : start + 2] for panel in strip] for start in range(0, len(strips), 2)
        ]
    across, down = _TILE + _GAP, _TILE + _CAPTION + _GAP
    sheet = Image.new("RGB", (_GAP + across * max(map(len, rows)), _GAP + down * len(rows)), _PAPER)
    for row, panels in enumerate(rows):
        for column, (caption, pixels) in enumerate(panels):
            sheet.paste(_tile(caption, pixels), (_GAP + column * across, _GAP + row * down))
    return np.asarray(sheet)


def _tile(caption: str, pixels: np.ndarray) -> Image.Image:
    tile = Image.new("RGB", (_TILE, _TILE + _CAPTION), _PAPER)
    ImageDraw.Draw(tile).text((0, 1), caption, _INK)
    scale = _TILE / max(pixels.shape[:2])
    size = max(1, round(pixels.shape[1] * scale)), max(1, round(pixels.shape[0] * scale))
    tile.paste(Image.fromarray(pixels).resize(size, Image.Resampling.HAMMING), (0, _CAPTION))
    return tile


def _panels(section: str, packed: dict[str, Any]) -> list[tuple[str, np.ndarray]]:
    inputs, sample = packed["inputs"].numpy().transpose(1, 2, 0), packed["data_samples"]
    image = to_rgb(inputs[..., :3][..., ::-1])
    height, width = image.shape[:2]
    panels = [(f"{section}, {width} x {height}: {Path(sample.img_path).name}", image)]
    if inputs.shape[2] == 4:
        panels.append(("fourth channel", to_rgb(inputs[..., 3])))
    if "gt_sides" in sample:
        caption, label = "mean of the annotators", sample.gt_consensus.data[0].numpy()
        coarse, medium, fine = sample.gt_sides.data.numpy()
        panels.append(("coarse white, medium yellow, fine red", to_bytes(np.dstack([fine, medium, coarse]))))
    elif "gt_edges" in sample:
        planes = sample.gt_edges.data.numpy()
        caption, label = f"mean of {len(planes)} annotation(s)", planes.mean(axis=0) / 255
    elif "gt_sem_seg" in sample:
        caption, label = "mask", sample.gt_sem_seg.data[0].numpy()
        if label.dtype.kind != "f":  # Class numbers, with 255 to ignore.
            label = np.where(label == 255, 0, label)
            label = label / max(1, label.max())
    else:
        return panels
    grey = to_bytes(label)
    # Test labels keep their own size, whatever the pipeline does to the image.
    cover = np.asarray(Image.fromarray(grey).resize((width, height)))[..., None] / np.float32(255)
    cover = 0.5 * cover if "gt_sem_seg" in sample else np.sqrt(cover)
    return [*panels, (caption, grey), ("label on the image", (image + cover * (_MARK - image)).astype(np.uint8))]
