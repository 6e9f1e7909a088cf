"""The page's controls, and its server."""

import functools
from pathlib import Path
from typing import Any

import gradio as gr

from ...errors import InputError
from ..edges import EdgeInferencer
from ..masks import MaskInferencer
from .actions import BACKGROUNDS, CLICKS, EMPTY, NO_CLICKS, STYLES, WEIGHTS, Actions

_HERE = Path(__file__).parent
_HOUR = 3600
_LARGEST_FILE = 200_000_000
_EXAMPLES = ("Astronaut", "Cat", "Coffee")
_CREDIT = "Photos by NASA (public domain), Stéfan van der Walt and Rachel Michetti (CC0)."
_QUICK: dict[str, Any] = dict(api_visibility="private", show_progress="hidden")
# One at a time, which bounds memory, and keeps a slow answer from replacing a newer one.
_IN_TURN: dict[str, Any] = dict(_QUICK, concurrency_id="page")


def build_page(edges: EdgeInferencer, masks: MaskInferencer) -> gr.Blocks:
    if masks.reads_depth:
        raise InputError("The page takes photos alone: choose a mask model that needs no sensor depth.")
    with gr.Blocks(title="Drawings and cut-outs", analytics_enabled=False, delete_cache=(_HOUR, _HOUR)) as page:
        gr.Markdown("# Drawings and cut-outs")
        key, clicks = gr.Textbox("", visible="hidden"), gr.Textbox(NO_CLICKS, visible="hidden")
        message = gr.HTML("", elem_id="message")
        actions = Actions(edges, masks, Path(message.GRADIO_CACHE))
        with gr.Row():
            with gr.Column():
                _photo_column(actions, key, clicks, message)
            with gr.Column():
                _edges_column(actions, key)
            with gr.Column():
                _cutout_column(actions, key, clicks, message)
    return page


def _photo_column(actions: Actions, key: gr.Textbox, clicks: gr.Textbox, message: gr.HTML) -> None:
    preview = gr.Image(show_label=False, elem_id="photo", height=420, interactive=False, buttons=[], format="jpeg")
    # Not an Image, which Gradio would open itself, and refuse without a reason.
    upload = gr.UploadButton("Choose a photo", variant="primary", elem_id="upload")
    with gr.Row(elem_id="examples"):
        examples = {_HERE / "examples" / f"{name.lower()}.jpg": name for name in _EXAMPLES}
        buttons = {path: gr.Button(name, icon=path, size="sm", min_width=80) for path, name in examples.items()}
    gr.Markdown(_CREDIT, elem_id="credit")
    opened = dict(outputs=[key, message, clicks, preview], **_IN_TURN)
    events = [upload.upload(actions.open_photo, [upload, key], trigger_mode="multiple", **opened)]
    for path, button in buttons.items():
        events.append(button.click(functools.partial(actions.open_photo, str(path)), key, **opened))
    for event in events:
        event.then(None, js="() => mmsegExt.opened()")
    meaning = gr.Radio(
        CLICKS, value=CLICKS[0], label="Choose the object", info="Click on the photo to keep a thing, or to remove it."
    )
    preview.select(actions.add_click, [key, clicks, meaning], [clicks, preview, message], **_QUICK)
    gr.Button("Clear the clicks", size="md").click(actions.clear_clicks, key, [clicks, preview], **_QUICK)


def _edges_column(actions: Actions, key: gr.Textbox) -> None:
    view = gr.HTML(EMPTY, elem_id="edges", elem_classes="result")
    style = gr.Radio(STYLES, value=STYLES[0], label="Style")
    granularity = gr.Slider(0, 1, 0.5, step=0.05, label="Granularity", info="0 is the main outlines, 1 is every edge.")
    weight = gr.Slider(*WEIGHTS, 1, step=0.25, label="Line weight")
    invert = gr.Checkbox(True, label="Dark on white")
    style.change(lambda chosen: gr.Slider(visible=chosen == STYLES[0]), style, weight, **_QUICK)
    _keep_drawn(view, actions.draw_edges, [key, granularity, style, weight, invert])


def _cutout_column(actions: Actions, key: gr.Textbox, clicks: gr.Textbox, message: gr.HTML) -> None:
    view = gr.HTML(EMPTY, elem_id="cutout", elem_classes="result")
    background = gr.Radio(BACKGROUNDS, value=BACKGROUNDS[0], label="Background")
    colour = gr.ColorPicker("#ffffff", label="Background colour", visible=False)
    upload = gr.UploadButton("Choose a background picture", visible=False, size="md", elem_id="background")
    crop = gr.Checkbox(label="Crop to the object")
    picture_key = gr.Textbox("", visible="hidden")
    uploaded = upload.upload(actions.open, [upload, picture_key], [picture_key, message], **_IN_TURN)
    uploaded.then(None, js="() => mmsegExt.opened()")
    background.change(
        lambda chosen: [gr.update(visible=chosen == name) for name in ("Colour", "Picture")],
        background,
        [colour, upload],
        **_QUICK,
    )
    _keep_drawn(view, actions.draw_cutout, [key, clicks, background, colour, picture_key, crop])


def _keep_drawn(view: gr.HTML, draw: Any, settings: list) -> None:
    changes = [setting.change for setting in settings]
    gr.on(changes, None, settings, js=f"(...settings) => mmsegExt.want('{view.elem_id}', settings)")
    gr.on(changes, draw, settings, view, trigger_mode="always_last", **_IN_TURN)


def serve(page: gr.Blocks, host: str = "127.0.0.1", port: int | None = None) -> str:
    """Start the page in a thread, and return its address. With no `port`, the first free one from 7860."""
    script = (_HERE / "page.js").read_text("utf-8")
    _, address, _ = page.launch(
        server_name=host,
        server_port=port,
        share=False,
        ssr_mode=False,
        prevent_thread_lock=True,
        quiet=True,
        max_file_size=_LARGEST_FILE,
        theme=gr.themes.Default(font=["system-ui", "sans-serif"], font_mono=["ui-monospace", "monospace"]),
        css_paths=_HERE / "page.css",
        head=f"<script>{{const LARGEST_FILE = {_LARGEST_FILE};\n{script}}}</script>",
        footer_links=[],
    )
    return address
