"""What our backbones share: pretrained weights that are always loaded, never trained and never saved."""

from collections.abc import Callable
from typing import Any

import torch
from mmengine.model import BaseModule
from torch import Tensor, nn

from ...errors import InputError
from ...io.cache import TensorCache, digest
from ...io.weights import find_weights, read_tensors
from .. import text
from .kernels import compute_dtype

RANDOM = "random"


def look_up_size(size: str | dict, sizes: dict[str, dict]) -> dict:
    """The architecture that a config names, or spells out."""
    if isinstance(size, str) and size not in sizes:
        raise InputError(f"The backbone's size must be one of {', '.join(sizes)}, not {size!r}.")
    return dict(sizes[size] if isinstance(size, str) else size)


def freeze(network: nn.Module) -> None:
    """Turn parameters that need no gradient into unsaved buffers, out of sight of optimisers and checkpoints."""
    for module in network.modules():
        frozen = {name: p for name, p in module.named_parameters(recurse=False) if not p.requires_grad}
        for name, tensor in {**frozen, **dict(module.named_buffers(recurse=False))}.items():
            delattr(module, name)
            module.register_buffer(name, tensor.detach(), persistent=False)


class FrozenBackbone(BaseModule):
    """Loads its weights when it is built, since only training calls `init_weights`.

    Its state dict holds a fingerprint of them in their place, and loading refuses another fingerprint.

    Args:
        weights: A hub name, a `transformers` folder, one of Meta's files, or "random" (the same every time).
        cache_gb: While training, keep frozen features on disk, up to this size. For views that repeat.
    """

    def __init__(self, weights: str, cache_gb: float = 0) -> None:
        super().__init__()
        if not weights:
            raise InputError(f"The backbone needs `weights`: a hub name, a file, a folder or '{RANDOM}'.")
        self.weights = str(weights)
        self.cache = TensorCache(cache_gb * 1e9) if cache_gb else None
        self.fingerprint = ""

    def load_pretrained(self, build: Callable[[], nn.Module], rename: Callable[[dict], dict]) -> Any:
        """Build the network and fill it from `weights`. None of its parameters needs a gradient."""
        if self.weights == RANDOM:
            with torch.random.fork_rng(devices=[]):
                torch.default_generator.manual_seed(0)
                network = build()
        else:
            with torch.device("meta"):
                network = build()
            tensors = rename(read_tensors(find_weights(self.weights)))
            wanted = network.state_dict()
            if wrong := [k for k, v in wanted.items() if k not in tensors or tensors[k].shape != v.shape]:
                raise InputError(
                    f"{self.weights} is another model or size than this {type(self).__name__} (at {wrong[0]}). "
                    "Make the backbone's `size` and `weights` agree."
                )
            # Copies, since one view of the mapped file would keep all of it in memory.
            network.load_state_dict({key: tensors[key].to(torch.float32, copy=True) for key in wanted}, assign=True)
            del tensors
        # Rounded, so that a half-precision copy counts as the same model.
        self.fingerprint = digest(tensor.half() for _, tensor in sorted(network.state_dict().items()))[:32]
        return network.requires_grad_(False)

    def init_weights(self) -> None:
        """MMEngine would descend into the `transformers` modules and draw them afresh."""
        self._is_init = True

    def get_extra_state(self) -> Tensor:
        return text.to_tensor(f"{self.fingerprint} {self.weights}")

    def set_extra_state(self, state: Tensor) -> None:
        fingerprint, _, weights = text.from_tensor(state).partition(" ")
        if fingerprint != self.fingerprint:
            raise InputError(
                f"The checkpoint was trained on the frozen weights {weights}, but the config loads others, "
                f"{self.weights}. Use the checkpoint's own config, or set model.backbone.weights."
            )

    def _load_from_state_dict(self, state_dict: dict, prefix: str, *args: Any) -> None:
        # The SAUGE authors' checkpoints have no fingerprint.
        state_dict.setdefault(f"{prefix}_extra_state", self.get_extra_state())
        super()._load_from_state_dict(state_dict, prefix, *args)

    @property
    def caching(self) -> bool:
        return self.training and self.cache is not None

    def cached(self, image: Tensor, compute: Callable[[Tensor], dict[str, Tensor]], settings: str) -> dict[str, Tensor]:
        """`compute(image)` for one image (1, C, H, W). Floats are rounded to half precision, hit or miss."""
        assert self.cache is not None
        key = digest([image], f"{type(self).__name__} {self.fingerprint} {settings} {compute_dtype(image)}")
        if (entry := self.cache.get(key)) is None:
            entry = {k: (v.half() if v.is_floating_point() else v).cpu() for k, v in compute(image).items()}
            self.cache.put(key, entry)
        return {k: v.to(image.device, torch.float32 if v.is_floating_point() else None) for k, v in entry.items()}
