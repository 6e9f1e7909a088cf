"""Small models, generated datasets and the stock tools in this process."""

import copy
import runpy
import sys
from pathlib import Path
from unittest import mock

import cv2
import numpy as np
from mmengine.config import Config, ConfigDict
from mmengine.logging import MessageHub
from mmengine.runner import Runner
from scipy.io import savemat

from mmseg_ext.engine.visualizer import SoftMapVisualizer
from tests.hub_models import hub_folder

REPOSITORY = Path(__file__).resolve().parents[1]
SAUGE = "sauge/sauge_vitb_bsds.py"
BED_SAM2 = "bed_sam2/bed_sam2_hieral_rgbd_sample.py"

TINY_SAM = dict(width=32, depth=4, heads=2, global_blocks=(1, 3))
TINY_HIERA = dict(width=8, heads=1, depths=(1, 1, 2, 1), global_blocks=(3,), windows=(8, 4, 4, 2))
TINY_PYRAMID = [8, 16, 32, 64]


def tiny(model_cfg):
    """A copy of any of our model configs, on a small random backbone, with layers that fit it."""
    model = ConfigDict(copy.deepcopy(model_cfg))
    backbone, neck = model.backbone, model.get("neck") or ConfigDict(type=None)
    heads = [head for head in (model.decode_head, model.get("auxiliary_head")) if head]
    if backbone.type == "PromptedSAM":
        backbone.update(size=TINY_SAM, weights="random", canvas=64, grid=2)
        neck.update(in_channels=[32, 256, 32], prompts=4)
    elif backbone.type == "SAMViT":
        backbone.update(size=TINY_SAM, weights="random", out_indices=(0, 1, 2, 3))
        neck.update(in_channels=[32] * 4)
    elif backbone.type in ("PretrainedBackbone", "ParallelBackbones"):
        for part in backbone.get("backbones", [backbone]):
            if part.type == "Hiera":
                part.update(size=TINY_HIERA, weights="random")
                neck.in_channels = TINY_PYRAMID
            else:
                part.weights = str(hub_folder("timm" if "timm" in part.weights else "dinov2"))
        if semantic := model.decode_head.get("semantic"):
            part.out_indices = [-2, -1]
            part.get("lora", {}).update(from_block=2)
            semantic.update(token_channels=[16] * 2, detail_channels=[8, 8], width=16, depth=1, up_widths=[8, 8])
    elif backbone.type == "NanoBackbone":
        backbone.weights = None
    else:
        narrow_resnet = dict(stem_channels=8, base_channels=8, init_cfg=None)
        backbone.update(dict(size=TINY_HIERA, weights="random") if backbone.type == "Hiera" else narrow_resnet)
        for reader in [neck] if neck.type else heads:
            reader.in_channels = np.take(TINY_PYRAMID, reader.get("in_index", range(4))).tolist()
    if neck.type in ("RFBNeck", "MultiLevelNeck"):
        neck.out_channels = 8
        for head in heads:
            head.in_channels = np.take([8] * 4, head.in_index).tolist()
    for head in heads:
        if head.type != "GranularityHead":
            head.channels = 8
    return model


def scene(seed, shape=(48, 64)):
    """A BGR picture of a bright disc on a noisy ground, and the disc's mask of 0 and 255."""
    random = np.random.default_rng(seed)
    centre = [int(side * random.uniform(0.35, 0.65)) for side in shape[::-1]]
    mask = cv2.circle(np.zeros(shape, np.uint8), centre, int(min(shape) * random.uniform(0.2, 0.3)), 255, -1)
    image = random.integers(0, 60, (*shape, 3)) + (mask[..., None] > 0) * random.integers(100, 190, 3)
    return image.astype(np.uint8), mask


def write(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    assert cv2.imwrite(str(path), pixels)


def write_bsds(root, count=3):
    """`count` images in each split of root/BSDS500, with two annotators."""
    home = root / "BSDS500/data"
    for part, split in enumerate(("train", "val", "test")):
        (home / "groundTruth" / split).mkdir(parents=True)
        for seed in range(part * count, (part + 1) * count):
            image, mask = scene(seed)
            outline = np.uint8(cv2.Canny(mask, 1, 2) > 0)
            annotators = np.array([[{"Boundaries": outline}, {"Boundaries": np.roll(outline, 1, 0)}]], object)
            write(home / "images" / split / f"{seed}.jpg", image)
            savemat(home / "groundTruth" / split / f"{seed}.mat", {"groundTruth": annotators})


def write_masks(folder, count=3):
    """A mask set with images/, masks/ and depth/."""
    for seed in range(count):
        image, mask = scene(seed)
        write(folder / "images" / f"{seed}.jpg", image)
        write(folder / "masks" / f"{seed}.png", mask)
        write(folder / "depth" / f"{seed}.png", mask // 2 + np.arange(20, 84, dtype=np.uint8))


def tiny_config(name, folder, steps=2, **options):
    """Write configs/`name` into `folder`, with a tiny model, `steps` iterations or epochs and dotted options."""
    with mock.patch.dict("os.environ", BED_SIZE="64"):
        cfg = Config.fromfile(REPOSITORY / "configs" / name)
    cfg.model, cfg.work_dir, cfg.randomness = tiny(cfg.model), str(folder / "work"), dict(seed=0)
    cfg.train_cfg["max_epochs" if "max_epochs" in cfg.train_cfg else "max_iters"] = steps
    cfg.train_dataloader.batch_size = 2
    cfg.default_hooks.checkpoint.interval = cfg.default_hooks.logger.interval = 1
    for loader in filter(None, map(cfg.get, ("train_dataloader", "val_dataloader", "test_dataloader"))):
        loader.update(num_workers=0, persistent_workers=False)
    cfg.merge_from_dict(options)
    folder.mkdir(parents=True, exist_ok=True)
    cfg.dump(path := folder / Path(name).name)
    return path


def run_tool(name, *arguments):
    """Run tools/`name`.py here, and return its runner. A test's scores are in `runner.scores`."""
    runners, from_cfg, test = [], Runner.from_cfg, Runner.test

    def build(cls, cfg):
        runners.append(from_cfg.__func__(cls, cfg))
        return runners[0]

    def keep_scores(runner):
        runner.scores = test(runner)
        return runner.scores

    # MMEngine would hand this run the visualiser and log values of an earlier one of the same name.
    SoftMapVisualizer._instance_dict.clear()
    MessageHub._instance_dict.clear()
    with (
        mock.patch.object(sys, "argv", [name, *map(str, arguments)]),
        mock.patch.dict("os.environ"),
        mock.patch.object(Runner, "from_cfg", classmethod(build)),
        mock.patch.object(Runner, "test", keep_scores),
        # These two take longer than a tiny model's training.
        mock.patch.object(Runner, "_log_env"),
        mock.patch("yapf.yapflib.yapf_api.FormatCode", lambda text, **_: (text, False)),
    ):
        runpy.run_path(str(REPOSITORY / "tools" / f"{name}.py"), run_name="__main__")
    return runners[0]


def last_checkpoint(config):
    return Path((config.parent / "work/last_checkpoint").read_text())


def stepped_rates(optimizer, schedulers, steps):
    """The learning rate at each step."""
    seen = []
    for _ in range(steps):
        seen.append(optimizer.param_groups[0]["lr"])
        optimizer.step()
        for scheduler in schedulers:
            scheduler.step()
    return seen
