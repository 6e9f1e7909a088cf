"""Cut-outs whose soft rim has the object's colour, not the old background's."""

import cv2
import numpy as np

from .bands import row_bands
from .layer_colours import spread_colours

# The two layers' colours vary slowly, so they are estimated on a sample of about this many pixels.
_ESTIMATE_PIXELS = 512 * 512


def cut_out(image: np.ndarray, mask: np.ndarray, own_alpha: np.ndarray | None = None) -> np.ndarray:
    """uint8 RGBA (H, W, 4) from uint8 RGB (H, W, 3), the object's matte (H, W) and the image's own alpha (H, W).

    A predicted matte is not exact, so a rim pixel's share of background is read from its colour: from where
    it lies between the object's and the background's colours nearby. That share is replaced by the object's.
    """
    alpha = mask if own_alpha is None else np.minimum(mask, own_alpha)
    layers = _layer_colours(image, alpha)
    scale = np.divide(layers[0].shape[:2], alpha.shape)
    rgba = np.zeros((*alpha.shape, 4), np.uint8)
    for rows in row_bands(alpha.shape):
        band, opacity = rgba[rows], alpha[rows]
        # Transparent pixels stay black, so that the file does not still hold the background.
        cv2.copyTo(cv2.merge([image[rows], opacity]), opacity, band)
        # Where the image was transparent already, its colours are pure.
        rim = np.divmod(np.flatnonzero((opacity > 0) & (mask[rows] < 255)), alpha.shape[1])
        if len(rim[0]):
            down, across = ((rim[0] + rows.start + 0.5) * scale[0] - 0.5, (rim[1] + 0.5) * scale[1] - 0.5)
            front, back = (_sample(layer, across, down) for layer in layers)
            band[..., :3][rim] = _without_background(image[rows][rim], mask[rows][rim], front, back)
    return rgba


def _layer_colours(image: np.ndarray, alpha: np.ndarray) -> list[np.ndarray]:
    """The object's and the background's local colours, float32 (h, w, 3): means of the surest pixels nearby."""
    scale = min(1, (_ESTIMATE_PIXELS / alpha.size) ** 0.5)
    size = [min(max(1, round(side * scale)), 4096) for side in alpha.shape[::-1]]
    # Not averaged, which would mix a thin part's colour with its background's.
    colours, opacity = (cv2.resize(x, size).astype(np.float32) for x in (image, alpha))
    return [spread_colours(colours, sureness**48, blur=2.5) for sureness in (opacity / 255, 1 - opacity / 255)]


def _sample(layer: np.ndarray, across: np.ndarray, down: np.ndarray) -> np.ndarray:
    """Bilinear samples (N, 3) at N places. They go in rows, since OpenCV takes no side above 32,767."""
    places = (np.resize(x.astype(np.float32), (-(-len(x) // 1024), 1024)) for x in (across, down))
    return cv2.remap(layer, *places, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE).reshape(-1, 3)[: len(down)]


def _without_background(colours: np.ndarray, opacity: np.ndarray, front: np.ndarray, back: np.ndarray) -> np.ndarray:
    """Colours (N, 3) of opacity (N,), given each one's object and background colours (N, 3)."""
    step = back - front
    share = np.einsum("nc,nc->n", colours - front, step) / (np.einsum("nc,nc->n", step, step) + 1)
    # The limit fades the change out, so that nearly opaque pixels join the opaque ones.
    share = share.clip(0, np.minimum(1, (255 - opacity) / np.float32(25)))
    return np.rint(colours - share[:, None] * step).clip(0, 255)
