"""Reading a whole dataset ahead of a run."""

from typing import Any

import numpy as np
from mmengine.dataset import RepeatDataset
from mmengine.registry import init_default_scope
from mmseg.registry import DATASETS
from tqdm import tqdm

from ..errors import InputError
from ..io.pairing import name_some


def check_dataset(name: str, settings: dict, samples: int, quick: bool) -> tuple[int, list[dict[str, Any]]]:
    """The dataset's length and some packed samples. Unless `quick`, every sample goes through the pipeline."""
    init_default_scope("mmseg")
    np.random.seed(0)
    dataset = DATASETS.build(settings)
    dataset = dataset.dataset if isinstance(dataset, RepeatDataset) else dataset
    if len(dataset) == 0:
        raise InputError(f"The {name} dataset is empty: check its data_root and indices.")
    to_show = sorted(set(np.linspace(0, len(dataset) - 1, samples, dtype=int).tolist()))
    shown, faults = [], []
    for index in tqdm(to_show if quick else range(len(dataset)), desc=name, unit="image", disable=None):
        try:
            sample = dataset[index]
        except InputError as error:
            faults.append(error)
        else:
            shown += [sample] if index in to_show else []
    if faults:
        raise InputError(f"{len(faults)} {name} sample(s) cannot be read: {name_some(faults)}")
    return len(dataset), shown
