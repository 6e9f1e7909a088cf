"""SAM's mask decoder for many single-point prompts on one image.

A prompt has 7 tokens and the image 4,096. So both cross attentions apply their image-side projections to the
tokens instead, which is the same product in another order, and the image is shared until it first changes.
"""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from .kernels import compute_dtype, linear


def _by_head(attention: Any, tokens: Tensor) -> Tensor:
    """(P, T, D) -> (P, heads, T, D / heads)."""
    return tokens.unflatten(-1, (attention.num_heads, -1)).transpose(1, 2)


def _head_weights(attention: Any, weight: Tensor) -> Tensor:
    """(D, C) -> (heads, D / heads, C)."""
    return weight.unflatten(0, (attention.num_heads, -1))


def _read_image(attention: Any, tokens: Tensor, placed_image: Tensor, image: Tensor) -> Tensor:
    """Tokens (P, T, C) attend to the image (1 or P, L, C). The keys' bias cancels in the softmax."""
    query = _by_head(attention, attention.q_proj(tokens))
    probes = query * query.shape[-1] ** -0.5 @ _head_weights(attention, attention.k_proj.weight)
    weights = (probes.flatten(1, 2) @ placed_image.mT.squeeze(0)).softmax(-1)
    gathered = (weights @ image.squeeze(0)).view(probes.shape)
    values = gathered @ _head_weights(attention, attention.v_proj.weight).mT
    return attention.out_proj(values.transpose(1, 2).flatten(2) + attention.v_proj.bias)


def _write_image(attention: Any, placed_tokens: Tensor, tokens: Tensor, placed_image: Tensor, image: Tensor) -> Tensor:
    """The image (1 or P, L, C) plus what it gathers from the tokens (P, T, C): (P, L, C)."""
    key = _by_head(attention, attention.k_proj(placed_tokens))
    key = key * key.shape[-1] ** -0.5
    probes = (key @ _head_weights(attention, attention.q_proj.weight)).flatten(1, 2)
    offsets = key @ _head_weights(attention, attention.q_proj.bias[:, None])
    scores = (probes @ placed_image.mT.squeeze(0)).unflatten(1, key.shape[1:3]) + offsets
    values = _by_head(attention, attention.v_proj(tokens)) @ _head_weights(attention, attention.out_proj.weight.T)
    # Each head's weights sum to one, so each can carry a share of the output's bias.
    values = values + attention.out_proj.bias / attention.num_heads
    return torch.baddbmm(image, scores.softmax(2).flatten(1, 2).mT, values.flatten(1, 2))


def _upscale(layers: Any, image: Tensor, side: int) -> Tensor:
    """(P, side * side, 256) -> (P, 32, 4 side, 4 side). A 2 x 2 transposed convolution is a linear layer."""

    def up(convolution: Any, x: Tensor, gelu: bool) -> Tensor:
        weight = convolution.weight.permute(2, 3, 1, 0).flatten(0, 2).to(x.dtype).contiguous()
        rows = linear(x.flatten(0, -2), weight, convolution.bias.repeat(4).to(x.dtype), gelu)
        return rows.view(-1, convolution.out_channels)

    first, norm, _, second, _ = layers
    x = F.gelu(F.layer_norm(up(first, image, gelu=False), norm.weight.shape, norm.weight, norm.bias, norm.eps))
    x = up(second, x, gelu=True).view(len(image), side, side, 2, 2, 2, 2, -1)
    return x.permute(0, 1, 3, 5, 2, 4, 6, 7).reshape(len(image), 4 * side, 4 * side, -1).permute(0, 3, 1, 2)


class PointDecoder:
    """Decodes prompts on one image embedding (1, 256, S, S)."""

    def __init__(self, sam: Any, embedding: Tensor) -> None:
        self.decoder, self.prompt_encoder = sam.mask_decoder, sam.prompt_encoder
        self.side = embedding.shape[-1]
        self.image = embedding.flatten(2).mT.contiguous() + self.prompt_encoder.no_mask_embed.weight
        # Angles need full precision.
        with torch.autocast(embedding.device.type, enabled=False):
            self.positions = self.prompt_encoder.get_dense_pe().flatten(2).mT.contiguous()
        dtype = compute_dtype(self.image)
        self.image, self.positions = self.image.to(dtype), self.positions.to(dtype)
        self.placed_image = self.image + self.positions

    def _tokens(self, points: Tensor) -> Tensor:
        """(P, 2) canvas coordinates, x first -> (P, 7, 256): IoU, four masks, the point and its padding."""
        encoder = self.prompt_encoder
        with torch.autocast(points.device.type, enabled=False):
            point = encoder.pe_layer.forward_with_coords(points[:, None] + 0.5, encoder.input_image_size)
        outputs = torch.cat([self.decoder.iou_token.weight, self.decoder.mask_tokens.weight])
        padding = encoder.not_a_point_embed.weight.expand_as(point)
        return torch.cat([outputs.expand(len(points), -1, -1), point + encoder.point_embeddings[1].weight, padding], 1)

    def __call__(self, points: Tensor, with_masks: bool) -> tuple[Tensor, tuple[Tensor, Tensor] | None]:
        """Upscaled embeddings (P, 32, 4 S, 4 S) and, if asked, mask logits (P, 3, 4 S, 4 S) with IoUs (P, 3)."""
        transformer = self.decoder.transformer
        prompts = tokens = self._tokens(points)
        image, placed_image = self.image, self.placed_image
        for index, layer in enumerate(transformer.layers):
            if index == 0:
                tokens = layer.norm1(layer.self_attn(tokens, tokens, tokens))
            else:
                placed_image = image + self.positions
                tokens = layer.norm1(tokens + layer.self_attn(tokens + prompts, tokens + prompts, tokens))
            read = _read_image(layer.cross_attn_token_to_image, tokens + prompts, placed_image, image)
            tokens = layer.norm2(tokens + read)
            tokens = layer.norm3(tokens + layer.mlp(tokens))
            image = _write_image(layer.cross_attn_image_to_token, tokens + prompts, tokens, placed_image, image)
            image = layer.norm4(image)
        upscaled = _upscale(self.decoder.output_upscaling, image, self.side)
        if not with_masks:
            return upscaled, None
        read = _read_image(transformer.final_attn_token_to_image, tokens + prompts, image + self.positions, image)
        tokens = transformer.norm_final_attn(tokens + read)
        filters = torch.stack([self.decoder.output_hypernetworks_mlps[i](tokens[:, 1 + i]) for i in (1, 2, 3)], 1)
        masks = (filters @ upscaled.flatten(2)).unflatten(2, upscaled.shape[2:])
        return upscaled, (masks, self.decoder.iou_prediction_head(tokens[:, 0])[:, 1:])
