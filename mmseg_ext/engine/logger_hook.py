from typing import Any

from mmengine.dist import master_only
from mmengine.hooks import LoggerHook
from mmseg.registry import HOOKS


@HOOKS.register_module()
class SafeLoggerHook(LoggerHook):
    """Writes a test's scores from one process. MMEngine's hook writes the same file from all, which can garble it."""

    @master_only
    def after_test_epoch(self, *args: Any, **kwargs: Any) -> None:
        super().after_test_epoch(*args, **kwargs)
