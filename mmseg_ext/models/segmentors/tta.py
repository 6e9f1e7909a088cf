import torch
from mmengine.model import BaseTTAModel
from mmengine.structures import PixelData
from mmseg.registry import MODELS
from mmseg.utils import SampleList


@MODELS.register_module()
class ProbabilityTTAModel(BaseTTAModel):
    """Averages the probabilities of all views, for any segmentor.

    mmseg's `SegTTAModel` applies the sigmoid a second time, and keeps only the thresholded average.
    """

    def merge_preds(self, data_samples_list: list[SampleList]) -> SampleList:
        merged = []
        for views in data_samples_list:
            sample, maps = views[0], [view.seg_logits.data for view in views]
            if len(maps[0]) == 1:
                mean = torch.stack(maps).mean(0)
                classes = (mean > self.module.decode_head.threshold).to(sample.pred_sem_seg.data)
            else:
                # With several channels, seg_logits must stay logits.
                mean = torch.stack(maps).softmax(1).mean(0).clamp_min(1e-12).log()
                classes = mean.argmax(0, keepdim=True)
            sample.seg_logits, sample.pred_sem_seg = PixelData(data=mean), PixelData(data=classes)
            if "pred_sides" in sample:
                sample.pred_sides = PixelData(data=sum(view.pred_sides.data for view in views) / len(views))
            merged.append(sample)
        return merged
