"""Linear layers and attention through the fastest kernels that torch has for the device.

torch gives single-precision matrix products, fused attention's included, to MKL, which runs at less than half
speed on AMD processors. oneDNN, which it keeps for convolutions, is fast on all.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

# From this many keys, one product for each head repays its call.
_LONG = 1024


def _has_onednn(tensor: Tensor) -> bool:
    return tensor.is_cpu and torch.backends.mkldnn.is_available() and not torch.compiler.is_compiling()


def compute_dtype(tensor: Tensor) -> torch.dtype:
    device = tensor.device.type
    return torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else tensor.dtype


def chunk_length(tensor: Tensor, elements_each: int) -> int:
    """How many items to take at once: on a CPU, few enough that their temporaries stay in its cache."""
    budget = torch.get_num_threads() << 20 if tensor.is_cpu else 1 << 29
    return max(1, budget // elements_each)


def linear(rows: Tensor, weight: Tensor, bias: Tensor | None = None, gelu: bool = False) -> Tensor:
    """`F.linear` of rows (N, C), then optionally GELU."""
    dtype = compute_dtype(rows)
    if not _has_onednn(rows):
        output = F.linear(rows, weight, bias)
    elif not (rows.requires_grad or weight.requires_grad) and dtype == weight.dtype:
        activation: tuple = ("gelu", [], "none") if gelu else ("none", [], "")
        return torch.ops.mkldnn._linear_pointwise(rows.to(dtype), weight, bias, *activation)
    elif dtype == torch.float32:
        # As a convolution, which unlike the operator above has a gradient.
        maps = rows.contiguous()[None, :, None].permute(0, 3, 1, 2)
        maps = torch.mkldnn_convolution(maps, weight[:, :, None, None], bias, (0, 0), (1, 1), (1, 1), 1)
        output = maps.permute(0, 2, 3, 1).flatten(0, 2)
    else:
        output = F.linear(rows, weight, bias)
    return F.gelu(output) if gelu else output


def _attend_in_steps(query: Tensor, key: Tensor, value: Tensor, bias: tuple[Tensor, ...]) -> Tensor:
    def times(left: Tensor, right: Tensor) -> Tensor:
        return linear(left[0], right[0].T)[None] if len(left) == 1 and not left.requires_grad else left @ right

    scores = times(query * query.shape[-1] ** -0.5, key.mT)
    if bias:
        scores.unflatten(2, (bias[0].shape[2], -1)).add_(bias[0][..., None]).add_(bias[1][..., None, :])
    return times(scores.softmax(-1), value)


def _attend_fused(query: Tensor, key: Tensor, value: Tensor, bias: tuple[Tensor, ...]) -> Tensor:
    mask = (bias[0][..., None] + bias[1][..., None, :]).flatten(2)[None] if bias else None
    return F.scaled_dot_product_attention(query[None], key[None], value[None], mask)[0]


def attention(query: Tensor, key: Tensor, value: Tensor, bias: tuple[Tensor, ...] = ()) -> Tensor:
    """Attention over (B, heads, L, D).

    `bias` is a term for each key's row (B, heads, L, h) and one for its column (B, heads, L, w). Their sum would
    take most of a gigabyte, so it is made piece by piece.
    """
    keys = key.shape[2]
    # Steps keep their weights for the backward pass, which only short sequences can afford.
    in_steps = _has_onednn(query) and (not query.requires_grad if keys >= _LONG else query.dtype == torch.bfloat16)
    if not in_steps and not bias:
        return F.scaled_dot_product_attention(query, key, value)
    attend = _attend_in_steps if in_steps else _attend_fused
    groups = 1 if in_steps and keys >= _LONG else chunk_length(query, query.shape[2] * keys)
    rows = chunk_length(query, keys)
    outputs = []
    for q, k, v, *terms in zip(*(x.flatten(0, 1).split(groups) for x in (query, key, value, *bias)), strict=True):
        k, v = k.contiguous(), v.contiguous()
        for part, *term_parts in zip(*(x.split(rows, 1) for x in (q, *terms)), strict=True):
            outputs.append(attend(part, k, v, tuple(term_parts)).flatten(0, 1))
    return torch.cat(outputs).view(query.shape)
