"""Checkpoints in the one form that MMEngine expects, whether ours, shipped or the SAUGE authors'."""

import json
from pathlib import Path
from typing import Any

from ..errors import InputError
from .files import StrPath, atomic_path
from .weights import Renames, read_tensors, rename_keys

SHIPPED_WEIGHTS = Path(__file__).parents[1] / "weights"
SHIPPED_PREFIX = "mmseg-ext://"

_SAUGE_AUTHORS: Renames = (
    (r"^module\.", ""),
    (r"\.body\.", "."),
    (r"^segmentation_head\.0", "decode_head.conv_seg"),
    (r"^res_fuse_1\.0", "decode_head.fuse_medium"),
    (r"^res_fuse_2\.0", "decode_head.fuse_fine"),
    (r"^res_fuse_3\.0", "decode_head.fuse_final"),
    (r"^proj_mask", "neck.per_prompt"),
    (r"^STN\.proj_embd", "neck.detail"),
    (r"^STN\.dblk_img_embd", "neck.embedding.0"),
    (r"^STN\.upsample", "neck.embedding.1"),
    (r"^STN\.dblk_img_shallow_1", "neck.shallow.0"),
    (r"^STN\.dblk_img_shallow_2", "neck.shallow.1"),
    (r"^STN\.proj_side_1", "neck.coarse"),
    (r"^STN\.proj_side_2", "neck.medium"),
    (r"^STN\.proj_side_3", "neck.fine"),
    (r"^STN\.proj_gate_1\.0", "neck.coarse_gate"),
    (r"^STN\.proj_gate_2\.0", "neck.medium_gate"),
    (r"^STN\.img_embd_shallow_fuse", "neck.fuse_shallow"),
    (r"^STN\.mask_fuse", "neck.fuse_detail"),
    (r"\.output_upscaling\.", ".up."),
    (r"\.proj\.", ".refine."),
    (r"\.conv2\.", ".project_guide."),
    (r"\.attn\.(kv|q)\.", r".attn.\1.0."),
    (r"\.attn\.(kv|q)_dwconv\.", r".attn.\1.1."),
    (r"\.ffn\.project_in\.", ".ffn.expand.0."),
    (r"\.ffn\.dwconv\.", ".ffn.expand.1."),
)


def read_checkpoint(source: StrPath, map_location: Any = "cpu") -> dict[str, Any]:
    """Read a checkpoint file, or `mmseg-ext://NAME` for the weights of a shipped model."""
    path = Path(source).expanduser()
    if str(source).startswith(SHIPPED_PREFIX):
        path = SHIPPED_WEIGHTS / f"{str(source).removeprefix(SHIPPED_PREFIX)}.safetensors"
    checkpoint = read_tensors(path, map_location)
    if not isinstance(checkpoint, dict):
        return checkpoint
    if path.suffix == ".safetensors":
        from safetensors import safe_open

        with safe_open(path, "pt") as file:
            return {"state_dict": checkpoint, "meta": json.loads((file.metadata() or {}).get("meta", "{}"))}
    state = checkpoint.get("state_dict", checkpoint)
    if any(str(key).endswith("STN.proj_side_1.0.weight") for key in state):
        state = {k: v for k, v in rename_keys(state, _SAUGE_AUTHORS).items() if not k.startswith("grad.")}
        classes = {"classes": ("background", "edge"), "palette": [[0, 0, 0], [255, 255, 255]]}
        return {"state_dict": state, "meta": {"dataset_meta": classes}}
    if isinstance(checkpoint.get("meta"), dict):
        # Runner.resume would run this entry as Python. MMEngine itself writes "cfg", which is never run.
        checkpoint["meta"].pop("config", None)
    return checkpoint


def publish_checkpoint(source: StrPath, target: StrPath) -> None:
    """Write a checkpoint's weights and class names alone, as half-precision safetensors."""
    from safetensors.torch import save_file

    if Path(target).suffix != ".safetensors":
        raise InputError(f"{target} must end in .safetensors.")
    checkpoint = read_checkpoint(source)
    tensors = {}
    for key, tensor in checkpoint.get("state_dict", checkpoint).items():
        # Variances are too small or large for half precision, and vectors weigh nothing.
        tensors[key] = (tensor.half() if tensor.ndim > 1 else tensor).contiguous()
    meta = {key: value for key, value in checkpoint.get("meta", {}).items() if key == "dataset_meta"}
    with atomic_path(target) as partial:
        save_file(tensors, partial, {"meta": json.dumps(meta)})
