"""The plain config that a fine-tuning run is."""

from pathlib import Path

from mmengine.config import Config

from ...io.files import atomic_path
from ..zoo import CONFIGS
from .data import Splits
from .recipes import Recipe

CHOSEN_BY = dict(mask="Dice", edges="ODS")
_METRICS = dict(
    mask=dict(type="MaskMetric", columns=["Dice", "Precision", "Recall", "boundaryF"]),
    edges=dict(type="EdgeMetric"),
)
# Only a bound for a run that goes by the clock.
_MOST_STEPS = 100_000


def make_config(task: str, recipe: Recipe, splits: Splits, val_indices: list[int], gpu: bool) -> Config:
    """Everything but the run's folder, its first weights and its length."""
    config = Config(Config.fromfile(CONFIGS / "_base_/default_runtime.py").to_dict() | recipe.entries)
    workers = 4 if gpu else 0  # On a CPU, they would take cores from the model.

    def scoring(dataset: dict, **options: object) -> dict:
        dataset = dict(dataset, pipeline=config.test_pipeline, test_mode=True, **options)
        return dict(
            batch_size=1, num_workers=workers, sampler=dict(type="DefaultSampler", shuffle=False), dataset=dataset
        )

    config.merge_from_dict(
        dict(
            train_dataloader=dict(
                batch_size=recipe.batch_size,
                num_workers=workers,
                sampler=dict(type="InfiniteSampler", shuffle=True),
                dataset=dict(splits.train.config, pipeline=config.train_pipeline),
            ),
            val_dataloader=scoring(splits.val.config, indices=val_indices),
            test_dataloader=scoring((splits.test or splits.val).config),
            val_evaluator=_METRICS[task],
            test_evaluator=_METRICS[task],
            val_cfg=dict(type="ValLoop"),
            test_cfg=dict(type="TestLoop"),
            param_scheduler=[dict(type="WarmupCosineLR", warmup=0.05, by_epoch=False)],
            randomness=dict(seed=0),
            default_hooks=dict(
                logger=dict(interval=200 if gpu else 25),
                checkpoint=dict(max_keep_ckpts=1, save_best=CHOSEN_BY[task], rule="greater"),
            ),
        )
    )
    # In a file that inherits nothing, these would be copies that no loader reads.
    return Config({key: value for key, value in config.to_dict().items() if key != "train_pipeline"})


def set_length(config: Config, *, steps: int | None = None, minutes: float | None = None) -> None:
    """Give the run a number of steps, or else a time."""
    hooks = [hook for hook in config.get("custom_hooks", []) if hook["type"] != "TimeLimitHook"]
    config.custom_hooks = hooks if steps else [dict(type="TimeLimitHook", minutes=minutes), *hooks]
    steps = steps or _MOST_STEPS
    config.train_cfg = dict(type="IterBasedTrainLoop", max_iters=steps, val_interval=-(-steps // 3))
    config.default_hooks.checkpoint.interval = min(-(-steps // 10), 500)


def save_config(config: Config, path: Path) -> None:
    with atomic_path(path) as partial:
        config.dump(partial)
