"""`mmseg-ext edges`."""

import argparse
from typing import Any

from ..errors import InputError
from ..ops.stroke_options import check_stroke_options
from .model_options import model_arguments
from .predicting import add_file_arguments, run_batch


def granularity(text: str) -> float:
    if not 0 <= float(text) <= 1:
        raise argparse.ArgumentTypeError(f"must be between 0 and 1, not {text}")
    return abs(float(text))


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser(
        "edges",
        help="edge maps and line drawings of pictures and videos",
        description="Write OUT_DIR/<stem>.png for each picture, bright on edges, and <stem>.mp4 for each video.",
    )
    add_file_arguments(parser, "edges")
    parser.add_argument(
        "--granularity",
        nargs="+",
        action="extend",
        type=granularity,
        metavar="G",
        help="from 0, coarse, to 1, fine; several go to OUT_DIR/alpha_<G>/ (default: the model's final map)",
    )
    style = parser.add_mutually_exclusive_group()
    style.add_argument("--lines", action="store_true", help="a line drawing: smooth strokes at full contrast")
    style.add_argument("--thin", action="store_true", help="lines one pixel wide, as bright as they are probable")
    parser.add_argument("--width", type=float, metavar="PX", help="of the strokes (default: by the picture's size)")
    parser.add_argument(
        "--threshold", type=float, metavar="P", help="0 to 1; lower keeps more strokes (default: the model's)"
    )
    parser.add_argument("--invert", action="store_true", help="dark lines on white")
    parser.add_argument(
        "--format",
        choices=("png", "webp", "jpg", "svg"),
        default="png",
        help="svg is the line drawing as black curves (default: %(default)s)",
    )
    detail = parser.add_mutually_exclusive_group()
    detail.add_argument(
        "--resolution", type=int, metavar="N", help="the model sees at most N x N pixels' worth (default: the model's)"
    )
    detail.add_argument("--tiles", action="store_true", help="work at full size in seamless tiles: detailed, and slow")
    parser.set_defaults(run=run)


def _drawing(args: argparse.Namespace) -> tuple[str, str, dict[str, Any]]:
    """The kind of output, and the result's method that makes it, with its options."""
    strokes = dict(width=args.width, threshold=args.threshold)
    check_stroke_options(**strokes)
    if args.format == "svg":
        if args.thin:
            raise InputError("An SVG holds a line drawing, which has no grey: leave --thin out, or give --width 1.")
        return "lines", "to_svg", strokes
    if args.lines:
        return "lines", "to_image", dict(lines=True, invert=args.invert, **strokes)
    if args.width or args.threshold:
        raise InputError("--width and --threshold belong to a line drawing: add --lines.")
    return "", "to_image", dict(thin=args.thin, invert=args.invert)


def run(args: argparse.Namespace) -> int:
    kind, method, options = _drawing(args)
    from ..apis import EdgeInferencer
    from ..apis.outputs import Output

    levels = dict.fromkeys(args.granularity or [None])
    outputs = [
        Output(
            method, dict(granularity=level, **options), f"alpha_{level}" if len(levels) > 1 else "", args.format, kind
        )
        for level in levels
    ]
    inferencer = EdgeInferencer(**model_arguments(args), resolution=args.resolution, tiles=args.tiles)
    return run_batch(args, inferencer, outputs)
