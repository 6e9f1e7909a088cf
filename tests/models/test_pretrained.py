import json

import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

from mmseg_ext.errors import InputError
from mmseg_ext.models import ParallelBackbones, PretrainedBackbone
from mmseg_ext.models.backbones import pretrained
from mmseg_ext.ops.channels import RGB_MEAN, RGB_STD
from tests.hub_models import KINDS, hub_folder
from tests.models.test_segmentors import disturb


def backbone(kind, **options):
    return PretrainedBackbone(str(hub_folder(kind)), **options)


def normalised(pixels):
    return (pixels - torch.tensor(RGB_MEAN)[:, None, None]) / torch.tensor(RGB_STD)[:, None, None]


@pytest.mark.parametrize("tuning", ["frozen", "lora", "full"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_checkpoint_holds_all_that_training_changes(kind, tuning):
    trained, images = backbone(kind, tuning=tuning, in_channels=4), torch.randn(2, 4, 64, 96)
    trained.init_weights()
    before = [x.detach() for x in trained.eval()(images)]
    outputs = trained.train()(images)
    assert [x.shape[1:] for x in outputs] == [(c, 64 // stride, 96 // stride) for c, stride in trained.output_shapes]
    if tuning == "frozen":
        assert list(trained.state_dict()) == ["_extra_state"]
        torch.testing.assert_close(list(outputs), before)
        return
    sum((x * torch.randn_like(x)).sum() for x in outputs).backward()
    assert all(parameter.grad is not None for parameter in trained.parameters() if parameter.numel())
    torch.optim.Adam(trained.parameters(), 0.01).step()
    fresh = backbone(kind, tuning=tuning, in_channels=4).eval()
    fresh.load_state_dict(trained.state_dict())
    torch.testing.assert_close(fresh(images), trained.eval()(images))
    assert not torch.allclose(fresh(images)[-1], before[-1], atol=1e-4)


def test_a_model_gets_its_own_normalisation():
    pixels = torch.randint(256, (1, 3, 32, 48)).float()
    model = transformers.AutoModel.from_pretrained(hub_folder("vit"))
    tokens = model(pixels / 127.5 - 1, output_hidden_states=True, interpolate_pos_encoding=True).hidden_states[2]
    (ours,) = backbone("vit", out_indices=[2])(normalised(pixels))
    torch.testing.assert_close(ours.flatten(2).mT, tokens[:, 1:], atol=1e-4, rtol=0)


@pytest.mark.hub
def test_real_dinov2_and_resnet_give_their_libraries_features():
    import timm

    images, names = torch.randn(1, 3, 224, 224), ("facebook/dinov2-small", "timm/resnet18.a1_in1k")
    both = ParallelBackbones([dict(type="PretrainedBackbone", weights=name) for name in names])
    assert both.output_shapes == (*[(384, 14)] * 4, (64, 4), (128, 8), (256, 16), (512, 32))
    with torch.no_grad():
        tokens = transformers.AutoModel.from_pretrained(names[0])(images, output_hidden_states=True).hidden_states
        stages = timm.create_model(f"hf-hub:{names[1]}", pretrained=True, features_only=True).eval()(images)
    expected = [*(tokens[block][:, 1:].mT.unflatten(2, (16, 16)) for block in (3, 6, 9, 12)), *stages[1:]]
    torch.testing.assert_close(list(both(images)), expected, atol=1e-3, rtol=1e-3)


def test_lora_takes_attention_then_the_mlp_from_a_block():
    def adapted(**lora):
        return [name for name, _ in backbone("dinov2", tuning="lora", lora=lora).named_parameters() if "_A." in name]

    assert len(adapted()) == 4 * 4 and len(adapted(mlp=True)) == 4 * 6
    assert adapted(from_block=3) == adapted()[-4:]


def test_a_checkpoint_survives_renamed_layers(monkeypatch):
    trained, images = disturb(backbone("timm", tuning="lora")).eval(), torch.randn(1, 3, 64, 64)
    load_network = pretrained.load_network

    def renamed(*arguments):
        network = load_network(*arguments)
        stage = network.model.layer2
        stage._modules = {f"{name}0": block for name, block in stage._modules.items()}
        return network

    monkeypatch.setattr(pretrained, "load_network", renamed)
    later = backbone("timm", tuning="lora").eval()
    assert later.state_dict().keys() != trained.state_dict().keys()
    later.load_state_dict(trained.state_dict())
    torch.testing.assert_close(later(images), trained(images))


def test_cached_features_depend_on_the_settings(monkeypatch):
    images = torch.randn(2, 3, 32, 32)
    cold = backbone("dinov2", cache_gb=1)(images)
    assert backbone("dinov2", cache_gb=1, input_size=(64, 64))(images)[0].shape != cold[0].shape
    monkeypatch.setattr(PretrainedBackbone, "encode", None)
    torch.testing.assert_close(backbone("dinov2", cache_gb=1)(images), cold)


def test_mistakes_are_named(tmp_path):
    source = hub_folder("dinov2")
    with pytest.raises(InputError, match=r"config\.json does not exist"):
        PretrainedBackbone(str(tmp_path))
    with pytest.raises(InputError, match="out_indices go from 0 to 4"):
        backbone("dinov2", out_indices=[5])
    with pytest.raises(InputError, match="trained on the frozen weights"):
        backbone("vit").load_state_dict(backbone("dinov2").state_dict())
    for name in ("config.json", "preprocessor_config.json"):
        (tmp_path / name).write_bytes((source / name).read_bytes())
    tensors = load_file(source / "model.safetensors")
    save_file({key: x for key, x in tensors.items() if ".1.mlp" not in key}, tmp_path / "model.safetensors")
    with pytest.raises(InputError, match="random ones"):
        PretrainedBackbone(str(tmp_path))
    (tmp_path / "config.json").write_text(json.dumps(dict(model_type="mine", auto_map=dict(AutoConfig="mine.Mine"))))
    with pytest.raises(InputError, match="cannot serve as a backbone"):
        PretrainedBackbone(str(tmp_path))
