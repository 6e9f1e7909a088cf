"""`EdgeDetector` and `GranularityHead` among mmseg's own parts."""

import pytest
import torch
import torch.nn.functional as F
from mmengine import Config
from mmengine.registry import init_default_scope
from mmengine.structures import PixelData
from mmseg.registry import MODELS
from mmseg.structures import SegDataSample

from mmseg_ext.models.segmentors.distilled import SelfDistilledEdgeDetector
from tests.support import REPOSITORY, TINY_PYRAMID, tiny

MIXED = [(32, 48), (48, 32)]
SIGMOID_CE = dict(type="CrossEntropyLoss", use_sigmoid=True)


def build(name="sauge_hiera", head=(), **changes):
    init_default_scope("mmseg")
    torch.manual_seed(0)
    cfg = tiny(Config.fromfile(REPOSITORY / f"configs/_base_/models/{name}.py").model)
    return MODELS.build({**cfg, "decode_head": {**cfg.decode_head, **dict(head)}, **changes})


def sample(size, rows=(8, 8, 8)):
    """Its coarse, medium and fine labels are lines every so many rows."""
    sides = torch.stack([(torch.arange(size[0]) % step == 0)[:, None].expand(size) for step in rows])
    consensus = torch.stack([sides[1].float(), torch.zeros(size)])
    return SegDataSample(gt_sides=PixelData(data=sides), gt_consensus=PixelData(data=consensus))


def losses_of(model, sizes=MIXED, **options):
    return model([torch.randn(3, *size) for size in sizes], [sample(size, **options) for size in sizes], mode="loss")


@pytest.mark.parametrize(
    "auxiliary",
    [
        dict(type="FCNHead", in_channels=4, in_index=1, channels=4, num_classes=2),
        dict(type="GranularityHead", channels=4, loss_decode=dict(type="BalancedBCELoss")),
    ],
)
def test_auxiliary_head_trains(auxiliary):
    model = build(auxiliary_head=auxiliary)
    sum(loss for name, loss in losses_of(model).items() if name.startswith("aux.loss")).backward()
    assert model.auxiliary_head.conv_seg.weight.grad.any() and model.neck.sides.weight.grad.any()


@pytest.mark.parametrize(
    ("neck", "head"),
    [
        (dict(type="FPN", in_channels=TINY_PYRAMID, out_channels=4, num_outs=4), {}),
        (None, dict(in_index=(3, 1, 0), in_channels="backbone")),
    ],
)
def test_stock_neck_or_none_trains_and_predicts(neck, head):
    model = build(neck=neck, head=head)
    sum(losses_of(model).values()).backward()
    assert any(p.grad is not None and p.grad.any() for p in model.backbone.parameters())
    (result,) = model.eval()(torch.randn(1, 3, 37, 53), mode="predict")
    assert result.pred_sides.data.shape == (3, 37, 53) and result.seg_logits.data.shape == (1, 37, 53)


@pytest.mark.parametrize(
    "loss",
    [
        dict(type="DiceLoss"),
        dict(type="DiceLoss", use_sigmoid=False),
        dict(type="CrossEntropyLoss"),
        SIGMOID_CE,
        dict(type="StructureLoss"),
        [SIGMOID_CE, dict(type="DiceLoss"), dict(type="BalancedBCELoss")],
    ],
)
def test_stock_losses_raise_edges_and_lower_the_rest(loss):
    head = build(head=dict(loss_decode=loss, loss_side=[loss] * 3, loss_differ=None)).decode_head
    logits, samples = [torch.zeros(4, *size, requires_grad=True) for size in MIXED], [sample(size) for size in MIXED]
    losses = head.loss_by_feat(logits, samples)
    assert len(losses) == 1 + (len(loss) if isinstance(loss, list) else 1)
    sum(losses.values()).backward()
    for maps, one in zip(logits, samples, strict=True):
        assert torch.equal(maps.grad < 0, one.gt_sides.data[:1].expand(4, -1, -1))


@pytest.mark.parametrize("loss", [SIGMOID_CE, dict(type="CrossEntropyLoss")])
def test_a_loss_gets_maps_with_height_and_width(loss):
    head, logits, samples = (
        build(head=dict(loss_decode=loss)).decode_head,
        torch.randn(2, 4, 32, 48),
        [sample(MIXED[0])],
    )
    shapes = []
    head.loss_decode.register_forward_pre_hook(lambda _, args: shapes.extend([args[0].shape[2:], args[1].shape]))
    expected = F.binary_cross_entropy_with_logits(logits[:, 3], samples[0].gt_sides.data[:2].float())
    torch.testing.assert_close(head.loss_by_feat(logits, samples * 2)["loss_ce"], expected)
    assert shapes == [(32, 48), (2, 32, 48)]


def test_padding_of_mixed_sizes_does_not_reach_sauges_losses():
    head, logits = build().decode_head, [torch.randn(4, *size) for size in MIXED]
    samples = [sample(size, (16, 8, 4)) for size in MIXED]
    sides = torch.cat([one.gt_sides.data.flatten(1) for one in samples], 1)[:, None]
    in_a_row = head.compute_losses(torch.cat([x.flatten(1) for x in logits], 1)[:, None], sides, sides[1].float(), None)
    torch.testing.assert_close(head.loss_by_feat(logits, samples), in_a_row, rtol=1e-3, atol=0)


@pytest.mark.slow
def test_steps_have_no_graph_breaks():
    model, images, samples = build("sauge_hiera_refined"), torch.randn(2, 3, 32, 48), [sample(MIXED[0])] * 2
    losses = torch.compile(model.loss, fullgraph=True, backend="eager")(images, samples)
    assert losses.keys() == {"decode.loss_guide", "decode.loss_side", "decode.loss_differ"}
    compiled = torch.compile(model.eval().probabilities, fullgraph=True, backend="eager")
    torch.testing.assert_close(compiled(images), model.probabilities(images))


def test_one_annotator_teaches_the_final_map_and_leaves_the_sides():
    def drift(kind, rows):
        """How far some steps move the side maps and the final one."""
        model, image = (
            build("sauge_hiera_refined", type=kind, head=dict(loss_differ=None)).eval(),
            torch.randn(3, 32, 48),
        )
        before, optimiser = model.probabilities(image[None]).detach(), torch.optim.Adam(model.parameters(), 1e-3)
        for _ in range(20):
            optimiser.zero_grad()
            sum(model([image], [sample((32, 48), rows)], mode="loss").values()).backward()
            optimiser.step()
        change = (model.probabilities(image[None]) - before)[0].abs()
        return change[:3].mean(), change[3].mean()

    plain_sides, plain_final = drift("EdgeDetector", (8, 8, 8))
    sides, final = drift(SelfDistilledEdgeDetector, (8, 8, 8))
    assert sides < plain_sides / 3 and final > plain_final / 3
    assert drift(SelfDistilledEdgeDetector, (16, 8, 4))[0] > 3 * sides
