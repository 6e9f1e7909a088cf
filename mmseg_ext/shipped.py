"""The shipped models. The command line reads this table before it imports anything heavy."""

from typing import NamedTuple


class ShippedModel(NamedTuple):
    """`task` is the command that runs the model, and `scores` are fractions by name, such as "BSDS500 ODS"."""

    task: str
    config: str
    summary: str
    backbone: str
    scores: dict[str, float]


_HIERA_T, _HIERA_L = "facebook/sam2.1-hiera-tiny", "facebook/sam2.1-hiera-large"
ZOO = {
    "edges": ShippedModel("edges", "sauge/sauge_hierat_bsds.py", "Edges, fast", _HIERA_T, {"BSDS500 ODS": 0.856}),
    "edges-large": ShippedModel(
        "edges", "sauge/sauge_hieral_bsds.py", "Edges, the most accurate", _HIERA_L, {"BSDS500 ODS": 0.870}
    ),
    "salient-rgb": ShippedModel(
        "mask", "bed_sam2/rgb_hierat_duts.py", "The main object", _HIERA_T, {"DUTS-TE Sm": 0.914}
    ),
}
DEFAULTS = {"edges": "edges", "mask": "salient-rgb"}
