"""Samples a second that one core delivers from the mask training pipeline, with each kind of fourth channel.

python benchmarks/pipeline.py RGBD-sample --source sensor
"""

import argparse
import time
from pathlib import Path

import cv2
import torch
from mmengine import Config
from mmengine.registry import DefaultScope
from mmseg.registry import DATASETS

from mmseg_ext.datasets.monocular import DEFAULT_MODEL

CONFIG = Path(__file__).resolve().parents[1] / "configs/_base_/datasets/masks.py"


def measure(
    name: str = "DUTS-TR", source: str = "monocular", model: str = DEFAULT_MODEL, samples: int = 200
) -> list[dict]:
    """One row a kind, on the first `samples` images of a set. Estimating monocular depth is not timed."""
    threads = torch.get_num_threads(), cv2.getNumThreads()
    rows = []
    for kind in (None, "raw", "cumulative", "released"):
        pipeline = Config.fromfile(CONFIG).train_pipeline
        pipeline[3].update(source=kind and source, kind=kind, model=model)
        with DefaultScope.overwrite_default_scope("mmseg"):
            available = len(DATASETS.build(dict(type="MaskDataset", sets=name)))
            dataset = DATASETS.build(
                dict(type="MaskDataset", sets=name, pipeline=pipeline, indices=min(samples, available))
            )
        torch.set_num_threads(1)
        cv2.setNumThreads(1)
        start = time.process_time()
        for index in range(samples):
            sample = dataset[index % len(dataset)]
        seconds = time.process_time() - start
        torch.set_num_threads(threads[0])
        cv2.setNumThreads(threads[1])
        channel = sample["data_samples"].get("depth_channel", "none")
        rows.append(
            dict(set=name, size=pipeline[2].size, channel=channel, samples_per_second=round(samples / seconds, 1))
        )
    return rows


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("name", nargs="?", default="DUTS-TR", help="a set or a folder")
    parser.add_argument("--source", choices=("monocular", "sensor"), default="monocular")
    parser.add_argument("--model", default=DEFAULT_MODEL, help="the monocular depth model")
    parser.add_argument("--samples", type=int, default=200)
    for row in measure(**vars(parser.parse_args())):
        print(row)
