"""What our segmentors add to mmseg's: whole checkpoints, reduced precision and a fused copy for prediction."""

from typing import Any

import torch
from mmengine.config import ConfigDict
from mmseg.models import EncoderDecoder
from mmseg.utils import OptSampleList

from ...errors import InputError
from ..inference import autocast, fused_copy, number_format


class FusingSegmentor(EncoderDecoder):
    """`train_cfg.precision` and `test_cfg.precision` are "full" or "reduced".

    Training is reduced on a GPU by default; everything else is full.
    """

    def __init__(self, train_cfg: dict | None = None, test_cfg: dict | None = None, **kwargs: Any) -> None:
        super().__init__(
            train_cfg=ConfigDict(train_cfg or {}),
            test_cfg=ConfigDict({"mode": "whole", "precision": "full", **(test_cfg or {})}),
            **kwargs,
        )
        # In a dictionary, so that the copy is no submodule.
        self._fused: dict[tuple, FusingSegmentor] = {}
        self._is_fused = False

    @property
    def device(self) -> torch.device:
        return self.decode_head.conv_seg.weight.device

    @property
    def training_precision(self) -> str:
        return self.train_cfg.get("precision", "reduced" if self.device.type == "cuda" else "full")

    def forward(self, inputs: Any, data_samples: OptSampleList = None, mode: str = "tensor") -> Any:
        if mode == "loss":
            with autocast(self.training_precision, self.device):
                return self.loss(inputs, data_samples)
        if mode == "predict" and not self.training:
            model = self.fused()
            with torch.no_grad(), autocast(self.test_cfg.precision, self.device):
                return model.predict(inputs, data_samples)
        return super().forward(inputs, data_samples, mode)

    def fused(self) -> Any:
        """The copy that predicts, made again whenever the weights, device or precision have changed."""
        if self._is_fused:
            return self
        dtype = number_format(self.test_cfg.precision, self.device)
        key = (self.device, dtype, sum(parameter._version for parameter in self.parameters()))
        if key not in self._fused:
            self._fused.clear()
            with torch.inference_mode(False), torch.autocast(self.device.type, enabled=False):
                self._fused[key] = fused_copy(self, dtype)
            self._fused[key]._is_fused = True
        self._fused[key].test_cfg = self.test_cfg
        return self._fused[key]

    def train(self, mode: bool = True) -> Any:
        # Weight averaging swaps weights unseen, but always between calls of this.
        self._fused.clear()
        return super().train(mode)

    def _load_from_state_dict(self, state_dict: dict, prefix: str, *args: Any) -> None:
        """MMEngine only warns about a checkpoint that does not fit, and goes on with random layers."""
        own = self.state_dict(prefix=prefix)
        if f"{prefix}backbone._extra_state" in own.keys() & state_dict.keys():
            self.backbone.set_extra_state(state_dict[f"{prefix}backbone._extra_state"])
        # A checkpoint without any LoRA is the same model as one whose updates are zero, so LoRA can be added later.
        if not any(".lora_" in key for key in state_dict):
            state_dict.update({k: v * 0 if ".lora_B." in k else v for k, v in own.items() if ".lora_" in k})
        faults = {
            "lacks": [key for key in own if key not in state_dict and not key.endswith("_extra_state")],
            "has another shape of": [k for k in own if k in state_dict and own[k].shape != state_dict[k].shape],
            "also holds": [key for key in state_dict if key.startswith(prefix) and key not in own],
        }
        for fault, keys in faults.items():
            if keys:
                raise InputError(
                    f"The checkpoint is of another model or size: it {fault} {keys[0]} ({len(keys)} such tensors). "
                    "Use the config that it was trained with."
                )
        super()._load_from_state_dict(state_dict, prefix, *args)
