"""How this package's Numba kernels are compiled."""

from collections.abc import Callable

from numba import njit


def kernel(function: Callable) -> Callable:
    """Compile on first use, to run without the GIL and divide as NumPy does.

    The machine code is cached on disk. Where no folder can be written, each process compiles it afresh.
    """
    options = {"nogil": True, "error_model": "numpy"}
    try:
        return njit(function, cache=True, **options)
    except RuntimeError:
        return njit(function, **options)
