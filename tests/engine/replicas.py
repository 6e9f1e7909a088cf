"""A hook that the distributed test's processes import."""

import torch
from mmengine.hooks import Hook, LoggerHook
from mmseg.registry import HOOKS


@HOOKS.register_module()
class SaveReplicaHook(Hook):
    def after_train(self, runner):
        torch.save(runner.model.module.state_dict(), f"{runner.work_dir}/replica_{runner.rank}.pt")

    def before_test(self, runner):
        # Two writers of one file garble it only now and then, but a second file always shows.
        (logger,) = (hook for hook in runner.hooks if isinstance(hook, LoggerHook))
        logger.json_log_path = f"scores_{runner.rank}.json"
