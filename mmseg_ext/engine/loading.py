"""The checkpoints that MMEngine cannot read by itself: shipped models and safetensors files."""

from typing import Any

from mmengine.runner.checkpoint import CheckpointLoader

from ..io.checkpoints import SHIPPED_PREFIX, read_checkpoint


# The prefixes are regular expressions, and MMEngine logs what follows "load_from_" in the name.
@CheckpointLoader.register_scheme((SHIPPED_PREFIX, r"(?!.*://).*\.safetensors$"))
def load_from_restricted(source: str, map_location: Any = None) -> dict:
    return read_checkpoint(source, map_location)
