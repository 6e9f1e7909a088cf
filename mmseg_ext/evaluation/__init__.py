"""Scores as plain functions, which need neither torch nor mmseg. `metrics` has the mmseg metrics over them."""
