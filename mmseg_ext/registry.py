"""Every part of the plugin. They join mmseg's own registries, but for the one below."""

from typing import Any

from mmengine.registry import Registry
from mmseg.registry import TRANSFORMS as MMSEG_TRANSFORMS

from . import datasets, engine, models  # noqa: F401
from .datasets.transforms.loading import LoadImage
from .evaluation import metrics  # noqa: F401

TRANSFORMS = Registry("transform", parent=MMSEG_TRANSFORMS, scope="mmseg_ext")


@TRANSFORMS.register_module(["LoadImageFromFile", "LoadImageFromNDArray", "InferencerLoader"])
class LoadImageOrArray(LoadImage):
    """`LoadImage` for test pipelines, as `dict(type="LoadImageFromFile", _scope_="mmseg_ext")`.

    `MMSegInferencer` insists on a step of that name, and it and `inference_model` rename the step. Under our scope,
    all three names keep our reader. It takes a path, a BGR array, or a dictionary with `img_path` or `img`.
    """

    def transform(self, results: Any) -> dict[str, Any]:
        if not isinstance(results, dict):
            results = {"img" if hasattr(results, "shape") else "img_path": results}
        if "img" not in results:
            return super().transform(results)
        return dict(results, img_shape=results["img"].shape[:2], ori_shape=results["img"].shape[:2])
