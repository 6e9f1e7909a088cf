"""The shipped models, and finding any model's config and weights."""

from dataclasses import dataclass, field
from pathlib import Path

from mmengine.config import Config

from ..errors import InputError
from ..io.checkpoints import SHIPPED_PREFIX
from ..io.files import StrPath

_PACKAGE = Path(__file__).parents[1]
# A wheel holds the configs inside the package, and a checkout beside it.
CONFIGS = (_PACKAGE if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent) / "configs"


@dataclass(frozen=True)
class ShippedModel:
    """`task` is the command that runs the model, and `scores` are fractions by name, such as "BSDS500 ODS"."""

    task: str
    config: str
    summary: str
    scores: dict[str, float] = field(default_factory=dict)


ZOO = {
    "edges": ShippedModel("edges", "sauge/sauge_hierat_bsds.py", "Edges, fast", {"BSDS500 ODS": 0.856}),
    "edges-large": ShippedModel(
        "edges", "sauge/sauge_hieral_bsds.py", "Edges, the most accurate", {"BSDS500 ODS": 0.870}
    ),
    "salient-rgb": ShippedModel("mask", "bed_sam2/rgb_hierat_duts.py", "The main object", {"DUTS-TE Sm": 0.914}),
}
DEFAULTS = {"edges": "edges", "mask": "salient-rgb"}


def read_config(model: StrPath) -> Config:
    """The config of a shipped model's name, or of a file: the user's own, or else one that the package holds."""
    if str(model) in ZOO:
        return Config.fromfile(CONFIGS / ZOO[str(model)].config)
    places = (Path(model).expanduser(), CONFIGS / model, CONFIGS.parent / model)
    path = next((place for place in places if place.is_file()), None)
    if path is None or path.suffix not in (".py", ".json", ".yaml", ".yml"):
        raise InputError(f"{model} is neither a config file nor a shipped model: choose one of {', '.join(ZOO)}.")
    config = Config.fromfile(path)
    if "decode_head" not in config.get("model", {}):
        raise InputError(f"{model} describes no segmentor: name the config that the checkpoint was trained with.")
    return config


def find_checkpoint(model: StrPath, weights: StrPath | None) -> StrPath:
    if weights is None and str(model) not in ZOO:
        raise InputError(f"The config {model} needs its trained weights: give a checkpoint too.")
    return weights or f"{SHIPPED_PREFIX}{model}"


def task_of(config: Config) -> str:
    """The command that runs a config's model."""
    return "edges" if config.model.decode_head.type == "GranularityHead" else "mask"
