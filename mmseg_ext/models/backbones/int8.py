"""Linear layers in 8-bit integers, for CPUs that have such dot products but no bfloat16."""

from functools import cache

import torch
import torch.nn.functional as F
from torch import Tensor, nn


@cache
def cpu_has_int8() -> bool:
    """Without VNNI, oneDNN's sums can saturate. torch knows only of its AVX-512 form."""
    from llvmlite.binding import get_host_cpu_features

    features = get_host_cpu_features()
    return torch.backends.mkldnn.is_available() and bool(features.get("avx512vnni") or features.get("avxvnni"))


def _quantise(rows: Tensor) -> tuple[Tensor, Tensor]:
    """(N, C) -> int8 (N, C), and the size of each row's step (N, 1)."""
    steps = rows.abs().amax(1, keepdim=True).clamp_min_(1e-20).div_(127)
    return (rows / steps).round_().to(torch.int8), steps


class Int8Linear(nn.Module):
    """For inference. Each token has its own scale, so no outlier and no other image of the batch coarsens it."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        weight, steps = _quantise(layer.weight)
        self.packed = torch.ops.onednn.qlinear_prepack(weight, None)
        self.steps, self.zero_points = steps[:, 0], torch.zeros(len(steps), dtype=torch.int64)
        self.bias = layer.bias.detach()

    def forward(self, rows: Tensor, gelu: bool = False) -> Tensor:
        rows, steps = _quantise(rows.float())
        # Weights are packed for unsigned inputs, and signed ones would take a reference kernel.
        unsigned = rows.view(torch.uint8).bitwise_xor_(128)
        output = torch.ops.onednn.qlinear_pointwise(
            unsigned, 1, 128, self.packed, self.steps, self.zero_points, None, 1, 0, torch.float32, "none", [], ""
        )
        torch.addcmul(self.bias, output, steps, out=output)
        return F.gelu(output) if gelu else output
