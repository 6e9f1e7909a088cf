"""What our backbones share: pretrained weights that are frozen, adapted with LoRA or fully trained."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from mmengine.model import BaseModule
from torch import Tensor, nn

from ...errors import InputError
from ...io.cache import TensorCache, digest
from ...io.weights import find_weights, read_tensors
from .. import text
from .kernels import compute_dtype, join
from .lora import BlockLayers, add_lora

RANDOM = "random"


class OutputShape(NamedTuple):
    """`stride` is the input's pixels to one of the map's, at the backbone's own input size."""

    channels: int
    stride: int


def look_up_size(size: str | dict, sizes: dict[str, dict]) -> dict:
    """The architecture that a config names, or spells out."""
    if isinstance(size, str) and size not in sizes:
        raise InputError(f"The backbone's size must be one of {', '.join(sizes)}, not {size!r}.")
    return dict(sizes[size] if isinstance(size, str) else size)


def stretch_to_multiple(images: Tensor, stride: int) -> Tensor:
    """Padding (B, C, H, W) instead would shift the maps against the image, in heads that simply resize them."""
    size = [(side + stride - 1) // stride * stride for side in images.shape[2:]]
    return images if size == list(images.shape[2:]) else F.interpolate(images, size, mode="bilinear")


def freeze(network: nn.Module, keep_buffers: bool = False) -> None:
    """Turn parameters that need no gradient into unsaved buffers, out of sight of optimisers and checkpoints."""
    for module in network.modules():
        frozen = {name: p for name, p in module.named_parameters(recurse=False) if not p.requires_grad}
        for name, tensor in {**frozen, **dict(() if keep_buffers else module.named_buffers(recurse=False))}.items():
            delattr(module, name)
            module.register_buffer(name, tensor.detach(), persistent=False)


class Backbone(BaseModule):
    """A subclass loads its network when it is built, since only training calls `init_weights`.

    It then sets `output_shapes`, calls `apply_tuning`, and implements `encode` and, for LoRA and int8, `block_layers`.
    The state dict holds a fingerprint in place of the frozen weights, and loading refuses another fingerprint.

    Args:
        weights: A hub name, a `transformers` folder, one of Meta's files, or "random" (the same every time).
        tuning: "frozen", "lora" or "full".
        cache_gb: While training, keep frozen features on disk, up to this size. For views that repeat.
    """

    TUNINGS: Sequence[str] = ("frozen", "lora", "full")
    output_shapes: tuple[OutputShape, ...]
    in_channels = 3
    int8 = False

    def __init__(self, weights: str, tuning: str = "frozen", cache_gb: float = 0) -> None:
        super().__init__()
        if not weights:
            raise InputError(f"The backbone needs `weights`: a hub name, a file, a folder or '{RANDOM}'.")
        if tuning not in self.TUNINGS:
            raise InputError(f"{type(self).__name__}'s tuning must be one of {self.TUNINGS}, not {tuning!r}.")
        if cache_gb and tuning != "frozen":
            raise InputError("Only frozen features can be cached. Set tuning='frozen', or cache_gb=0.")
        self.weights, self.tuning = str(weights), tuning
        self.cache = TensorCache(cache_gb * 1e9) if cache_gb else None
        self.fingerprint = ""

    def encode(self, images: Tensor) -> tuple[Tensor, ...]:
        """Normalised images (B, C, H, W) -> a map (B, channels, h, w) for each of `output_shapes`."""
        raise NotImplementedError

    def block_layers(self) -> list[BlockLayers]:
        """The names of each block's layers, from this module."""
        return []

    def cache_settings(self) -> str:
        """Whatever changes `encode`'s result, other than the weights."""
        return ""

    def load_pretrained(self, build: Callable[[], nn.Module], rename: Callable[[dict], dict] = dict) -> Any:
        """Build the network, fill it from `weights` and take its fingerprint. No parameter needs a gradient."""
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

    def widen_input(self, first: Any, in_channels: int, gain: float) -> None:
        """Give the network's first convolution further channels, whose filters are `gain` times the RGB mean."""
        if in_channels == 3:
            return
        extra = gain * first.weight.mean(1, keepdim=True).expand(-1, in_channels - 3, -1, -1)
        first.weight = nn.Parameter(torch.cat([first.weight, extra], 1), requires_grad=False)
        first.in_channels = self.in_channels = in_channels
        # These filters are frozen too, so a checkpoint must not meet others.
        variant = f"with {in_channels} channels and gain {gain:g}"
        self.fingerprint = digest([], f"{self.fingerprint} {variant}")[:32]
        self.weights = f"{self.weights} {variant}"

    def apply_tuning(self, lora: dict | None = None, unused: Sequence[nn.Parameter] = ()) -> None:
        """Call this once the pretrained modules are in place, and before any new ones are. `unused` stay frozen."""
        self.requires_grad_(self.tuning == "full")
        if self.tuning == "lora":
            add_lora(self, self.block_layers(), **(lora or {}))
        for parameter in unused:
            parameter.requires_grad_(False)
        freeze(self, keep_buffers=self.tuning == "full")

    def init_weights(self) -> None:
        """MMEngine would descend into the pretrained modules and draw them afresh."""
        self._is_init = True

    def get_extra_state(self) -> Tensor:
        return text.to_tensor(f"{self.fingerprint} {self.weights}")

    def set_extra_state(self, state: Tensor) -> None:
        fingerprint, _, weights = text.from_tensor(state).partition(" ")
        if fingerprint != self.fingerprint and self.tuning != "full":
            raise InputError(
                f"The checkpoint was trained on the frozen weights {weights}, but the config loads others, "
                f"{self.weights}. Use the checkpoint's own config, or set model.backbone.weights."
            )

    def adopt(self, state_dict: dict, prefix: str) -> None:
        """Check that a checkpoint belongs to these weights, and complete it where that changes no result."""
        # The SAUGE authors' checkpoints have no fingerprint.
        self.set_extra_state(state_dict.setdefault(f"{prefix}_extra_state", self.get_extra_state()))
        # Without any LoRA it is the same model as one whose updates are zero, so LoRA can be added later.
        if not any(key.startswith(prefix) and ".lora_" in key for key in state_dict):
            own = self.state_dict(prefix=prefix)
            state_dict.update({k: v * 0 if ".lora_B." in k else v for k, v in own.items() if ".lora_" in k})

    def _load_from_state_dict(self, state_dict: dict, prefix: str, *args: Any) -> None:
        self.adopt(state_dict, prefix)
        super()._load_from_state_dict(state_dict, prefix, *args)

    def forward(self, images: Tensor) -> Any:
        if images.shape[1] != self.in_channels:
            raise InputError(
                f"The backbone takes {self.in_channels} channels but the pipeline gives {images.shape[1]}. "
                "Make model.backbone.in_channels and the AddDepthChannel step agree."
            )
        if not self.caching:
            return self.encode(images)
        entries = [self.cached(image, self._encode_for_cache) for image in images.split(1)]
        return tuple(join([e[str(level)] for e in entries], 0).permute(0, 3, 1, 2) for level in range(len(entries[0])))

    def _encode_for_cache(self, image: Tensor) -> dict[str, Tensor]:
        return {str(level): feature.permute(0, 2, 3, 1) for level, feature in enumerate(self.encode(image))}

    @property
    def caching(self) -> bool:
        return self.training and self.cache is not None

    def cached(self, image: Tensor, compute: Callable[[Tensor], dict[str, Tensor]]) -> dict[str, Tensor]:
        """`compute(image)` for one image (1, C, H, W). Floats are rounded to half precision, hit or miss."""
        assert self.cache is not None
        key = digest(
            [image], f"{type(self).__name__} {self.fingerprint} {self.cache_settings()} {compute_dtype(image)}"
        )
        entry = self.cache.fetch(
            key, lambda: {k: v.half() if v.is_floating_point() else v for k, v in compute(image).items()}
        )
        return {k: v.to(image.device, torch.float32 if v.is_floating_point() else None) for k, v in entry.items()}
