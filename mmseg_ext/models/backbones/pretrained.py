"""Any `transformers` or `timm` image model as a backbone."""

import re
from collections.abc import Sequence
from typing import Any

import torch
from mmseg.registry import MODELS
from torch import Tensor, nn

from ...errors import InputError
from ...io.cache import digest
from ...io.weights import find_model_folder
from ...ops.channels import RGB_MEAN, RGB_STD
from .. import text
from ..resizing import resize
from .base import Backbone, OutputShape, stretch_to_multiple
from .hub_networks import load_network
from .layers import use_fast_linear
from .lora import BlockLayers, lora_layers

_BASE_DIGEST = "base_digest"


def _digest(tensor: Tensor) -> str:
    return digest([tensor.half()])[:32]


@MODELS.register_module()
class PretrainedBackbone(Backbone):
    """Takes images normalised with ImageNet's statistics, as mmseg's configs do, and converts them to its own.

    Args:
        weights: A hub name or a folder, of a `transformers` or a `timm` model.
        out_indices: The stages or blocks whose outputs are returned, as the library counts them. By default the
            last four stages, or four evenly spaced blocks of a plain ViT.
        tuning: "frozen", "lora" or "full". Unless it is "full", BatchNorm keeps its statistics.
        lora: The arguments of `add_lora`. In a network without attention, LoRA adapts the blocks' convolutions.
        input_size: Resize every image to this (H, W). Otherwise it is stretched to whole patches.
        in_channels: Channels past RGB get the mean of the RGB filters, times `extra_channel_gain`.
        int8: In reduced precision, the blocks take 8-bit integers even on a CPU that has bfloat16. From about 768
            channels, that is faster.
    """

    scale: Tensor
    shift: Tensor

    def __init__(
        self,
        weights: str,
        out_indices: Sequence[int] | None = None,
        tuning: str = "frozen",
        lora: dict | None = None,
        input_size: Sequence[int] | None = None,
        in_channels: int = 3,
        extra_channel_gain: float = 1,
        cache_gb: float = 0,
        int8: bool = False,
    ) -> None:
        super().__init__(weights, tuning, cache_gb)
        self.out_indices, self.input_size, self.int8 = out_indices, input_size, int8
        # The trial run below takes gradients.
        with torch.inference_mode(False), torch.enable_grad():
            self.network = load_network(find_model_folder(weights), out_indices).eval()
            use_fast_linear(self.network)
            self._called, unused = self._trial_run()
        unused_ids = set(map(id, unused))
        used = {name: p for name, p in self.network.named_parameters() if id(p) not in unused_ids}
        if missing := sorted(self.network.missing & used.keys()):
            raise InputError(f"{weights} has no weights for {missing[0]}, so it would run with random ones.")
        # Sorted by value, so that the library may rename and reorder its layers.
        self.fingerprint = digest([], " ".join(sorted(map(_digest, used.values()))))[:32]
        self._accept_channels(in_channels, extra_channel_gain)
        self.apply_tuning(lora, unused)
        if tuning != "full":
            self.network.mark_frozen()
        for layer in lora_layers(self).values():
            layer.register_buffer(_BASE_DIGEST, text.to_tensor(_digest(layer.base_layer.weight)))
        self.train()

    def _trial_run(self) -> tuple[list[str], list[nn.Parameter]]:
        """Set `output_shapes`. Returns the layers that have a part in the outputs, and the parameters with none."""
        called: dict[Any, None] = {}
        names = {layer: name for name, layer in self.named_modules() if isinstance(layer, nn.Linear | nn.Conv2d)}
        hooks = [layer.register_forward_hook(lambda layer, *_: called.setdefault(layer)) for layer in names]
        self.input_size = self.input_size or self.network.fixed_size
        size = self.input_size or [4 * self.network.stride] * 2
        maps = self.network.requires_grad_()(torch.zeros(1, 3, *size))
        for hook in hooks:
            hook.remove()
        self.output_shapes = tuple(OutputShape(x.shape[1], round(size[0] / x.shape[2])) for x in maps)
        parameters = list(self.network.parameters())
        gradients = torch.autograd.grad([x.sum() for x in maps], parameters, allow_unused=True)
        unused = {id(p): p for p, gradient in zip(parameters, gradients, strict=True) if gradient is None}
        return [names[layer] for layer in called if id(layer.weight) not in unused], list(unused.values())

    def _accept_channels(self, in_channels: int, gain: float) -> None:
        own_mean, own_std = (255 * torch.tensor(values) for values in (self.network.mean, self.network.std))
        extra = in_channels - 3
        scale = torch.cat([torch.tensor(RGB_STD) / own_std, torch.ones(extra)])
        shift = torch.cat([(torch.tensor(RGB_MEAN) - own_mean) / own_std, torch.zeros(extra)])
        self.register_buffer("scale", scale[:, None, None], persistent=False)
        self.register_buffer("shift", shift[:, None, None], persistent=False)
        self.widen_input(self.get_submodule(self._called[0]), in_channels, gain)
        module: Any
        for module in self.network.modules():
            if getattr(module, "num_channels", None) == 3:  # transformers checks the input against this.
                module.num_channels = in_channels

    def block_layers(self) -> list[BlockLayers]:
        """A block is a numbered module, and its attention the layers with that word in their path."""
        blocks: dict[str, tuple[list[str], list[str]]] = {}
        attends = any(re.search("attn|attention", name) for name in self._called)
        for name in self._called[1:]:
            if (block := re.match(r".*\d(?=\.)", name)) and getattr(self.get_submodule(name), "groups", 1) == 1:
                layers = blocks.setdefault(re.split(r"\.(attn|attention|mlp|downsample)", block[0])[0], ([], []))
                layers[attends and not re.search("attn|attention", name)].append(name)
        return [BlockLayers(*layers) for layers in blocks.values()]

    def adopt(self, state_dict: dict, prefix: str) -> None:
        """LoRA finds its layer by the frozen weight's digest, whatever the library calls that layer now."""
        now = {text.from_tensor(getattr(x, _BASE_DIGEST)): prefix + name for name, x in lora_layers(self).items()}
        moved: dict[str, Tensor] = {}
        for marker in [key for key in state_dict if key.startswith(prefix) and key.endswith(f".{_BASE_DIGEST}")]:
            old = marker.removesuffix(f".{_BASE_DIGEST}")
            if old not in now.values() and (new := now.get(text.from_tensor(state_dict[marker]))):
                keys = [key for key in state_dict if key.startswith(f"{old}.")]
                moved |= {new + key.removeprefix(old): state_dict.pop(key) for key in keys}
        state_dict.update(moved)
        super().adopt(state_dict, prefix)
        for value, name in now.items():
            state_dict.setdefault(f"{name}.{_BASE_DIGEST}", text.to_tensor(value))

    def train(self, mode: bool = True) -> Any:
        super().train(mode)
        for module in self.network.modules():
            # Frozen statistics are not saved, and frozen features may be cached.
            if self.tuning == "frozen" or (self.tuning == "lora" and hasattr(module, "running_mean")):
                module.training = False
        return self

    def cache_settings(self) -> str:
        return f"{self.out_indices} {self.input_size} {self.network.mean} {self.network.std} {self.int8}"

    def encode(self, images: Tensor) -> tuple[Tensor, ...]:
        images = resize(images, self.input_size) if self.input_size else images
        return self.network(torch.addcmul(self.shift, stretch_to_multiple(images, self.network.stride), self.scale))


@MODELS.register_module()
class ParallelBackbones(nn.Module):
    """Runs several backbones on one image. Its outputs are the first one's, then the second one's, and so on."""

    def __init__(self, backbones: Sequence[dict]) -> None:
        super().__init__()
        self.backbones: Any = nn.ModuleList([MODELS.build(backbone) for backbone in backbones])

    @property
    def in_channels(self) -> int:
        return max(getattr(backbone, "in_channels", 3) for backbone in self.backbones)

    @property
    def output_shapes(self) -> tuple[OutputShape, ...]:
        return tuple(shape for backbone in self.backbones for shape in backbone.output_shapes)

    def init_weights(self) -> None:
        for backbone in self.backbones:
            backbone.init_weights()

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        """Backbones that take RGB alone do not get a fourth channel."""
        return tuple(
            x for backbone in self.backbones for x in backbone(images[:, : getattr(backbone, "in_channels", 3)])
        )
