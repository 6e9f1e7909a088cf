"""Hooks, schedulers and pictures. `restricted_loading` and `cpu_amp` change MMEngine, so only configs import them."""

from . import (
    checkpoint_hook,
    distributed,
    fusing_hook,
    loading,
    logger_hook,
    new_head_hook,
    resume_hook,
    schedulers,
    settings_hook,
    time_limit_hook,
    visualization_hook,
    visualizer,
)
