"""Pictures of soft maps, which mmseg's visualiser would threshold and paint over the image."""

from typing import Any

import numpy as np
import torch
from mmengine.dist import master_only
from mmseg.registry import VISUALIZERS
from mmseg.structures import SegDataSample
from mmseg.visualization import SegLocalVisualizer
from torch import Tensor

from ..io.images import to_bytes, write_image
from ..ops.panels import grid

# A panel's longer side is the image's, within these limits.
PANEL_SIDES = (192, 1024)
SIDES = ("coarse", "medium", "fine")


def _label(sample: SegDataSample) -> Tensor | None:
    """(H, W) in [0, 1]: the share of annotators, or the mask with ignored pixels in grey."""
    if "gt_edges" in sample:
        return sample.gt_edges.data.float().mean(0) / 255
    if "gt_consensus" in sample:
        return sample.gt_consensus.data[0]
    if "gt_sem_seg" in sample:
        mask = sample.gt_sem_seg.data[0].float()
        return torch.where(mask > 1, 0.5, mask)
    return None


def soft_panels(image: np.ndarray, sample: SegDataSample, draw_gt: bool = True) -> dict[str, np.ndarray]:
    """Caption -> uint8 picture, for an RGB image (H, W, 3), or (H, W, 4) with the structure map."""
    panels = {"image": image[..., :3]}
    if image.shape[2] > 3:
        panels[sample.get("depth_channel", "fourth channel")] = image[..., 3]
    scores = sample.seg_logits.data.float()
    prediction = (scores if len(scores) == 1 else scores.softmax(0))[-1]
    maps = {"label": _label(sample) if draw_gt else None}
    if "pred_sides" in sample:
        maps |= {"final": prediction, **dict(zip(SIDES, sample.pred_sides.data, strict=True))}
    else:
        maps["prediction"] = prediction
    return panels | {name: to_bytes(x.float().cpu().numpy()) for name, x in maps.items() if x is not None}


def lay_out(panels: dict[str, np.ndarray]) -> np.ndarray:
    """One RGB picture: a row of panels, and the side outputs in a second row."""
    size = np.array(panels["image"].shape[:2])
    height, width = np.ceil(size * np.clip(size.max(), *PANEL_SIDES) / size.max()).astype(int).tolist()
    rows = [[panel for panel in panels.items() if (panel[0] in SIDES) == below] for below in (False, True)]
    return grid(rows, (height, width))


@VISUALIZERS.register_module()
class SoftMapVisualizer(SegLocalVisualizer):
    """Draws edge maps and masks as probabilities beside the image, and more classes as mmseg does."""

    @master_only
    def add_datasample(
        self,
        name: str,
        image: np.ndarray,
        data_sample: SegDataSample | None = None,
        draw_gt: bool = True,
        draw_pred: bool = True,
        show: bool = False,
        wait_time: float = 0,
        out_file: str | None = None,
        step: int = 0,
        **kwargs: Any,
    ) -> None:
        sample = data_sample
        if not (draw_pred and sample is not None and "seg_logits" in sample and len(sample.seg_logits.data) <= 2):
            rgb = np.ascontiguousarray(image[..., :3])
            super().add_datasample(name, rgb, sample, draw_gt, draw_pred, show, wait_time, out_file, step, **kwargs)
            return
        picture = lay_out(soft_panels(image, sample, draw_gt))
        self.set_image(picture)
        if show:
            self.show(picture, win_name=name, wait_time=wait_time)
        if out_file:
            write_image(out_file, picture)
        else:
            self.add_image(name, picture, step)
