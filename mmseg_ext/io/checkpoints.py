"""Checkpoints in the one form that MMEngine expects, whether ours, shipped or the SAUGE authors'."""

import hashlib
import json
from pathlib import Path
from typing import Any
from urllib.parse import urlparse

import torch
from safetensors import safe_open
from safetensors.torch import save

from ..errors import InputError
from .download import download_file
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
    """Read a file, an `http(s)://` address, or `mmseg-ext://NAME` for a shipped model. Nothing in it is run.

    The result always has a `state_dict` of tensors and a `meta`.
    """
    if str(source).startswith(("http://", "https://")):
        return _read_address(str(source), map_location)
    path = Path(source).expanduser()
    if str(source).startswith(SHIPPED_PREFIX):
        path = SHIPPED_WEIGHTS / f"{str(source).removeprefix(SHIPPED_PREFIX)}.safetensors"
    checkpoint = _with_state_dict(read_tensors(path, map_location or "cpu"), path)
    if path.suffix == ".safetensors":
        with safe_open(path, "pt") as file:
            try:
                checkpoint["meta"] = json.loads((file.metadata() or {}).get("meta", "{}"))
            except ValueError:
                raise InputError(f"The metadata of {path} is damaged. Download or copy it again.") from None
    if any(key.endswith("STN.proj_side_1.0.weight") for key in checkpoint["state_dict"]):
        state = rename_keys(checkpoint["state_dict"], _SAUGE_AUTHORS)
        classes = {"classes": ("background", "edge"), "palette": [[0, 0, 0], [255, 255, 255]]}
        state = {key: tensor for key, tensor in state.items() if not key.startswith("grad.")}
        return {"state_dict": state, "meta": {"dataset_meta": classes}}
    if not isinstance(checkpoint.get("meta"), dict):
        checkpoint["meta"] = {}
    # Runner.resume would run this entry as Python.
    checkpoint["meta"].pop("config", None)
    return checkpoint


def _with_state_dict(content: Any, path: Path) -> dict[str, Any]:
    """People save a bare state dict, or keep it under one of a few names."""
    if isinstance(content, dict):
        name = next((key for key in ("state_dict", "model", "model_state_dict") if key in content), None)
        state = content.pop(name) if name else content
        if isinstance(state, dict) and any(map(torch.is_tensor, state.values())) and set(map(type, state)) == {str}:
            return {**(content if name else {}), "state_dict": state}
    raise InputError(f"{path} holds no named weights. Save the model's state_dict(), alone or under 'state_dict'.")


def _read_address(url: str, map_location: Any) -> dict[str, Any]:
    # Many addresses end in the same file name.
    name = f"{hashlib.sha256(url.encode()).hexdigest()[:12]}-{Path(urlparse(url).path).name}"
    path = Path(torch.hub.get_dir(), "checkpoints", name)
    if not path.exists():
        download_file(url, path)
    try:
        return read_checkpoint(path, map_location)
    except InputError as error:
        # A connection that ends early can leave a short file, and no error.
        path.unlink()
        raise InputError(str(error).replace(str(path), url)) from None


def publish_checkpoint(source: StrPath, target: StrPath, settings: dict | None = None) -> None:
    """Write a checkpoint's weights, class names and own or given settings alone, as half-precision safetensors."""
    if Path(target).suffix != ".safetensors":
        raise InputError(f"{target} must end in .safetensors.")
    checkpoint = read_checkpoint(source)
    tensors = {key: _halved(tensor) for key, tensor in checkpoint["state_dict"].items()}
    meta = {key: value for key, value in checkpoint["meta"].items() if key in ("dataset_meta", "settings")}
    meta |= {"settings": settings} if settings else {}
    try:
        with atomic_path(target) as partial:
            partial.write_bytes(save(tensors, {"meta": json.dumps(meta)}))
    except OSError as error:
        raise InputError(f"Could not write {target} ({error.strerror}).") from None


def _halved(tensor: torch.Tensor) -> torch.Tensor:
    # Variances are too small or large for half precision, and vectors weigh nothing.
    halve = tensor.ndim > 1 and tensor.is_floating_point() and tensor.half().isfinite().all()
    return tensor.to(torch.float16 if halve else tensor.dtype, copy=True).contiguous()
