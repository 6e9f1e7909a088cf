"""Edges at any granularity, from the three side outputs (SAUGE's equation 4)."""

from typing import Any

from ..errors import InputError


def blend(sides: Any, alpha: float) -> Any:
    """Mix coarse, medium and fine maps, an array or tensor (3, H, W), into one (H, W): 0 is coarse, 1 fine."""
    if not 0 <= alpha <= 1:
        raise InputError(f"Granularity must be between 0 and 1, not {alpha}.")
    coarser = 0 if alpha <= 0.5 else 1
    share = 2 * alpha - coarser
    return sides[coarser] * (1 - share) + sides[coarser + 1] * share
