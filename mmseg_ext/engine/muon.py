"""Muon (Jordan et al., 2024) for convolutions. torch's own takes only matrices, and works in bfloat16."""

from collections.abc import Iterable
from typing import Any

import torch
from mmseg.registry import OPTIMIZERS
from torch import Tensor

from ..models.backbones.kernels import linear


def _orthogonalise(matrix: Tensor) -> Tensor:
    """Bring all singular values near 1, by five Newton-Schulz steps."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalise(matrix.T).T  # The same result, from a smaller Gram matrix.
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = linear(matrix, matrix)
        matrix = 3.4445 * matrix + linear(2.0315 * linear(gram, gram) - 4.775 * gram, matrix.T)
    return matrix


@OPTIMIZERS.register_module()
class ConvMuon(torch.optim.AdamW):
    """AdamW, whose gradient steps for kernels of at least `min_outputs` channels are orthogonalised momentum.

    Those steps are scaled to the size of AdamW's, so one rate serves both.
    """

    def __init__(self, params: Iterable[Tensor], min_outputs: int = 8, momentum: float = 0.95, **kwargs: Any) -> None:
        kernels: list[Tensor] = []
        others: list[Tensor] = []
        for parameter in params:
            (kernels if parameter.ndim > 1 and len(parameter) >= min_outputs else others).append(parameter)
        super().__init__([dict(params=kernels), dict(params=others)], **kwargs)
        self.momentum = momentum

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        group = self.param_groups[0]
        for kernel in [kernel for kernel in group["params"] if kernel.grad is not None]:
            state = self.state[kernel]
            if not state:
                state.update(step=torch.zeros(()), exp_avg=torch.zeros_like(kernel))
            average = state["exp_avg"].lerp_(kernel.grad, 1 - self.momentum)
            update = _orthogonalise(kernel.grad.lerp(average, self.momentum).flatten(1))
            kernel.mul_(1 - group["lr"] * group["weight_decay"])
            kernel.sub_(update.reshape(kernel.shape), alpha=0.2 * group["lr"] * max(update.shape) ** 0.5)
            kernel.grad = None  # So that AdamW passes it over.
        super().step()
