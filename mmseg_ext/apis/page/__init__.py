"""The Gradio page: a photo in, its drawing and its cut-out to download."""

from .layout import build_page, serve

__all__ = ["build_page", "serve"]
