"""SAM 2 for single pictures: our Hiera, under the neck, prompt encoder and mask decoder of `transformers`."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ...io.weights import rename_keys
from ...ops.channels import RGB_MEAN, RGB_STD
from ...ops.resampling import resize_bilinear
from ..backbones.base import Backbone, look_up_size
from ..backbones.hiera import SIZES, Hiera

TINY = "facebook/sam2.1-hiera-tiny"
# The prompt encoder's labels for points. A box is its two corners.
NEGATIVE, POSITIVE, TOP_LEFT, BOTTOM_RIGHT = range(4)


class Embedding(NamedTuple):
    """A picture's features (1, C, h, w) at strides 4, 8 and 16."""

    fine: Tensor
    medium: Tensor
    coarse: Tensor


class _Heads(nn.Module):
    """All but the trunk, under the hub's names."""

    def __init__(self, width: int, side: int) -> None:
        from transformers.models.sam2 import configuration_sam2 as configs
        from transformers.models.sam2 import modeling_sam2 as modules

        super().__init__()
        channels = [width << stage for stage in (3, 2, 1, 0)]
        self.neck = modules.Sam2VisionNeck(configs.Sam2VisionConfig(backbone_channel_list=channels))
        self.prompt_encoder = modules.Sam2PromptEncoder(configs.Sam2PromptEncoderConfig(image_size=side))
        self.mask_decoder = modules.Sam2MaskDecoder(configs.Sam2MaskDecoderConfig(attn_implementation="sdpa"))
        self.no_memory_embedding = nn.Parameter(torch.zeros(1, 1, self.prompt_encoder.hidden_size))


class SAM2(Backbone):
    """Embeds a picture once, and then answers any number of prompts.

    Args:
        size, weights: As for `Hiera`, but for Meta's own files, whose decoder has other names.
        side: The picture is squashed to this many pixels each way.
    """

    def __init__(self, size: str | dict = "tiny", weights: str = TINY, side: int = 512) -> None:
        super().__init__(weights)
        self.side = side
        self.trunk = Hiera(size, weights, tuning="frozen")
        self.heads = self.load_pretrained(
            lambda: _Heads(look_up_size(size, SIZES)["width"], side),
            lambda tensors: rename_keys(tensors, [(r"^vision_encoder\.neck\.", "neck.")]),
        )
        self.eval()

    @torch.no_grad()
    def embed(self, rgb: np.ndarray) -> Embedding:
        """From uint8 (H, W, 3)."""
        heads = self.heads
        image = torch.tensor(resize_bilinear(rgb, (self.side, self.side))).to(heads.no_memory_embedding)
        image = (image - image.new_tensor(RGB_MEAN)) / image.new_tensor(RGB_STD)
        stages = self.trunk(image[None].permute(0, 3, 1, 2))
        (_, coarse, medium, fine), _ = heads.neck([stage.permute(0, 2, 3, 1) for stage in stages])
        coarse = coarse + heads.no_memory_embedding.view(1, -1, 1, 1)
        return Embedding(heads.mask_decoder.conv_s0(fine), heads.mask_decoder.conv_s1(medium), coarse)

    @torch.no_grad()
    def decode(
        self, embedding: Embedding, points: Sequence[Sequence[float]], labels: Sequence[int], multimask: bool = True
    ) -> tuple[np.ndarray, np.ndarray]:
        """Logits (N, side / 4, side / 4) and their predicted IoUs (N,), for three masks or for one.

        `points` are (x, y), as fractions of the picture's width and height.
        """
        encoder, coarse = self.heads.prompt_encoder, embedding.coarse
        # The encoder adds half a pixel.
        places = coarse.new_tensor(np.asarray(points) * self.side - 0.5)
        sparse, dense = encoder(places[None, None], torch.tensor([[labels]], device=coarse.device), None, None)
        centres = (torch.arange(coarse.shape[-1]).to(coarse) + 0.5) / coarse.shape[-1]
        positions = encoder.shared_embedding(torch.stack(torch.meshgrid(centres, centres, indexing="xy"), -1))
        logits, ious, *_ = self.heads.mask_decoder(
            image_embeddings=coarse,
            image_positional_embeddings=positions.permute(2, 0, 1)[None],
            sparse_prompt_embeddings=sparse,
            dense_prompt_embeddings=dense,
            multimask_output=multimask,
            high_resolution_features=[embedding.fine, embedding.medium],
        )
        return logits[0, 0].cpu().numpy(), ious[0, 0].cpu().numpy()
