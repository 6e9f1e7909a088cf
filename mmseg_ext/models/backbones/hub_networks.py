"""`transformers` and `timm` models behind one interface: normalised images in, feature maps out."""

import inspect
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from ...errors import InputError
from .kernels import attention, compute_dtype


class HubNetwork(nn.Module):
    """Input sides must be multiples of `stride`, or equal `fixed_size`. The files had no weights for `missing`."""

    mean: Sequence[float]
    std: Sequence[float]
    stride: int
    fixed_size: Sequence[int] | None = None
    missing: frozenset[str] = frozenset()

    def mark_frozen(self) -> None:
        """Call once the weights have become unsaved buffers."""
        module: Any
        for module in list(self.modules()):
            if hasattr(module, "track_running_stats"):
                module.track_running_stats = False  # Or it would look for its step count in checkpoints.
            elif hasattr(module, "config_class"):
                module.placeholder = _Placeholder()


class _Placeholder(nn.Module):
    """An empty, unsaved parameter: `transformers` reads a model's device and dtype from its first one."""

    def __init__(self) -> None:
        super().__init__()
        self.empty = nn.Parameter(torch.empty(0), requires_grad=False)

    def _save_to_state_dict(self, *args: Any) -> None:
        pass

    def _load_from_state_dict(self, *args: Any) -> None:
        pass


def load_network(folder: Path, out_indices: Sequence[int] | None) -> HubNetwork:
    try:
        config = json.loads((folder / "config.json").read_bytes())
        return (_TimmNetwork if "pretrained_cfg" in config else _TransformersNetwork)(folder, out_indices)
    except (OSError, ValueError, KeyError, IndexError, RuntimeError, AssertionError) as error:
        reason = str(error).partition("\n")[0] or type(error).__name__
        raise InputError(f"The model in {folder} cannot serve as a backbone: {reason}") from None


def _default_indices(strides: Sequence[int]) -> list[int]:
    last = len(strides) - 1
    step = max(1, len(strides) // 4) if len(set(strides)) == 1 else 1
    return [index for index in range(last - 3 * step, last + 1, step) if index >= 0]


class _TimmNetwork(HubNetwork):
    def __init__(self, folder: Path, out_indices: Sequence[int] | None) -> None:
        super().__init__()
        if not find_spec("timm"):
            raise InputError("it needs timm: run `pip install timm`.")
        import timm

        name = f"local-dir:{folder}"
        with torch.device("meta"):
            outline: Any = timm.create_model(name)
        strides = [level["reduction"] for level in outline.feature_info]
        any_size: dict[str, Any] = dict(dynamic_img_size=True) if hasattr(outline, "dynamic_img_size") else {}
        indices = out_indices or _default_indices(strides)
        self.model = timm.create_model(name, pretrained=True, features_only=True, out_indices=indices, **any_size)
        settings = outline.pretrained_cfg
        self.mean, self.std, self.stride = settings["mean"], settings["std"], max(strides)
        if settings.get("fixed_input_size") and not any_size:
            self.fixed_size = settings["input_size"][1:]
        self.channels_last = getattr(self.model, "output_fmt", None) == "NHWC"

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        return tuple(x.permute(0, 3, 1, 2) if self.channels_last else x for x in self.model(images))


@contextmanager
def _without_progress_bar() -> Iterator[None]:
    """`transformers` draws one for reading a file, even into a log."""
    from transformers.utils import logging

    shown = logging.is_progress_bar_enabled()
    if shown:
        logging.disable_progress_bar()
    try:
        yield
    finally:
        if shown:
            logging.enable_progress_bar()


def _attend(
    module: nn.Module, query: Tensor, key: Tensor, value: Tensor, attention_mask: Tensor | None, **options: Any
) -> tuple[Tensor, None]:
    """Our faster attention, as `transformers` calls one: (B, heads, L, D) -> (B, L, heads, D)."""
    from transformers.integrations.sdpa_attention import sdpa_attention_forward

    if attention_mask is not None or options.get("dropout") or options.get("position_bias") is not None:
        return sdpa_attention_forward(module, query, key, value, attention_mask, **options)
    query, key, value = (x.to(compute_dtype(x)) for x in (query, key, value))
    return attention(query, key, value, scale=options.get("scaling")).transpose(1, 2).contiguous(), None


class _TransformersNetwork(HubNetwork):
    def __init__(self, folder: Path, out_indices: Sequence[int] | None) -> None:
        super().__init__()
        from transformers import AttentionInterface, AutoModel

        with _without_progress_bar():
            model, report = AutoModel.from_pretrained(
                folder, dtype=torch.float32, use_safetensors=True, trust_remote_code=False, output_loading_info=True
            )
        self.model: Any = getattr(model, "vision_model", model)
        self.missing = frozenset(f"model.{key.removeprefix('vision_model.')}" for key in report["missing_keys"])
        if self.model.config.model_type.startswith("dinov"):
            AttentionInterface.register("mmseg_ext", _attend)
            self.model.set_attn_implementation("mmseg_ext")
        settings = json.loads((folder / "preprocessor_config.json").read_bytes())
        normalises = settings.get("do_normalize", True)
        self.mean, self.std = (settings["image_mean"], settings["image_std"]) if normalises else ([0] * 3, [1] * 3)
        config = self.model.config
        staged = hasattr(config, "depths")
        self.stride = 32 if staged else getattr(config, "patch_size", 32)
        # Index 0 is the embedding or stem.
        strides = range(len(config.depths)) if staged else [self.stride] * config.num_hidden_layers
        self.out_indices = out_indices or [index + 1 for index in _default_indices(strides)]
        if not all(-len(strides) <= index <= len(strides) for index in self.out_indices):
            raise InputError(f"its out_indices go from 0 to {len(strides)}.")
        self.options = dict(output_hidden_states=True)
        if "interpolate_pos_encoding" in inspect.signature(self.model.forward).parameters:
            self.options["interpolate_pos_encoding"] = True

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        outputs = self.model(images, **self.options)
        levels = outputs.get("reshaped_hidden_states") or outputs.hidden_states
        grid = [side // self.stride for side in images.shape[2:]]
        # Class and register tokens come first.
        return tuple(
            x if x.ndim == 4 else x[:, -grid[0] * grid[1] :].unflatten(1, grid).permute(0, 3, 1, 2)
            for x in (levels[index] for index in self.out_indices)
        )
