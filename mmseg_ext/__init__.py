"""SAUGE and BED-SAM2 for MMSegmentation. Importing the package registers all of its parts."""

from . import stack

with stack.collector_paused():
    stack.prepare()
    from . import datasets, engine, evaluation, models
