"""torch's layers, on the faster kernels."""

from torch import Tensor, nn

from .kernels import linear


class Linear(nn.Linear):
    """With `gelu`, which fusing sets, the activation that follows is computed in the same pass."""

    gelu = False

    def forward(self, input: Tensor) -> Tensor:
        output = linear(input.reshape(-1, self.in_features), self.weight, self.bias, self.gelu)
        return output.view(*input.shape[:-1], self.out_features)


class FusesActivation(nn.Module):
    """A module that can move its GELU into the `Linear` before it, once any LoRA is merged."""

    def fuse(self) -> None:
        raise NotImplementedError


def use_fast_linear(network: nn.Module) -> None:
    for layer in network.modules():
        if type(layer) is nn.Linear:
            layer.__class__ = Linear


def has_hooks(module: nn.Module) -> bool:
    """Whether someone watches a layer inside, and so expects one call with the whole of its input."""
    return any(layer._forward_hooks or layer._forward_pre_hooks for layer in module.modules() if layer is not module)
