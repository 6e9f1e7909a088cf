"""Depth estimated from one image by a transformers model, and its cache on disk."""

import hashlib
import inspect
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmengine.dist import get_dist_info
from mmengine.logging import print_log
from tqdm import tqdm

from ..errors import InputError
from ..io.depth import DEFAULT_MODEL
from ..io.files import StrPath, atomic_path, cache_root, file_digest
from ..io.photos import read_image
from ..ops.resampling import resize_bilinear
from ..ops.structure_maps import unit_depth

# Image processors keep the aspect ratio, and would make a thin strip either empty or enormous.
MAX_ASPECT = 4


class MonocularDepth:
    """Estimates depth as uint16 (h, w), stretched to the full range, no larger than the image or the model's output.

    `model` is a name on the Hugging Face hub, or a folder. It is loaded only when the cache lacks an image,
    onto `device`: by default a GPU if there is one.
    """

    def __init__(self, model: StrPath = DEFAULT_MODEL, device: str | torch.device | None = None) -> None:
        self.device = device
        self.model = str(Path(model).expanduser()) if Path(model).expanduser().is_dir() else str(model)
        self._network: tuple[Any, Any] | None = None

    def __getstate__(self) -> dict:
        return {**vars(self), "_network": None}

    @cached_property
    def folder(self) -> Path:
        """Where this model's estimates are kept. A local model is known by its content, wherever it lies."""
        if Path(self.model).is_dir():
            key = file_digest(*sorted(file for file in Path(self.model).glob("[!.]*") if file.is_file()))
        else:
            key = hashlib.sha256(self.model.encode()).hexdigest()[:32]
        return cache_root() / "depth" / key

    def download(self) -> None:
        """Fetch exactly the files that estimating needs, by loading them once."""
        self._load()

    def of_pixels(self, image: np.ndarray) -> np.ndarray:
        """Estimate the depth of a uint8 (H, W, 3) RGB image. Nothing is cached: video would fill the disk."""
        if torch.utils.data.get_worker_info() is not None:
            raise InputError(
                "An image has no cached depth, and loader workers do not estimate it: "
                f"run `mmseg-ext depth IMAGE_FOLDER --model {self.model}` first."
            )
        processor, network = self._network = self._network or self._load()
        network.to(self.device or ("cuda" if torch.cuda.is_available() else "cpu"))
        height, width = image.shape[:2]
        image = resize_bilinear(image, (min(height, MAX_ASPECT * width), min(width, MAX_ASPECT * height)))
        inputs = processor(np.ascontiguousarray(image), input_data_format="channels_last", return_tensors="pt")
        # A caller's autocast would leave bands in the depth, and each band would become an edge.
        with torch.inference_mode(), torch.autocast(network.device.type, enabled=False):
            outputs = network(**inputs.to(network.device))
            scale = min(1, max(outputs.predicted_depth.shape[-2:]) / max(height, width))
            size = (max(round(height * scale), 1), max(round(width * scale), 1))
            # Models that pad their input take the image's size in order to crop the padding.
            pads = "source_sizes" in inspect.signature(processor.post_process_depth_estimation).parameters
            source = {"source_sizes": [image.shape[:2]]} if pads else {}
            (result,) = processor.post_process_depth_estimation(outputs, target_sizes=[size], **source)
        depth = result["predicted_depth"].reshape(size).cpu().numpy()
        return np.rint(unit_depth(depth) * 65535).astype(np.uint16)

    def of_file(self, path: StrPath, white: float | None = None) -> np.ndarray:
        """The depth of an image file, from the cache or else estimated now and stored."""
        entry = self._entry(path, white)
        if not entry.exists():
            self._store(path, white, entry)
        try:
            return np.load(entry)
        except (ValueError, EOFError) as error:
            raise InputError(f"The cached depth of {path} is damaged: delete {entry}.") from error

    def prepare(self, paths: Sequence[StrPath], whites: Mapping[Path, float] | None = None) -> int:
        """Estimate each image that the cache lacks, free the model, and return how many were estimated.

        `whites` is the value of white in those of more than 8 bits, as `white_levels` gives it.
        """
        images = [(path, (whites or {}).get(Path(path))) for path in paths]
        entries = {self._entry(*image): image for image in images}
        missing = [entry for entry in entries if not entry.exists()]
        if not missing:
            return 0
        print_log(f"Estimating the depth of {len(missing)} images into {self.folder}", "current")
        # Each rank starts elsewhere and passes over what the others have finished. No rank waits for
        # another, and machines that share no cache each end with a whole one.
        rank, ranks = get_dist_info()
        start = len(missing) * rank // ranks
        estimated = 0
        try:
            for entry in tqdm(missing[start:] + missing[:start], "Depth", unit="image", disable=rank > 0 or None):
                if not entry.exists():
                    self._store(*entries[entry], entry)
                    estimated += 1
        finally:
            self._network = None
            torch.cuda.empty_cache()
        return estimated

    def _entry(self, path: StrPath, white: float | None) -> Path:
        return self.folder / (file_digest(Path(path)) + (f"-{white:g}.npy" if white else ".npy"))

    def _store(self, path: StrPath, white: float | None, entry: Path) -> None:
        depth = self.of_pixels(read_image(path, white))
        with atomic_path(entry) as partial:
            np.save(partial, depth)

    def _load(self) -> tuple[Any, Any]:
        from transformers import AutoImageProcessor, AutoModelForDepthEstimation

        try:
            # A seeded run must draw the same numbers whether or not the cache was warm.
            with torch.random.fork_rng(devices=[]):
                processor = AutoImageProcessor.from_pretrained(self.model, trust_remote_code=False)
                network, report = AutoModelForDepthEstimation.from_pretrained(
                    self.model, dtype=torch.float32, trust_remote_code=False, output_loading_info=True
                )
        except Exception as error:  # A transfer that breaks off raises the HTTP client's own types.
            cause = str(error).partition("\n")[0]
            raise InputError(
                f"Cannot load the depth model {self.model}: connect to the Hugging Face hub, "
                f"or name a folder that holds a transformers depth model ({cause})"
            ) from error
        if len(report["missing_keys"]) > 0:
            raise InputError(
                f"{self.model} lacks weights of a depth model, such as {min(report['missing_keys'])}: name another."
            )
        return processor, network
