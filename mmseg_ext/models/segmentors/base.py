"""What our segmentors add to mmseg's: whole checkpoints, reduced precision and a fused copy for prediction."""

from collections.abc import Mapping
from typing import Any

import torch
from mmengine.config import ConfigDict
from mmseg.models import EncoderDecoder
from mmseg.registry import MODELS
from mmseg.utils import OptSampleList

from ...errors import InputError
from ..backbones.base import Backbone
from ..inference import autocast, fused_copy, number_format


def _with_in_channels(part: Any, backbone: Any) -> Any:
    """A neck's or head's config, with the backbone's widths where its `in_channels` is "backbone"."""
    if not isinstance(part, Mapping) or part.get("in_channels") != "backbone":
        return part
    if not hasattr(backbone, "output_shapes"):
        raise InputError(f"{type(backbone).__name__} does not state its output_shapes: give in_channels as numbers.")
    widths = [shape.channels for shape in backbone.output_shapes]
    index = part.get("in_index", range(len(widths)))
    return ConfigDict(part, in_channels=widths[index] if isinstance(index, int) else [widths[i] for i in index])


class FusingSegmentor(EncoderDecoder):
    """`train_cfg.precision` and `test_cfg.precision` are "full" or "reduced".

    Training is reduced on a GPU by default; everything else is full.
    """

    def __init__(
        self, backbone: dict, train_cfg: dict | None = None, test_cfg: dict | None = None, **kwargs: Any
    ) -> None:
        built = MODELS.build(backbone)
        super().__init__(
            backbone=dict(type=lambda: built),
            train_cfg=ConfigDict(train_cfg or {}),
            test_cfg=ConfigDict({"mode": "whole", "precision": "full", **(test_cfg or {})}),
            **{name: _with_in_channels(part, built) for name, part in kwargs.items()},
        )
        self.data_preprocessor.model_channels = getattr(built, "in_channels", 3)
        self.is_fused = False

    @property
    def device(self) -> torch.device:
        return next(self.decode_head.parameters()).device

    @property
    def training_precision(self) -> str:
        return self.train_cfg.get("precision", "reduced" if self.device.type == "cuda" else "full")

    def forward(self, inputs: Any, data_samples: OptSampleList = None, mode: str = "tensor") -> Any:
        if mode == "tensor":
            return self._forward(inputs, data_samples)
        if mode == "loss":
            with autocast(self.training_precision, self.device):
                return self.loss(inputs, data_samples)
        with torch.no_grad(), autocast(self.test_cfg.precision, self.device):
            return super().forward(inputs, data_samples, mode)

    def fused(self) -> Any:
        """A faster copy for prediction, of today's weights, device and precision. Later changes do not reach it."""
        if self.is_fused:
            return self
        fused = fused_copy(self, number_format(self.test_cfg.precision, self.device))
        fused.is_fused = True
        return fused

    def _load_from_state_dict(self, state_dict: dict, prefix: str, *args: Any) -> None:
        """MMEngine only warns about a checkpoint that does not fit, and goes on with random layers."""
        for name, module in self.named_modules():
            if isinstance(module, Backbone):
                module.adopt(state_dict, f"{prefix}{name}.")
        own = self.state_dict(prefix=prefix)
        faults = {
            "lacks": [key for key in own if key not in state_dict],
            "has another shape of": [k for k in own if k in state_dict and own[k].shape != state_dict[k].shape],
            "also holds": [key for key in state_dict if key.startswith(prefix) and key not in own],
        }
        for fault, keys in faults.items():
            if keys:
                raise InputError(
                    f"The checkpoint is of another model or size: it {fault} {keys[0]} ({len(keys)} such tensors). "
                    "Use the config that it was trained with or, to start a new head from it, NewHeadHook."
                )
        super()._load_from_state_dict(state_dict, prefix, *args)
