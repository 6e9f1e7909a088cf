"""Reading and writing while the model runs."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any


def run_overlapped(items: Iterable, compute: Callable[[Any], Any], write: Callable[[Any], Any]) -> None:
    """`write(compute(item))` for each item, in order, passing over any that is None at either step.

    One thread draws the next item and one writes the last result, so memory holds three at most.
    """
    present = (item for item in items if item is not None)
    with ThreadPoolExecutor(1) as reader, ThreadPoolExecutor(1) as writer:
        reading, writing = reader.submit(next, present, None), None
        while (item := reading.result()) is not None:
            reading = reader.submit(next, present, None)
            result = compute(item)
            if writing:
                writing.result()
            writing = None if result is None else writer.submit(write, result)
            del item, result
        if writing:
            writing.result()
