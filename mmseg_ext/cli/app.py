"""`mmseg-ext app`."""

import argparse
import os

from ..errors import InputError
from ..shipped import DEFAULTS
from .model_options import add_device_arguments


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("app", help="a page in your browser for drawings and cut-outs")
    parser.add_argument("--host", default="127.0.0.1", help="the page has no login (default: %(default)s)")
    parser.add_argument("--port", type=int, help="default: the first free one from 7860")
    for task, name in DEFAULTS.items():
        parser.add_argument(
            f"--{task}",
            nargs="+",
            default=[name],
            metavar=("MODEL", "CHECKPOINT"),
            help=f"a shipped model, or a config and its checkpoint (default: {name})",
        )
    add_device_arguments(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    if max(len(args.edges), len(args.mask)) > 2:
        raise InputError("--edges and --mask each take one model: a name, or a config and its checkpoint.")
    from ..apis.extras import require_extra

    require_extra("app", "gradio")
    # Parts of Gradio read this, and not the page's own setting.
    os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
    from ..apis import EdgeInferencer, MaskInferencer
    from ..apis.page import build_page, serve

    hardware = dict(device=args.device, precision=args.precision)
    page = build_page(EdgeInferencer(*args.edges, **hardware), MaskInferencer(*args.mask, **hardware))
    print(f"Open {serve(page, args.host, args.port)} in your browser. Ctrl+C stops the page.", flush=True)
    page.block_thread()
