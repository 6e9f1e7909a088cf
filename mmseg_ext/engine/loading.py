"""One checkpoint loader for every route: training, resuming, testing and `init_model`."""

import hashlib
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.parse import urlparse

import torch
from mmengine.runner.checkpoint import CheckpointLoader

from ..errors import InputError
from ..io.checkpoints import read_checkpoint


# MMEngine's own loaders unpickle anything, and read neither safetensors nor the SAUGE authors' files.
@CheckpointLoader.register_scheme(prefixes="", force=True)
def load_from_local(filename: str, map_location: Any = None) -> dict:
    return read_checkpoint(filename, map_location)


@CheckpointLoader.register_scheme(prefixes=("http://", "https://"), force=True)
def load_from_http(url: str, map_location: Any = None) -> dict:
    # Many addresses end in the same file name.
    name = f"{hashlib.sha256(url.encode()).hexdigest()[:12]}-{Path(urlparse(url).path).name}"
    path = Path(torch.hub.get_dir(), "checkpoints", name)
    try:
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            torch.hub.download_url_to_file(url, str(path))
        return read_checkpoint(path, map_location)
    except (OSError, HTTPException) as error:
        raise InputError(f"Could not download {url} ({error}). Check the address and the network.") from None
    except InputError as error:
        # A connection that ends early leaves a short file, and no error.
        path.unlink(missing_ok=True)
        raise InputError(str(error).replace(str(path), url)) from None
