"""`mmseg-ext publish`."""

import argparse
from pathlib import Path

from ..errors import InputError


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser(
        "publish",
        help="shrink a training checkpoint to a file to share",
        description="Keep a checkpoint's weights, in half precision, its settings and its class names.",
    )
    parser.add_argument("checkpoint", metavar="CHECKPOINT", type=Path)
    parser.add_argument("out", metavar="OUT.safetensors", type=Path)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from ..apis.zoo import saved_settings
    from ..io.checkpoints import publish_checkpoint, read_checkpoint

    if args.out.exists() and args.checkpoint.exists() and args.out.samefile(args.checkpoint):
        raise InputError(f"{args.out} is the checkpoint itself: name another file to write.")
    publish_checkpoint(args.checkpoint, args.out, saved_settings(read_checkpoint(args.checkpoint)["meta"]))
    print(f"Wrote {args.out} ({args.out.stat().st_size / 1e6:.1f} MB).")
