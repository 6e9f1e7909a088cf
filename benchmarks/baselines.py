"""The plain libraries doing our models' work, followed by our own necks and heads."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from peft import LoraConfig, inject_adapter_in_model
from segment_anything import SamPredictor, sam_model_registry
from segment_anything.utils.amg import batched_mask_to_box, build_point_grid, calculate_stability_score
from torch import Tensor, nn
from torchvision.ops import nms

from mmseg_ext.io.weights import find_weights, read_tensors
from mmseg_ext.models.backbones.frozen import FrozenBackbone
from mmseg_ext.models.backbones.hiera import SIZES, build_trunk, to_trunk_names
from mmseg_ext.models.backbones.prompted_sam import SAMFeatures
from mmseg_ext.models.backbones.sam_masks import BOX_OVERLAP, MIN_IOU, MIN_STABILITY
from mmseg_ext.models.backbones.sam_modules import to_meta_names
from mmseg_ext.models.preprocessor import RGB_MEAN, RGB_STD


class PlainSAM(nn.Module):
    """`segment_anything`'s predictor with 64 prompts, in single precision as SAUGE's authors run it."""

    def __init__(self, weights: str) -> None:
        super().__init__()
        self.sam = sam_model_registry["vit_b"]().requires_grad_(False)
        self.sam.load_state_dict(to_meta_names(read_tensors(find_weights(weights))), strict=False)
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


class PlainHiera(nn.Module):
    """`transformers`' Hiera with a fourth channel and `peft`'s unmerged LoRA."""

    def __init__(self, weights: str) -> None:
        super().__init__()
        self.trunk: Any = FrozenBackbone(weights).load_pretrained(lambda: build_trunk(**SIZES["large"]), to_trunk_names)
        embedding = self.trunk.patch_embed.projection
        embedding.weight = nn.Parameter(torch.cat([embedding.weight, embedding.weight.mean(1, keepdim=True)], 1))
        lora = LoraConfig(r=8, lora_alpha=32, lora_dropout=0.1, target_modules=r".*\.attn\.(qkv|proj)")
        inject_adapter_in_model(lora, self.trunk)

    def forward(self, images: Tensor) -> list[Tensor]:
        return [stage.permute(0, 3, 1, 2) for stage in self.trunk(images).intermediate_hidden_states]
