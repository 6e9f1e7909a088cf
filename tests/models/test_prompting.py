"""Choosing objects, with a stand-in for SAM 2 that knows a drawn scene, and the real one against `transformers`."""

import numpy as np
import pytest
import torch

from mmseg_ext.errors import InputError
from mmseg_ext.models.prompting.prompt import Prompt, check_prompt
from mmseg_ext.models.prompting.sam2 import BOTTOM_RIGHT, POSITIVE, SAM2, TINY, TOP_LEFT
from mmseg_ext.models.prompting.scene import Scene
from mmseg_ext.ops.channels import RGB_MEAN, RGB_STD
from mmseg_ext.ops.regions import iou, keep_largest
from mmseg_ext.ops.resampling import resize_bilinear
from tests.support import scene

# Each pixel's red is its part, and its green is its object.
PICTURE = np.zeros((300, 400, 3), np.uint8)
PICTURE[40:140, 30:110, :2] = 1, 1  # A shirt
PICTURE[140:260, 30:110, :2] = 2, 1  # Trousers
PICTURE[180:260, 110:220, :2] = 3, 2  # A dog that touches them
PICTURE[30:130, 180:270, :2] = 4, 3  # A ball by itself
PICTURE[200:220, 330:360, :2] = 5, 4  # A far figure that is not salient, in two parts
PICTURE[220:250, 330:360, :2] = 6, 4
PERSON, DOG, BALL, FIGURE = (PICTURE[..., 1] == number for number in (1, 2, 3, 4))
ON_SHIRT, ON_DOG, ON_BALL, ON_FIGURE = (70, 90), (170, 220), (220, 80), (345, 210)


class KnowingSAM:
    """As SAM 2 does, it rates the part above the whole. Of what is small it finds parts only."""

    embedded = 0

    def embed(self, rgb):
        self.embedded += 1
        return rgb[np.ix_(*(np.int32((np.arange(128) + 0.5) * side / 128) for side in rgb.shape[:2]))]

    def decode(self, embedding, points, labels, multimask=True):
        x, y = np.int32(128 * (np.mean(points[:2], 0) if labels[0] == TOP_LEFT else points[0]))
        part, whole = (embedding[..., channel] == embedding[y, x, channel] for channel in (0, 1))
        masks = [part if whole.mean() < 0.03 else whole, part, part] if multimask else [whole]
        return np.float32(masks) * 20 - 10, np.array([0.5, 0.9, 0.9])[: len(masks)]


def make_scene(sam=None):
    return Scene(sam or KnowingSAM(), PICTURE, np.float32(PERSON | DOG | BALL), lambda rgb: np.float32(rgb[..., 1] > 0))


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        (Prompt((ON_SHIRT,)), PERSON),
        (Prompt((ON_DOG,)), DOG),
        (Prompt((ON_FIGURE,)), FIGURE),
        (Prompt((ON_BALL, ON_FIGURE)), BALL | FIGURE),
        (Prompt(not_points=(ON_BALL,)), PERSON | DOG),
        (Prompt(not_points=(ON_DOG,)), PERSON | BALL),
        (Prompt((ON_SHIRT,), ((70, 200),)), PICTURE[..., 0] == 1),
        (Prompt((ON_BALL,), ((5, 5),)), BALL),
        (Prompt(box=(110, 180, 220, 260)), DOG),
        (Prompt(box=(325, 195, 365, 255)), FIGURE),
        (Prompt((ON_BALL,), box=(25, 35, 112, 265)), PERSON | BALL),
    ],
)
def test_a_prompt_gives_whole_objects(prompt, expected):
    chosen = make_scene().choose(prompt)
    assert chosen.dtype == np.float32 and 0 <= chosen.min() <= chosen.max() <= 1
    assert iou(chosen > 0.5, expected) > 0.93


def test_earlier_clicks_are_not_embedded_again():
    chooser = make_scene(sam := KnowingSAM())
    chooser.choose(Prompt((ON_FIGURE,)))
    before = sam.embedded
    chooser.choose(Prompt((ON_FIGURE, ON_SHIRT)))
    assert sam.embedded == before > 1


def test_the_largest_region_keeps_its_soft_rim():
    probabilities = np.float32(PERSON | BALL)
    probabilities[39, 30:110] = probabilities[29, 180:270] = 0.3
    kept = keep_largest(probabilities)
    assert np.array_equal(kept > 0.5, PERSON) and kept[39, 50] > 0 and not kept[:, 150:].any()
    assert not keep_largest(probabilities * 0.4).any()


def test_prompts_are_tidied():
    assert check_prompt((3.7, 4), np.array([[0, 0]]), (90, 50, -5, 10), (64, 48)) == (
        ((3, 4),),
        ((0, 0),),
        (0, 10, 64, 48),
    )


@pytest.mark.parametrize(
    ("points", "not_points", "box", "message"),
    [
        ([(64, 0)], (), None, "64,0 lies outside .* 64 wide and 48 high"),
        ((), [(0, -1)], None, "outside"),
        ([(1, 2, 3)], (), None, "pairs"),
        ([(np.nan, 2)], (), None, "pairs"),
        ("1,2", (), None, "pairs"),
        ([(1, 2)] * 33, (), None, "too many"),
        ([(1, 2)], [(1, 2)], None, "both"),
        ((), (), (0.1, 0.1, 0.9, 0.9), "empty"),
        ((), (), (70, 0, 90, 20), "outside"),
        ((), (), (), "four numbers"),
    ],
)
def test_bad_prompts_are_refused(points, not_points, box, message):
    with pytest.raises(InputError, match=message):
        check_prompt(points, not_points, box, (64, 48))


@pytest.mark.hub
def test_sam2_agrees_with_transformers():
    from transformers import Sam2Config, Sam2Model

    from mmseg_ext.io.weights import find_weights, read_tensors

    config = Sam2Config(
        vision_config=dict(backbone_feature_sizes=[[64, 64], [32, 32], [16, 16]]),
        prompt_encoder_config=dict(image_size=256),
    )
    with torch.device("meta"):
        theirs = Sam2Model(config).eval()
    assert not theirs.load_state_dict(read_tensors(find_weights(TINY)), strict=False, assign=True).missing_keys
    rgb, ours = resize_bilinear(scene(0)[0], (256, 256)), SAM2(side=256)
    image = torch.tensor((rgb - RGB_MEAN) / RGB_STD).float().permute(2, 0, 1)[None]
    embedding, features = ours.embed(rgb), theirs.get_image_embeddings(image)
    for places, labels, prompt in [
        ([(100, 140)], [POSITIVE], dict(input_points=torch.tensor([[[[100.0, 140]]]]))),
        ([(60, 70), (200, 210)], [TOP_LEFT, BOTTOM_RIGHT], dict(input_boxes=torch.tensor([[[60.0, 70, 200, 210]]]))),
    ]:
        with torch.no_grad():
            expected = theirs(image_embeddings=features, **prompt)
        logits, qualities = ours.decode(embedding, (np.array(places) + 0.5) / 256, labels)
        np.testing.assert_allclose(logits, expected.pred_masks[0, 0], atol=5e-3)
        np.testing.assert_allclose(qualities, expected.iou_scores[0, 0], atol=1e-3)
