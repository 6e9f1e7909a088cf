"""SAUGE and BED-SAM2 for MMSegmentation. Importing the package registers all of its parts."""

from . import stack

stack.prepare()

from . import datasets, engine, evaluation, models  # noqa: E402
