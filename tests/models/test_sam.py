import numpy as np
import pytest
import torch
import torch.nn.functional as F
from PIL import Image
from segment_anything.build_sam import _build_sam

from mmseg_ext.errors import InputError
from mmseg_ext.models import ImagePreprocessor, PromptedSAM, SAMViT
from mmseg_ext.models.backbones.sam_masks import count_mask_edges
from mmseg_ext.models.sam_geometry import fitted_size, restore, to_canvas

SMALL = dict(width=32, depth=2, heads=2, global_blocks=(1,))


@pytest.fixture(scope="module")
def meta_sam(tmp_path_factory):
    """Meta's own SAM, small and random, and a file in Meta's format."""
    torch.manual_seed(1)
    sam = _build_sam(32, 2, 2, [1])
    for name, parameter in sam.image_encoder.named_parameters():
        if "pos" in name:
            torch.nn.init.normal_(parameter, std=0.3)
    path = tmp_path_factory.mktemp("sam") / "sam.pth"
    torch.save(sam.state_dict(), path)
    return sam.requires_grad_(False), str(path)


def normalised(rgb):
    return ImagePreprocessor()({"inputs": [torch.from_numpy(rgb[..., ::-1].copy()).permute(2, 0, 1)]})["inputs"]


def test_features_equal_metas_code(meta_sam):
    sam, path = meta_sam
    images = torch.randn(1, 3, 48, 64)
    features = PromptedSAM(SMALL, path, grid=2).eval()(images)

    embedding = sam.image_encoder(to_canvas(images, 1024))
    torch.testing.assert_close(features.embedding, embedding, atol=1e-4, rtol=0)
    points = torch.tensor([[256.0, 192], [768, 192], [256, 576], [768, 576]])[:, None]
    upscaled = []
    sam.mask_decoder.output_upscaling.register_forward_hook(lambda *call: upscaled.append(call[2]))
    prompts = sam.prompt_encoder((points, torch.ones(4, 1)), None, None)
    sam.mask_decoder(embedding, sam.prompt_encoder.get_dense_pe(), *prompts, multimask_output=True)
    torch.testing.assert_close(torch.cat(list(features.mask_embeddings)), upscaled[0], atol=1e-4, rtol=0)


def test_vit_takes_any_shape_and_trains_only_lora(meta_sam):
    backbone = SAMViT(SMALL, meta_sam[1], out_indices=(0, 1), tuning="lora")
    outputs = backbone(torch.randn(2, 3, 70, 250))
    assert [tuple(x.shape) for x in outputs] == [(2, 32, 5, 16)] * 2
    outputs[-1].sum().backward()
    assert all("lora_" in name and p.grad is not None for name, p in backbone.named_parameters())


def test_weights_of_another_size_are_refused(meta_sam):
    with pytest.raises(InputError, match="another model or size"):
        PromptedSAM("base", meta_sam[1])


# When it shrinks, Pillow orders its two rounded passes differently from version to version.
@pytest.mark.parametrize(("size", "tolerance"), [((37, 53), 1e-4), ((321, 481), 1e-4), ((700, 300), 1.1 / 57)])
def test_canvas_is_pillows_resize(size, tolerance):
    rgb = np.random.default_rng(0).integers(0, 256, (*size, 3), np.uint8)
    height, width = fitted_size(size, 512)
    expected = normalised(np.array(Image.fromarray(rgb).resize((width, height), Image.BILINEAR)))
    canvas = to_canvas(normalised(rgb), 512)
    assert ((canvas[..., :height, :width] - expected).abs() < tolerance).float().mean() > 0.995
    assert not canvas[..., height:, :].any() and not canvas[..., width:].any()


@pytest.mark.parametrize("size", [(1, 1), (37, 53), (300, 2), (200, 130)])
def test_restore_is_sams_two_resizes(size):
    maps = torch.randn(2, 3, 16, 16)
    height, width = fitted_size(size, 64)
    expected = F.interpolate(F.interpolate(maps, 64, mode="bilinear")[..., :height, :width], size, mode="bilinear")
    torch.testing.assert_close(restore(maps, size), expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize("iou", [0.5, 0.99], ids=["unsure", "unstable"])
def test_no_kept_mask_counts_nothing(iou):
    count = count_mask_edges(torch.rand(6, 16, 16) - 0.5, torch.full((6,), iou), (20, 30))
    assert count.shape == (20, 30) and not count.any()


def test_cache_gives_the_same_features_without_the_encoder(meta_sam, monkeypatch):
    def run(backbone, images):
        shallow, embedding, masks, count = backbone.train()(images)
        return shallow, embedding, torch.cat(list(masks)), count

    images = torch.randn(2, 3, 40, 60)
    cold = run(PromptedSAM(SMALL, meta_sam[1], canvas=64, grid=2, cache_gb=1), images)
    other_weights = PromptedSAM(SMALL, "random", canvas=64, grid=2, cache_gb=1)
    assert not torch.equal(run(other_weights, images)[1], cold[1])

    later_run = PromptedSAM(SMALL, meta_sam[1], canvas=64, grid=2, cache_gb=1)
    monkeypatch.setattr(later_run, "_encode", None)
    torch.testing.assert_close(run(later_run, images), cold)
    images[0, 0, 0, 0] += 1
    with pytest.raises(TypeError, match="not callable"):
        run(later_run, images)
