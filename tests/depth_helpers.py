"""Generated mask sets and a small depth model, for the tests of several folders."""

import numpy as np
import torch
from PIL import Image


def write_set(root, images="images", masks="masks", depth=None, stems=("a", "b")):
    """40 x 30 pictures of a bright box off the centre, which is also the mask and stands out in depth."""
    mask = np.zeros((30, 40), np.uint8)
    mask[4:14, 5:20] = 255
    for stem in stems:
        noise = np.random.default_rng(list(str(root / images / stem).encode())).integers(0, 50, (30, 40, 3))
        files = {f"{images}/{stem}.jpg": (noise + mask[..., None] // 2).astype(np.uint8)}
        files[f"{masks}/{stem}.png"] = mask
        if depth:
            files[f"{depth}/{stem}_Depth.png"] = mask.astype(np.uint16) * 4 + 500
        for name, pixels in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(pixels).save(root / name)
    return root


def save_depth_model(folder, seed=0):
    """Depth Anything, the architecture of Distill-Any-Depth, with a few thousand random weights."""
    import transformers

    torch.manual_seed(seed)
    backbone = transformers.Dinov2Config(
        hidden_size=16,
        num_hidden_layers=4,
        num_attention_heads=2,
        image_size=56,
        out_indices=[1, 2, 3, 4],
        reshape_hidden_states=False,
    )
    config = transformers.DepthAnythingConfig(
        backbone_config=backbone,
        reassemble_hidden_size=16,
        neck_hidden_sizes=[4] * 4,
        fusion_hidden_size=8,
        head_hidden_size=4,
        initializer_range=0.2,
        depth_estimation_type="metric",  # The relative head ends in a ReLU, which random weights may close.
    )
    transformers.DepthAnythingForDepthEstimation(config).save_pretrained(folder)
    size = dict(height=56, width=56)
    transformers.DPTImageProcessor(size=size, keep_aspect_ratio=True, ensure_multiple_of=14).save_pretrained(folder)
    return str(folder)
