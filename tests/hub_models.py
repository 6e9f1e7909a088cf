"""Tiny random models, in folders as `transformers` and `timm` save them."""

import functools
import json
import tempfile
from pathlib import Path

import torch
from safetensors.torch import save_file

_FOLDER = tempfile.TemporaryDirectory()
_VIT = dict(hidden_size=16, num_hidden_layers=4, num_attention_heads=2, image_size=32, patch_size=16)
_TRANSFORMERS = dict(
    dinov2=_VIT,
    vit=dict(_VIT, intermediate_size=32),
    convnext=dict(hidden_sizes=[8, 16, 32, 64], depths=[1] * 4, layer_scale_init_value=1.0),
    swin=dict(embed_dim=8, depths=[1] * 4, num_heads=[1] * 4, window_size=2, image_size=64),
)
_TIMM = dict(
    timm=("resnet18", dict(channels=(8, 16, 32, 64), layers=(1, 1, 1, 1))),
    timm_vit=("vit_tiny_patch16_224", dict(embed_dim=24, depth=4)),
)
KINDS = [*_TRANSFORMERS, *_TIMM]


@functools.cache
def hub_folder(kind):
    (folder := Path(_FOLDER.name, kind)).mkdir()
    with torch.random.fork_rng():
        torch.manual_seed(0)
        if kind in _TIMM:
            import timm

            name, arguments = _TIMM[kind]
            model = timm.create_model(name, **arguments, **(dict(zero_init_last=False) if kind == "timm" else {}))
            save_file(model.state_dict(), folder / "model.safetensors")
            settings = {key: value for key, value in model.pretrained_cfg.items() if key not in ("url", "hf_hub_id")}
            config = dict(architecture=name, model_args=arguments, pretrained_cfg=settings)
            (folder / "config.json").write_text(json.dumps(config))
        else:
            import transformers

            config = transformers.AutoConfig.for_model(kind, **_TRANSFORMERS[kind])
            transformers.AutoModel.from_config(config).save_pretrained(folder)
            (folder / "preprocessor_config.json").write_text(
                json.dumps(dict(image_mean=[0.5] * 3, image_std=[0.5] * 3))
            )
    return folder
