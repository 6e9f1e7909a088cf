"""Time every feature beside its baseline, and print Markdown tables. Needs BSDS500 and DUTS under $MMSEG_EXT_DATA."""

import argparse
from collections.abc import Callable, Iterable
from pathlib import Path

import torch

from benchmarks import alternatives, commands, imports, interfaces, models, pipeline, scores


def print_table(title: str, rows: Iterable[dict]) -> None:
    print(f"\n## {title}\n")
    for index, row in enumerate(rows):
        if "baseline_s" in row:
            row["speed-up"] = row["baseline_s"] / row["ours_s"]
        if index == 0:
            print("|", " | ".join(row), "|\n" + "|---" * len(row) + "|")
        cells = (f"{float(f'{value:.3g}'):g}" if isinstance(value, float) else str(value) for value in row.values())
        print("|", " | ".join(cells), "|", flush=True)


def main() -> None:
    parts: dict[str, Callable[[], Iterable[dict]]] = {
        "models": lambda: models.rows(args.device, args.only),
        "interfaces": lambda: interfaces.rows(args.device, args.only),
        "alternatives": lambda: alternatives.rows(args.only),
        "commands": lambda: commands.rows(args.device, args.only),
        "masks": scores.mask_rows,
        "edges": lambda: scores.edge_rows(args.edge_maps),
        "pipeline": lambda: pipeline.measure(args.depth_set, "sensor") if args.depth_set else pipeline.measure(),
        "imports": imports.measure,
    }
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(parts)} (default: all)")
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cuda" if torch.cuda.is_available() else "cpu")
    parser.add_argument("--only", default="", metavar="TEXT", help="keep the models whose title holds this")
    parser.add_argument("--edge-maps", type=Path, metavar="DIR", help="a detector's maps of the BSDS500 test set")
    parser.add_argument("--depth-set", metavar="SET", help="a set with sensor depth, in place of DUTS-TR and monocular")
    args = parser.parse_args()
    if unknown := set(args.parts) - set(parts):
        parser.error(f"there is no part {unknown.pop()}")
    for name in args.parts or parts:
        print_table(name, parts[name]())


if __name__ == "__main__":
    main()
