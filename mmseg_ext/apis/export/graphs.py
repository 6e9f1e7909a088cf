"""What an exported file computes, as torch modules."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor, nn

from ...errors import InputError
from ...io.files import StrPath
from ...models import EdgeDetector, MaskSegmentor, PromptedSAM
from ...models.resizing import resize
from ...ops.channels import swap_red_and_blue
from ..edges import EdgeInferencer
from ..inferencers import Inferencer
from ..masks import MaskInferencer
from ..matting import Matting
from ..zoo import find_model, task_of


class Graph(nn.Module):
    """uint8 RGB (B, H, W, C), with any depth channel last -> probabilities (B, K, H, W), and any matte (B, 1, H, W).

    `size` is the one (H, W) that it takes, or None for any. With `resizes`, pictures are resized as the inferencer
    resizes them; otherwise the model runs at their own size.
    """

    def __init__(self, inferencer: Inferencer, size: Sequence[int] | None, resizes: bool, matte: bool) -> None:
        super().__init__()
        self.model: Any = inferencer.model
        self.size, self.resizes = size, resizes
        self.channels = self.model.data_preprocessor.model_channels
        self.square = inferencer.step("Squash").get("size")
        self.cascade = Matting().cascade if matte else None
        self.output_names = ["probabilities", "matte"][: 1 + matte]
        depth = {"source": "monocular", "kind": "cumulative", **inferencer.step("AddDepthChannel")}
        self.metadata = dict(depth_channel=f"{depth['source']}/{depth['kind']}" if self.channels > 3 else "none")
        if self.model.test_cfg.mode == "slide":
            self.metadata["window_stride"] = " ".join(map(str, self.model.test_cfg.stride))
            self.metadata["picture_scale"] = str(inferencer.step("Resize").get("scale_factor", 1))

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        planes, size = images.permute(0, 3, 1, 2).float(), images.shape[1:3]
        if self.resizes and self.square:
            planes = resize(planes, (self.square, self.square))
        inputs = self.model.data_preprocessor.normalise(swap_red_and_blue(planes))
        if isinstance(self.model, EdgeDetector):
            return (self.model._infer(inputs, size) if self.resizes else self.model.probabilities(inputs),)
        logits = self.model.encode_decode(inputs, [dict(img_shape=inputs.shape[2:])])
        # As mmseg's post-processing, which does not antialias.
        probabilities = nn.functional.interpolate(logits, size, mode="bilinear").sigmoid()
        return (probabilities, self.cascade(images[..., :3], probabilities)) if self.cascade else (probabilities,)


def load_graph(model: StrPath | None, weights: StrPath | None, size: Sequence[int] | None, matte: bool) -> Graph:
    trained = find_model(model, weights)
    edges = task_of(trained.config) == "edges"
    if matte and (edges or not size):
        raise InputError("The matte is for a mask model, and its steps depend on the photos' size: give that size.")
    inferencer = (EdgeInferencer if edges else MaskInferencer)(model, weights, "cpu", "full")
    segmentor = inferencer.model
    if not isinstance(segmentor, EdgeDetector | MaskSegmentor) or isinstance(segmentor.backbone, PromptedSAM):
        raise InputError(f"{trained.name} cannot be exported: stock segmentors and SAUGE on all of SAM are not.")
    if segmentor.test_cfg.mode == "slide":
        # The number of windows would depend on the picture, so the file is the model of one window.
        return Graph(inferencer, size or segmentor.test_cfg.crop_size, resizes=False, matte=matte).eval()
    return Graph(inferencer, size, resizes=matte or not size, matte=matte).eval()
