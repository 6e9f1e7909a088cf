"""The plain libraries doing our models' work, followed by our own necks and heads."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from mmengine import Config
from mmseg.registry import MODELS
from segment_anything import SamPredictor, sam_model_registry
from segment_anything.utils.amg import batched_mask_to_box, build_point_grid, calculate_stability_score
from torch import Tensor, nn
from torchvision.ops import nms
from transformers import Sam2HieraDetConfig, Sam2HieraDetModel

from mmseg_ext.engine.settings import settings_of
from mmseg_ext.io.weights import find_weights, read_tensors
from mmseg_ext.models import EdgeDetector, Hiera, MaskSegmentor
from mmseg_ext.models.backbones.base import Backbone, freeze, look_up_size, stretch_to_multiple
from mmseg_ext.models.backbones.hiera import SIZES, STRIDE
from mmseg_ext.models.backbones.prompted_sam import SAMFeatures
from mmseg_ext.models.backbones.sam_masks import BOX_OVERLAP, MIN_IOU, MIN_STABILITY
from mmseg_ext.models.backbones.sam_modules import to_meta_names
from mmseg_ext.ops.channels import RGB_MEAN, RGB_STD


@MODELS.register_module()
class PlainSAM(Backbone):
    """`segment_anything`'s predictor with 64 prompts, in single precision as SAUGE's authors run it."""

    def __init__(self, weights: str) -> None:
        super().__init__(weights)
        self.sam = sam_model_registry["vit_b"]().requires_grad_(False)
        self.sam.load_state_dict(to_meta_names(read_tensors(find_weights(weights))), strict=False)
        freeze(self.sam)
        self.seen: dict[str, Tensor] = {}
        self.sam.image_encoder.blocks[0].register_forward_hook(lambda *call: self.seen.update(shallow=call[2]))
        self.sam.mask_decoder.output_upscaling.register_forward_hook(lambda *call: self.seen.update(masks=call[2]))

    def forward(self, images: Tensor) -> SAMFeatures:
        shallow, embedding, masks, counts = zip(*self._each(images), strict=True)
        return SAMFeatures(torch.cat(shallow), torch.cat(embedding), masks, torch.stack(counts))

    def _each(self, images: Tensor) -> Iterator[tuple]:
        predictor = SamPredictor(self.sam)
        for image in images.permute(0, 2, 3, 1).cpu().numpy():
            predictor.set_image((image * RGB_STD + RGB_MEAN).round().astype(np.uint8))
            points = predictor.transform.apply_coords(build_point_grid(8) * image.shape[1::-1], image.shape[:2])
            points = images.new_tensor(points)[:, None]
            logits, ious, _ = predictor.predict_torch(points, torch.ones_like(points[..., 0]), return_logits=True)
            count = self._count(logits.flatten(0, 1), ious.flatten()) if self.training else logits[0, 0]
            yield self.seen["shallow"].permute(0, 3, 1, 2), predictor.features, self.seen["masks"], count

    def _count(self, logits: Tensor, ious: Tensor) -> Tensor:
        good = (ious > MIN_IOU) & (calculate_stability_score(logits, 0, 1) >= MIN_STABILITY)
        masks = logits[good] > 0
        masks = masks[nms(batched_mask_to_box(masks).float(), ious[good], BOX_OVERLAP)]
        sobel = torch.outer(logits.new_tensor([1, 2, 1]), logits.new_tensor([-1, 0, 1]))
        return F.conv2d(masks[:, None].float(), torch.stack([sobel, sobel.T])[:, None], padding=1).any(1).sum(0)


def library_trunk(
    width: int, heads: int, depths: tuple, global_blocks: tuple, windows: tuple = (8, 4, 14, 7), positions: int = 7
) -> nn.Module:
    """`HieraTrunk`'s counterpart in `transformers`."""
    config = Sam2HieraDetConfig(
        hidden_size=width,
        embed_dim_per_stage=[width << stage for stage in range(4)],
        num_attention_heads_per_stage=[heads << stage for stage in range(4)],
        blocks_per_stage=list(depths),
        global_attention_blocks=list(global_blocks),
        window_size_per_stage=list(windows),
        window_positional_embedding_background_size=[positions, positions],
    )
    return Sam2HieraDetModel(config)


@MODELS.register_module()
class PlainHiera(Hiera):
    """The same weights in `transformers`' modules, with torch's own dropout."""

    def __init__(self, size: str | dict, **kwargs: Any) -> None:
        self.architecture = look_up_size(size, SIZES)
        super().__init__(size, **kwargs)
        for layer in self.modules():
            if isinstance(layer, nn.Dropout):
                layer.__class__ = nn.Dropout

    def load_pretrained(self, build: Callable, rename: Callable = dict) -> Any:
        return super().load_pretrained(lambda: library_trunk(**self.architecture), rename)

    def encode(self, images: Tensor) -> tuple[Tensor, ...]:
        stages = self.trunk(stretch_to_multiple(images, STRIDE)).intermediate_hidden_states
        return tuple(stage.permute(0, 3, 1, 2) for stage in stages)


class _Unfused:
    """Leaves LoRA unmerged and BatchNorm unfolded."""

    def fused(self) -> Any:
        return self


@MODELS.register_module()
class PlainEdgeDetector(_Unfused, EdgeDetector):
    pass


@MODELS.register_module()
class PlainMaskSegmentor(_Unfused, MaskSegmentor):
    pass


def make_plain(config: Config) -> None:
    """Turn a config into its baseline, which runs through the same interfaces."""
    config.model = (settings_of(config) or {})["model"]
    model = config.model
    config.custom_imports.imports.append(__name__)
    model.type = f"Plain{model.type}"
    model.merge(dict(train_cfg=dict(precision="full"), test_cfg=dict(precision="full")))
    if model.backbone.type == "PromptedSAM":
        model.backbone = dict(type="PlainSAM", weights=model.backbone.weights)
    for backbone in model.backbone.get("backbones", [model.backbone]):
        if backbone.type == "Hiera":
            backbone.type = "PlainHiera"
