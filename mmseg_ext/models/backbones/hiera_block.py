"""One block of Hiera, with as little work as possible on the padding of its windows."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .kernels import attention, in_chunks, join, tuned_for_cpu
from .layers import FusesActivation, Linear, has_hooks
from .windows import join_windows, pad_to_windows, split_windows


def _pool(tokens: Tensor) -> Tensor:
    if tokens.requires_grad or not tuned_for_cpu(tokens):
        return F.max_pool2d(tokens.permute(0, 3, 1, 2), 2).permute(0, 2, 3, 1)
    # Unlike torch's pooling, this records no indices.
    rows = torch.maximum(tokens[:, ::2], tokens[:, 1::2])
    return torch.maximum(rows[:, :, ::2], rows[:, :, 1::2])


def _whole_and_rest(tokens: Tensor, side: int, axis: int) -> tuple[Tensor, ...]:
    length = tokens.shape[axis]
    return tokens.split(length - length % side, axis) if 0 < side < length and length % side else (tokens,)


class WindowAttention(nn.Module):
    """(B, H, W, in_channels) -> (B, H, W, channels), or half the size with `pooling`. A `window` of 0 is global."""

    def __init__(self, in_channels: int, channels: int, heads: int, window: int, pooling: bool) -> None:
        super().__init__()
        self.channels, self.heads, self.window, self.pooling = channels, heads, window, pooling
        self.qkv, self.proj = Linear(in_channels, 3 * channels), Linear(channels, channels)

    def forward(self, tokens: Tensor) -> Tensor:
        side, qkv = self.window, self.qkv(tokens)
        if side and not tuned_for_cpu(tokens):
            # A GPU and an exporter pay for each call, so there one padded part takes the place of four.
            attended = self._attend(pad_to_windows(qkv, (side, side), self.qkv.bias), (side, side))
        else:
            bands = (_whole_and_rest(band, side, 2) for band in _whole_and_rest(qkv, side, 1))
            attended = join(
                [join([self._attend(part, self._window_in(part)) for part in band], 2) for band in bands], 1
            )
        height, width = (length // 2 if self.pooling else length for length in tokens.shape[1:3])
        return self.proj(attended[:, :height, :width])

    def _window_in(self, qkv: Tensor) -> tuple[int, int]:
        height, width = qkv.shape[1:3]
        return (min(self.window, height), min(self.window, width)) if self.window else (height, width)

    def _attend(self, qkv: Tensor, window: tuple[int, int]) -> Tensor:
        """Attention in (B, H, W, 3 C), whose sides are whole multiples of `window`'s."""
        size = (qkv.shape[1], qkv.shape[2])
        query, rest = qkv.split([self.channels, 2 * self.channels], -1)
        rest = split_windows(rest, window, 2 * self.heads)
        if padding := self.window and self.window**2 - window[0] * window[1]:
            # Projected zeros all equal the bias, so one key stands for them.
            bias = self.qkv.bias[self.channels :].to(rest.dtype).view(2 * self.heads, 1, -1)
            rest = torch.cat([rest, bias.expand(rest.shape[0], -1, -1, -1)], 2)
        if self.pooling:
            query, window, size = _pool(query), (window[0] // 2, window[1] // 2), (size[0] // 2, size[1] // 2)
        key, value = rest.chunk(2, 1)
        return join_windows(attention(split_windows(query, window, self.heads), key, value, padding or 1), window, size)


class FeedForward(FusesActivation):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.proj_in, self.proj_out = Linear(channels, 4 * channels), Linear(4 * channels, channels)
        self.activation: nn.Module = nn.GELU()

    def forward(self, tokens: Tensor) -> Tensor:
        return self.proj_out(self.activation(self.proj_in(tokens)))

    def fuse(self) -> None:
        self.proj_in.gelu, self.activation = True, nn.Identity()


class HieraBlock(nn.Module):
    """(B, H, W, in_channels) -> (B, H, W, channels). A block that widens the tokens also halves H and W."""

    def __init__(self, in_channels: int, channels: int, heads: int, window: int) -> None:
        super().__init__()
        self.in_channels, self.channels = in_channels, channels
        self.layer_norm1 = nn.LayerNorm(in_channels, eps=1e-6)
        self.attn = WindowAttention(in_channels, channels, heads, window, pooling=channels != in_channels)
        self.layer_norm2 = nn.LayerNorm(channels, eps=1e-6)
        self.mlp = FeedForward(channels)
        self.proj = Linear(in_channels, channels) if channels != in_channels else None

    def forward(self, tokens: Tensor) -> Tensor:
        side, (_, height, width, channels) = self.attn.window, tokens.shape
        if not (side and tuned_for_cpu(tokens)) or height % side or width % side or has_hooks(self):
            return self._transform(tokens)
        # Each window is an image of its own, and cutting them here moves a third of what cutting `qkv` would.
        windows = split_windows(tokens, (side, side), 1).view(-1, side, side, channels)
        windows = in_chunks(self._transform, windows, 4 * side**2 * self.channels)
        new_side = windows.shape[1]
        size = (height * new_side // side, width * new_side // side)
        return join_windows(windows.flatten(1, 2)[:, None], (new_side, new_side), size)

    def _transform(self, tokens: Tensor) -> Tensor:
        normalised = self.layer_norm1(tokens)
        if self.proj is not None:
            tokens = _pool(self.proj(normalised))
        tokens = tokens + self.attn(normalised)
        return tokens + self.mlp(self.layer_norm2(tokens))
