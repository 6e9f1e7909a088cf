"""Importing this makes MMEngine read local and `http(s)://` checkpoints without ever running code from them.

It holds for the whole process, because `init_model` and `init_cfg` reach the loaders without their config.
"""

from mmengine.runner.checkpoint import CheckpointLoader

from .loading import load_from_restricted

CheckpointLoader.register_scheme(("", "http://", "https://"), load_from_restricted, force=True)
