"""Short texts as tensors, so that they travel in any state dict, safetensors included."""

import torch
from torch import Tensor

# One length for all, because MMEngine broadcasts state dicts in place.
LENGTH = 160


def to_tensor(text: str) -> Tensor:
    return torch.tensor(list(text.encode()[:LENGTH].ljust(LENGTH, b"\0")), dtype=torch.uint8)


def from_tensor(tensor: Tensor) -> str:
    return bytes(tensor.tolist()).rstrip(b"\0").decode(errors="replace")
