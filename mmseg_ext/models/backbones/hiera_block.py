"""One block of Hiera, with as little work as possible on the padding of its windows."""

from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from .kernels import attention, in_chunks, join, tuned_for_cpu
from .lora import project
from .windows import join_windows, pad_to_windows, split_windows


def _pool(tokens: Tensor) -> Tensor:
    if tokens.requires_grad or not tuned_for_cpu(tokens):
        return F.max_pool2d(tokens.permute(0, 3, 1, 2), 2).permute(0, 2, 3, 1)
    # Unlike torch's pooling, this records no indices.
    rows = torch.maximum(tokens[:, ::2], tokens[:, 1::2])
    return torch.maximum(rows[:, :, ::2], rows[:, :, 1::2])


def _attend_in_windows(block: Any, qkv: Tensor) -> Tensor:
    """Attention in (B, H, W, 3 C), each of whose sides is whole windows or less than one."""
    layers, heads, side = block.attn, block.attn.num_attention_heads, block.window_size
    size = (qkv.shape[1], qkv.shape[2])
    window = (min(side, size[0]), min(side, size[1])) if side else size
    query, rest = qkv.split([block.dim_out, 2 * block.dim_out], -1)
    rest = split_windows(rest, window, 2 * heads)
    if padding := side and side**2 - window[0] * window[1]:
        # Projected zeros all equal the bias, so one key stands for them.
        bias = layers.qkv.bias[block.dim_out :].to(rest.dtype).view(2 * heads, 1, -1)
        rest = torch.cat([rest, bias.expand(rest.shape[0], -1, -1, -1)], 2)
    if block.query_stride:
        query, window, size = _pool(query), (window[0] // 2, window[1] // 2), (size[0] // 2, size[1] // 2)
    key, value = rest.chunk(2, 1)
    return join_windows(attention(split_windows(query, window, heads), key, value, padding or 1), window, size)


def _whole_and_rest(tokens: Tensor, side: int, axis: int) -> tuple[Tensor, ...]:
    length = tokens.shape[axis]
    return tokens.split(length - length % side, axis) if 0 < side < length and length % side else (tokens,)


def _attend(block: Any, tokens: Tensor) -> Tensor:
    """(B, H, W, C) -> (B, H, W, C), or (B, H / 2, W / 2, 2 C) in the first block of a stage."""
    side, qkv = block.window_size, project(block.attn.qkv, tokens)
    if side and not tuned_for_cpu(tokens):
        # A GPU and an exporter pay for each call, so there one padded part takes the place of four.
        qkv = pad_to_windows(qkv, (side, side), block.attn.qkv.bias)
    bands = [
        join([_attend_in_windows(block, part) for part in _whole_and_rest(band, side, 2)], 2)
        for band in _whole_and_rest(qkv, side, 1)
    ]
    height, width = (length // 2 if block.query_stride else length for length in tokens.shape[1:3])
    return project(block.attn.proj, join(bands, 1)[:, :height, :width])


def _transform(block: Any, tokens: Tensor) -> Tensor:
    normalised = block.layer_norm1(tokens)
    if block.query_stride:
        tokens = _pool(project(block.proj, normalised))
    tokens = tokens + _attend(block, normalised)
    hidden = project(block.mlp.proj_in, block.layer_norm2(tokens), gelu=True)
    return tokens + project(block.mlp.proj_out, hidden)


def run_block(block: Any, tokens: Tensor) -> Tensor:
    """`block(tokens)` for tokens (B, H, W, C)."""
    side, (_, height, width, channels) = block.window_size, tokens.shape
    if not side or height % side or width % side:
        return _transform(block, tokens)
    # Each window is an image of its own, and cutting them here moves a third of what cutting `qkv` would.
    windows = split_windows(tokens, (side, side), 1).view(-1, side, side, channels)
    windows = in_chunks(partial(_transform, block), windows, 4 * side**2 * block.dim_out)
    new_side = windows.shape[1]
    size = (height * new_side // side, width * new_side // side)
    return join_windows(windows.flatten(1, 2)[:, None], (new_side, new_side), size)
