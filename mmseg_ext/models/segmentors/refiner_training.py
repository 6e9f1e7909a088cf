"""Training an edge model's refiner alone, on sets that each label only some granularities."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from mmseg.registry import MODELS
from mmseg.structures import SegDataSample
from mmseg.utils import SampleList
from torch import Tensor, nn

from ...io.cache import TensorCache, digest
from ..inference import fused_copy, number_format
from .edge import EdgeDetector, Images

# From this enlargement on, the fine labels also show where the medium map's lines lie.
SHARPENING_ZOOM = 1.4
WHOLE = np.array([[0.0, 0.0], [1.0, 1.0]])


def _sample(maps: Tensor, grid: Tensor, box: np.ndarray, mode: str) -> Tensor:
    """Maps (1, C, h, w) that cover a box (2, 2) of the photo, at points (1, H, W, 2). Both are shares of its sides."""
    low, high = grid.new_tensor(box)
    return F.grid_sample(maps.float(), (grid - low) * (2 / (high - low)) - 1, mode, "border", align_corners=False)


def _crop(pyramid: Sequence[Tensor], corners: np.ndarray) -> tuple[list[Tensor], np.ndarray]:
    """The cells of each level around the points (N, 2), and the box that they cover."""
    cells = np.array(pyramid[-1].shape[:1:-1])
    box = np.array([np.floor(corners.min(0) * cells - 0.5), np.ceil(corners.max(0) * cells + 0.5)]).clip(0, cells)
    crops = []
    for level in pyramid:
        (left, top), (right, bottom) = box.astype(int) * (level.shape[3] // cells[0])
        crops.append(level[:, :, top:bottom, left:right].float())
    return crops, box / cells


def _missing_edges(fine: Tensor, medium: Tensor) -> Tensor:
    """How far the fine logits (1, 1, H, W) fall short of the medium ones, within two pixels of the latter's ridges."""
    on_ridge = medium > F.max_pool2d(medium, 3, 1, 1) - 0.3
    return ((medium - F.max_pool2d(fine, 5, 1, 2)).relu() * on_ridge * medium.sigmoid()).mean()


@MODELS.register_module()
class EdgeRefinerTrainer(EdgeDetector):
    """Trains on the windows of `RandomEdgeWindow`. Its checkpoints are an `EdgeDetector`'s.

    The backbone, neck and head stay as loaded and see each whole photo, so they run once for all its windows.

    Args:
        losses: For the "coarse", "medium" and "fine" maps. The final map learns what the medium one does.
        nesting_weight: Of the loss that keeps the medium map's edges in the fine one, where that has no labels.
        cache_gb: Keep the fixed parts' outputs on disk, up to this size.
    """

    predicts_as = "EdgeDetector"

    def __init__(self, losses: dict[str, dict], nesting_weight: float = 1, cache_gb: float = 0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.nesting_weight = nesting_weight
        self.losses = nn.ModuleDict({level: MODELS.build(loss) for level, loss in losses.items()})
        self.cache = TensorCache(cache_gb * 1e9)
        self.requires_grad_(False)
        self.refiner.requires_grad_(True)

    @cached_property
    def _fixed(self) -> tuple[EdgeDetector, str]:
        """A fast copy of the model, and a name for its fixed parts."""
        fixed = [tensor for key, tensor in sorted(self.state_dict().items()) if not key.startswith("refiner.")]
        model = fused_copy(self, number_format(self.training_precision, self.device))
        return model, digest(fixed, f"{self.backbone_scale} {self.training_precision}")

    @torch.no_grad()
    def _fixed_outputs(self, image: Tensor) -> list[Tensor]:
        """The head's logits and the pyramid for an image (1, 3, h, w), in 16 bits, cached or not."""

        def compute() -> dict[str, Tensor]:
            pyramid, _, logits = self._fixed[0]._run(image)
            # The logits need half precision's digits, and features may need bfloat16's range.
            rounded = [logits.half(), *(level.bfloat16() for level in pyramid)]
            return {str(index): maps.permute(0, 2, 3, 1) for index, maps in enumerate(rounded)}

        entry = self.cache.fetch(digest([image], self._fixed[1]), compute)
        return [entry[name].to(image.device).permute(0, 3, 1, 2) for name in sorted(entry)]

    def _window_losses(self, image: Tensor, sample: SegDataSample) -> dict[str, Tensor]:
        logits, *pyramid = self._fixed_outputs(image[None])
        window = self.data_preprocessor.normalise(torch.from_numpy(sample.window).permute(2, 0, 1)[None])
        placement = sample.window_placement
        with torch.autocast(image.device.type, enabled=False):
            grid = F.affine_grid(window.new_tensor(placement)[None], list(window.shape), align_corners=False)
        pyramid, box = _crop(pyramid, np.array([[-1, -1, 1], [-1, 1, 1], [1, -1, 1], [1, 1, 1]]) @ placement.T)
        head = _sample(self.refiner.align(logits.float()), grid, WHOLE, "bicubic")
        drawn = self.refiner.draw(window, head, pyramid, lambda maps: _sample(maps, grid, box, "bilinear"))
        coarse, medium, fine, final = drawn.split(1, 1)

        labels = dict(zip(sample.levels, sample.gt_edges.data[:, None], strict=True))
        if "fine" in labels and sample.window_zoom >= SHARPENING_ZOOM:
            # People placed these lines, and the fixed head says how many annotators would draw each.
            labels.setdefault("medium", labels["fine"] * head[:, 1].sigmoid())
        outputs = dict(coarse=[coarse], medium=[medium, final], fine=[fine])
        losses: dict[str, Any] = {
            f"loss_{level}": sum(self.losses[level](output, label) for output in outputs[level])
            for level, label in labels.items()
        }
        if "fine" not in labels:
            losses["loss_nesting"] = self.nesting_weight * _missing_edges(fine, medium.detach())
        return losses

    def loss(self, inputs: Images, data_samples: SampleList) -> dict[str, Tensor]:
        totals: dict[str, Any] = defaultdict(float)
        for image, sample in zip(inputs, data_samples, strict=True):
            for name, loss in self._window_losses(image, sample).items():
                totals[name] += loss / len(data_samples)
        return dict(totals)
