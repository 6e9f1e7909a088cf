"""The Gradio page: a photo in, its edges and its cut-out to download."""

import html
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import gradio as gr
from PIL import Image

from ..errors import InputError
from ..io.files import atomic_path
from .edges import EdgeInferencer, EdgeResult
from .masks import MaskInferencer

_HOUR = 3600
_CHECKERBOARD = "#cutout img {background: repeating-conic-gradient(#ccc 0 25%, #fff 0 50%) 0 0 / 20px 20px}"


@dataclass
class _Visit:
    """One photo's maps, and a folder for its downloads that goes when they do."""

    stem: str
    edges: EdgeResult
    folder: TemporaryDirectory = field(default_factory=TemporaryDirectory)

    def offer(self, kind: str, image: Image.Image) -> tuple[str, Any]:
        """New values for a picture and its download button."""
        path = Path(self.folder.name, f"{self.stem}-{kind}.png")
        with atomic_path(path) as partial:
            image.save(partial, compress_level=1)
        return str(path), gr.DownloadButton(value=str(path), interactive=True)


def build_page(edges: EdgeInferencer, masks: MaskInferencer) -> gr.Blocks:
    if masks.reads_depth:
        raise InputError("The page takes photos alone: choose a mask model that needs no sensor depth.")
    nothing = (None, gr.DownloadButton(value=None, interactive=False, render=False))

    def find_edges(path: str | None) -> _Visit | None:
        try:
            return _Visit(Path(path).stem[:50], edges(path)) if path else None
        except InputError as error:
            gr.Warning(html.escape(str(error).replace(str(path), Path(str(path)).name)), title="Not a usable photo")
            return None

    def draw_edges(visit: _Visit | None, granularity: float, thin: bool, invert: bool) -> tuple:
        # The slider's number box takes any value.
        granularity = min(max(granularity or 0, 0), 1)
        return visit.offer("edges", visit.edges.to_image(granularity, thin, invert)) if visit else nothing

    def draw_cutout(visit: _Visit | None, path: str | None) -> tuple:
        return visit.offer("cutout", masks(path).cutout()) if visit and path else nothing

    with gr.Blocks(title="Edges and cut-outs", analytics_enabled=False, delete_cache=(_HOUR, _HOUR)) as page:
        gr.Markdown("# Edges and cut-outs")
        visit = gr.State()
        shown: dict[str, Any] = dict(height=420, interactive=False, buttons=["fullscreen"])
        with gr.Row():
            with gr.Column():
                # With no mode, Gradio hands over the file itself, with its transparency and profile.
                photo = gr.Image(
                    label="Photo", type="filepath", image_mode=None, sources=["upload"], height=420, buttons=[]
                )
            with gr.Column():
                edge_view = gr.Image(label="Edges", elem_id="edges", **shown)
                edge_file = gr.DownloadButton("Download the edges", interactive=False)
                slider = gr.Slider(0, 1, 0.5, step=0.05, label="Granularity", info="0 is coarse, 1 is fine")
                with gr.Row():
                    controls = [slider, gr.Checkbox(label="Thin lines"), gr.Checkbox(label="Dark on white")]
            with gr.Column():
                cutout_view = gr.Image(label="Cut-out", elem_id="cutout", **shown)
                cutout_file = gr.DownloadButton("Download the cut-out", interactive=False)
        # One queue for all, so that a slow drawing cannot replace a newer one.
        queue: dict[str, Any] = dict(concurrency_id="page", api_visibility="private")
        redraw: dict[str, Any] = dict(fn=draw_edges, inputs=[visit, *controls], outputs=[edge_view, edge_file], **queue)
        found = photo.change(find_edges, photo, visit, show_progress_on=[edge_view, cutout_view], **queue)
        found.then(**redraw).then(draw_cutout, [visit, photo], [cutout_view, cutout_file], **queue)
        gr.on([control.change for control in controls], trigger_mode="always_last", show_progress="hidden", **redraw)
    return page


def serve(page: gr.Blocks, host: str = "127.0.0.1", port: int | None = None) -> str:
    """Start the page in a thread, and return its address. With no `port`, the first free one from 7860."""
    _, address, _ = page.launch(
        server_name=host,
        server_port=port,
        share=False,
        ssr_mode=False,
        prevent_thread_lock=True,
        quiet=True,
        max_file_size="200mb",
        # Each visit holds four float maps of its photo's size.
        state_session_capacity=8,
        theme=gr.themes.Default(font=["system-ui", "sans-serif"], font_mono=["ui-monospace", "monospace"]),
        css=_CHECKERBOARD,
        footer_links=[],
    )
    return address
