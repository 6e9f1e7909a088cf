"""Finding any model's config and weights, from a shipped model's name, a config file or a checkpoint."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from mmengine.config import Config
from mmengine.utils import import_modules_from_strings
from mmseg.registry import MODELS

from ..engine.settings import config_from, differences, refuse, settings_of
from ..errors import InputError
from ..io.checkpoints import SHIPPED_PREFIX, read_checkpoint
from ..io.files import StrPath
from ..io.saved_config import parse_saved_config
from ..models import GranularityHead
from ..shipped import ZOO

_PACKAGE = Path(__file__).parents[1]
# A wheel holds the configs inside the package, and a checkout beside it.
CONFIGS = (_PACKAGE if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent) / "configs"
# The models that released checkpoints without settings belong to.
_FORMAT_1_MODELS = {"edges": "edges", "mask": "salient-rgb"}


class TrainedModel(NamedTuple):
    """`name` is what the user gave, for messages."""

    name: str
    config: Config
    state_dict: dict[str, Any]


def read_config(model: StrPath) -> Config:
    """The config of a shipped model's name, or of a file: the user's own, or else one that the package holds."""
    file = ZOO[str(model)].config if str(model) in ZOO else model
    places = [CONFIGS / file] if str(model) in ZOO else [Path(file).expanduser(), CONFIGS / file, CONFIGS.parent / file]
    path = next((place for place in places if place.is_file()), None)
    if path is None or path.suffix not in (".py", ".json", ".yaml", ".yml"):
        raise InputError(f"{model} is neither a config file nor a shipped model: choose one of {', '.join(ZOO)}.")
    config = Config.fromfile(path, import_custom_modules=False)
    # Our own entries change MMEngine for training runs, which a program that only predicts has not asked for.
    options = dict(config.get("custom_imports", {}))
    names = options.pop("imports", None) or []
    names = [name for name in ([names] if isinstance(names, str) else names) if not name.startswith("mmseg_ext.engine")]
    import_modules_from_strings(names, **options)
    if "type" not in config.get("model", {}):
        raise InputError(f"{model} describes no model: name the config that the checkpoint was trained with.")
    return config


def task_of(config: Mapping) -> str | None:
    """The command that runs a config's model, if it is a segmentor."""
    if not isinstance(head := config["model"].get("decode_head"), Mapping):
        return None
    kind = MODELS.get(head["type"]) if isinstance(head["type"], str) else head["type"]
    return "edges" if isinstance(kind, type) and issubclass(kind, GranularityHead) else "mask"


def is_checkpoint(name: StrPath | None) -> bool:
    return str(name).startswith(SHIPPED_PREFIX) or Path(str(name)).suffix in (".pth", ".pt", ".safetensors")


def find_model(model: StrPath | None, weights: StrPath | None) -> TrainedModel:
    """A checkpoint's own settings come first. A config file that is named too must agree with them."""
    if weights is None and is_checkpoint(model):
        model, weights = None, model
    if model is None and (shipped := str(weights).removeprefix(SHIPPED_PREFIX)) != str(weights) and shipped in ZOO:
        model, weights = shipped, None
    config = None if model is None else read_config(model)
    if weights is None:
        if config is None or str(model) not in ZOO:
            raise InputError(f"The config {model} needs its trained weights: give a checkpoint too.")
        return TrainedModel(str(model), config, read_checkpoint(f"{SHIPPED_PREFIX}{model}")["state_dict"])
    checkpoint = read_checkpoint(weights)
    meta, state = checkpoint["meta"], checkpoint["state_dict"]
    if config is not None and str(model) not in ZOO:
        refuse(differences(meta.get("settings"), config))
        return TrainedModel(str(model), config, state)
    if settings := saved_settings(meta):
        return TrainedModel(str(weights), config_from(settings, weights), state)
    if config is None:
        model = _FORMAT_1_MODELS["edges" if "decode_head.fuse_final.weight" in state else "mask"]
        config = read_config(model)
    logging.getLogger("mmseg_ext").warning(f"{weights} holds no settings, so it runs with those of `{model}`.")
    return TrainedModel(str(model), config, state)


def saved_settings(meta: Mapping) -> dict | None:
    """A checkpoint's settings. Format 1 has none, but its training checkpoints hold MMEngine's text of the config."""
    return meta.get("settings") or settings_of(parse_saved_config(str(meta.get("cfg", ""))))
