"""Starting a model from the checkpoint of one with another head."""

from collections.abc import Sequence

from mmengine.hooks import Hook
from mmengine.model import is_model_wrapper
from mmengine.runner import Runner
from mmseg.registry import HOOKS

from ..errors import InputError


@HOOKS.register_module()
class NewHeadHook(Hook):
    """When training starts from `load_from`, `modules` keep their initial weights, whatever the checkpoint holds.

    The rest must fit as always, and so must every checkpoint that is resumed or tested.
    """

    priority = "HIGH"

    def __init__(self, modules: Sequence[str] = ("decode_head",)) -> None:
        self.prefixes = tuple(f"{name}." for name in ([modules] if isinstance(modules, str) else modules))

    def after_load_checkpoint(self, runner: Runner, checkpoint: dict) -> None:
        # The runner builds its optimiser only for training.
        if runner._resume or not hasattr(runner.optim_wrapper, "update_params"):
            return
        own = (runner.model.module if is_model_wrapper(runner.model) else runner.model).state_dict()
        saved = checkpoint.get("state_dict", checkpoint)
        for prefix in self.prefixes:
            if not any(key.startswith(prefix) for key in (*own, *saved)):
                raise InputError(f"The model has no weights under {prefix[:-1]}: mend NewHeadHook's modules.")
        for key in [key for key in saved if key.startswith(self.prefixes)]:
            del saved[key]
        saved.update({key: tensor for key, tensor in own.items() if key.startswith(self.prefixes)})
