import pytest
import torch
from safetensors.torch import save_file
from transformers import Sam2Model

from mmseg_ext.errors import InputError
from mmseg_ext.io.weights import rename_keys
from mmseg_ext.models import Hiera
from mmseg_ext.models.backbones.hiera import SIZES, HieraTrunk

SMALL = dict(width=8, heads=1, depths=(1, 1, 2, 1), global_blocks=(3,))


@pytest.mark.hub
@pytest.mark.parametrize("size", ["tiny", pytest.param("large", marks=pytest.mark.slow)])
@torch.no_grad()
def test_outputs_equal_transformers_on_real_weights(size):
    name = f"facebook/sam2.1-hiera-{size}"
    images = torch.randn(1, 3, 160, 352)
    expected = Sam2Model.from_pretrained(name).vision_encoder.backbone(images).intermediate_hidden_states
    backbone = Hiera(size, name).eval()
    backbone.init_weights()
    for ours, theirs in zip(backbone(images), expected, strict=True):
        torch.testing.assert_close(ours.permute(0, 2, 3, 1), theirs, atol=1e-4 * theirs.abs().max(), rtol=0)


@pytest.mark.parametrize(("size", "millions"), [("tiny", 26.8), ("small", 33.9), ("base-plus", 68.7), ("large", 212.1)])
def test_sizes(size, millions):
    with torch.device("meta"):
        trunk = HieraTrunk(**SIZES[size])
    assert sum(p.numel() for p in trunk.parameters()) / 1e6 == pytest.approx(millions, abs=0.06)


def test_metas_file_and_a_folder_load_alike(tmp_path):
    torch.manual_seed(1)
    weights = HieraTrunk(**SMALL).state_dict()
    save_file(rename_keys(weights, [("^", "vision_encoder.backbone.")]), tmp_path / "model.safetensors")
    metas = [("projection", "proj"), ("layer_norm", "norm"), ("proj_in", "layers.0"), ("proj_out", "layers.1")]
    torch.save({"model": rename_keys(weights, [*metas, ("^", "image_encoder.trunk.")])}, tmp_path / "sam2.pt")
    from_file, from_folder = Hiera(SMALL, str(tmp_path / "sam2.pt")), Hiera(SMALL, str(tmp_path))
    assert torch.equal(from_file.trunk.blocks[1].mlp.proj_out.weight, weights["blocks.1.mlp.proj_out.weight"])
    assert from_file.fingerprint == from_folder.fingerprint != Hiera(SMALL, "random").fingerprint


@pytest.mark.parametrize("gain", [1, 3])
def test_fourth_channel_gets_the_mean_filter(gain):
    weight = Hiera(SMALL, "random", in_channels=4, extra_channel_gain=gain).trunk.patch_embed.projection.weight
    assert torch.equal(weight[:, :3], Hiera(SMALL, "random").trunk.patch_embed.projection.weight)
    torch.testing.assert_close(weight[:, 3], gain * weight[:, :3].mean(1))
    assert not weight.requires_grad


@pytest.mark.parametrize(("tuning", "trained"), [("lora", "lora_"), ("adapter", "adapters."), ("frozen", None)])
def test_state_dict_holds_only_what_is_trained(tuning, trained):
    keys = set(Hiera(SMALL, "random", tuning=tuning).state_dict()) - {"_extra_state"}
    assert (keys and all(trained in key for key in keys)) if trained else not keys


def test_lora_can_start_at_a_later_block():
    backbone = Hiera(SMALL, "random", lora=dict(mlp=True, from_block=3))
    adapted = {name.partition(".lora_")[0] for name, _ in backbone.named_parameters()}
    layers = ("attn.qkv", "attn.proj", "mlp.proj_in", "mlp.proj_out")
    assert adapted == {f"trunk.blocks.{block}.{layer}" for block in (3, 4) for layer in layers}


def test_activation_checkpointing_keeps_the_gradients():
    gradients = []
    for with_cp in (False, True):
        torch.manual_seed(0)
        backbone = Hiera(SMALL, "random", with_cp=with_cp)
        loss = backbone(torch.randn(1, 3, 64, 96))[-1].square().sum()
        gradients.append(torch.autograd.grad(loss, backbone.parameters()))
    torch.testing.assert_close(*gradients)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (dict(weights=None), "needs `weights`"),
        (dict(weights="nowhere/sam2.pt"), "does not exist"),
        (dict(size="huge"), "must be one of"),
        (dict(cache_gb=1), "Only frozen features"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(InputError, match=message):
        Hiera(**{"size": SMALL, "weights": "random", **settings})
