"""Samples a second that one core delivers from the mask training pipeline, with each kind of fourth channel."""

import time

import cv2
import torch
from mmengine import Config
from mmengine.registry import DefaultScope
from mmseg.registry import DATASETS

from mmseg_ext.apis.zoo import CONFIGS
from mmseg_ext.datasets.monocular import DEFAULT_MODEL
from mmseg_ext.engine.memory import keep_freed_memory

CONFIG = CONFIGS / "_base_/datasets/masks.py"


def measure(
    name: str = "DUTS-TR", source: str = "monocular", model: str = DEFAULT_MODEL, samples: int = 200
) -> list[dict]:
    """One row a kind, on the first `samples` images of a set. Estimating monocular depth is not timed."""
    keep_freed_memory()  # As tools/train.py does.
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
