"""Validating and testing on the model's fused copy."""

from typing import Any

from mmengine.hooks import Hook
from mmengine.model import BaseTTAModel, is_model_wrapper
from mmengine.runner import Runner
from mmseg.registry import HOOKS

from ..models.segmentors.base import FusingSegmentor


@HOOKS.register_module()
class FusedPredictionHook(Hook):
    """Stands `model.fused()` in for one of our segmentors while a batch is predicted.

    The copy is made at each loop's first batch, after any weight averaging has swapped its weights in.
    """

    priority = "HIGHEST"

    def __init__(self) -> None:
        self._fused: FusingSegmentor | None = None
        self._replaced: tuple[Any, str, Any] | None = None

    def _before_epoch(self, runner: Runner, mode: str = "train") -> None:
        self._fused = None

    _after_epoch = _before_epoch

    def _before_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None, mode: str = "train") -> None:
        if mode == "train":
            return
        owner, name = runner, "model"
        while is_model_wrapper(model := getattr(owner, name)) or isinstance(model, BaseTTAModel):
            owner, name = model, "module"
        if isinstance(model, FusingSegmentor):
            self._fused = self._fused or model.fused()
            self._replaced = owner, name, model
            setattr(owner, name, self._fused)

    def _after_iter(self, runner: Runner, *args: Any, **kwargs: Any) -> None:
        if self._replaced:
            setattr(*self._replaced)
            self._replaced = None
