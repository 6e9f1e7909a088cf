"""The shipped models. The command line reads this table before it imports anything heavy."""

from typing import NamedTuple


class ShippedModel(NamedTuple):
    """`task` is the command that runs the model, and `scores` are fractions by name, such as "BSDS500 ODS"."""

    task: str
    config: str
    summary: str
    backbones: tuple[str, ...]
    scores: dict[str, float]


_HIERA_T, _HIERA_L, _DINOV2 = "facebook/sam2.1-hiera-tiny", "facebook/sam2.1-hiera-large", "facebook/dinov2-base"
ZOO = {
    "edges": ShippedModel(
        "edges", "sauge/sauge_hierat_bsds.py", "Edges, fast", (_HIERA_T,), {"BSDS500 ODS": 0.859, "BIPED ODS": 0.882}
    ),
    "edges-large": ShippedModel(
        "edges",
        "sauge/sauge_hieral_bsds.py",
        "Edges, the most accurate",
        (_HIERA_L,),
        {"BSDS500 ODS": 0.874, "BIPED ODS": 0.884},
    ),
    "edges-nano": ShippedModel(
        "edges", "sauge/sauge_nano_bsds.py", "Edges, with no download", (), {"BSDS500 ODS": 0.812, "BIPED ODS": 0.870}
    ),
    "salient": ShippedModel(
        "mask", "bed_sam2/dinov2_hierat_duts.py", "The main object", (_HIERA_T, _DINOV2), {"DUTS-TE Sm": 0.934}
    ),
    "salient-rgb": ShippedModel(
        "mask", "bed_sam2/rgb_hierat_duts.py", "The main object, fast", (_HIERA_T,), {"DUTS-TE Sm": 0.914}
    ),
}
DEFAULTS = {"edges": "edges", "mask": "salient"}
# In the same time, the faster mask model takes several times the steps.
FINETUNING_DEFAULTS = DEFAULTS | {"mask": "salient-rgb"}
