"""The segmentor for BED-SAM2."""

from typing import Any

from mmseg.registry import MODELS
from mmseg.utils import OptSampleList, SampleList
from torch import Tensor

from ...errors import InputError
from .. import text
from .base import FusingSegmentor


@MODELS.register_module()
class MaskSegmentor(FusingSegmentor):
    """Remembers the kind of fourth channel that it was trained on, and refuses to predict on another."""

    depth_channel: Tensor

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.register_buffer("depth_channel", text.to_tensor(""))

    def loss(self, inputs: Tensor, data_samples: SampleList) -> dict[str, Tensor]:
        self.depth_channel.copy_(text.to_tensor(data_samples[0].get("depth_channel", "")))
        return super().loss(inputs, data_samples)

    def predict(self, inputs: Tensor, data_samples: OptSampleList = None) -> SampleList:
        trained = text.from_tensor(self.depth_channel)
        for sample in data_samples or ():
            if trained and trained != (given := sample.get("depth_channel", "none")):
                raise InputError(
                    f"The model was trained on the fourth channel '{trained}', but the pipeline gives '{given}'. "
                    "Set the source and kind of AddDepthChannel to match."
                )
        return super().predict(inputs, data_samples)

    def inference(self, inputs: Tensor, batch_img_metas: list[dict]) -> Tensor:
        """As mmseg's, without its warning for each batch of photos that had different sizes."""
        infer = self.slide_inference if self.test_cfg.mode == "slide" else self.whole_inference
        return infer(inputs, batch_img_metas)
