"""`mmseg-ext export`."""

import argparse
from pathlib import Path

from ..errors import InputError
from .model_options import add_model_arguments


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser(
        "export",
        help="write a model as ONNX",
        description="Write a model as one ONNX file, for batches of pictures of any size, and check it against torch.",
    )
    parser.add_argument("-o", "--out", type=Path, metavar="FILE", help="default: <model>.onnx")
    parser.add_argument(
        "--size",
        nargs=2,
        type=int,
        metavar=("HEIGHT", "WIDTH"),
        help="take only this size, and run the model at it (default: any size, resized inside)",
    )
    parser.add_argument(
        "--storage",
        choices=("float32", "float16", "int8"),
        default="float32",
        help="of the weights: float16 halves the file, and int8 quarters it",
    )
    parser.add_argument("--matte", action="store_true", help="add the refined alpha, for photos of --size")
    add_model_arguments(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from ..apis.export import export_onnx

    model = args.model or args.config
    if not (name := model or args.checkpoint):
        raise InputError("Name what to export, with --model, --checkpoint or --config.")
    out = args.out or Path(f"{Path(name).stem}.onnx")
    difference = export_onnx(model, out, args.checkpoint, args.size, args.storage, args.matte)
    print(f"Wrote {out} ({out.stat().st_size / 1e6:.0f} MB). Its probabilities are within {difference:.1e} of torch's.")
