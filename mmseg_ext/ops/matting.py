"""Cut-outs whose soft rim has the object's colour, not the old background's."""

import cv2
import numpy as np

# The two layers' colours vary slowly, so they are estimated on a copy of about this many pixels.
_ESTIMATE_PIXELS = 512 * 512
_REACH = 4.0
_BAND_PIXELS = 1 << 18


def cut_out(image: np.ndarray, mask: np.ndarray, own_alpha: np.ndarray | None = None) -> np.ndarray:
    """uint8 RGBA (H, W, 4) from uint8 RGB (H, W, 3), the object's mask (H, W) and the image's own alpha (H, W).

    A predicted mask is no exact matte, so a rim pixel's share of background is read from its colour: from where
    it lies between the object's and the background's colours nearby. That share is replaced by the object's.
    """
    alpha = mask if own_alpha is None else np.minimum(mask, own_alpha)
    height, width = alpha.shape
    layers = _layer_colours(image, alpha)
    down, across = np.divide(layers[0].shape[:2], alpha.shape)
    rgba = np.zeros((height, width, 4), np.uint8)
    rows = max(1, _BAND_PIXELS // width)
    for top in range(0, height, rows):
        band, opacity = rgba[top : top + rows], alpha[top : top + rows]
        # Transparent pixels stay black, so that the file does not still hold the background.
        cv2.copyTo(cv2.merge([image[top : top + rows], opacity]), opacity, band)
        # Where the image was transparent already, its colours are pure.
        rim = (opacity > 0) & (mask[top : top + rows] < 255)
        if not rim.any():
            continue
        place = np.array([[across, 0, (across - 1) / 2], [0, down, (top + 0.5) * down - 0.5]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        front, back = (
            cv2.warpAffine(layer, place, rim.shape[::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE)[rim]
            for layer in layers
        )
        band[rim, :3] = _without_background(band[rim, :3], mask[top : top + rows][rim], front, back)
    return rgba


def _layer_colours(image: np.ndarray, alpha: np.ndarray) -> list[np.ndarray]:
    """The object's and the background's local colours, float32 (h, w, 3): means of the surest pixels nearby."""
    scale = min(1, (_ESTIMATE_PIXELS / alpha.size) ** 0.5)
    size = [max(1, round(side * scale)) for side in alpha.shape[::-1]]
    colours, opacity = (cv2.resize(x, size, interpolation=cv2.INTER_AREA).astype(np.float32) for x in (image, alpha))
    layers = []
    for sureness in (opacity / 255, 1 - opacity / 255):
        weight = sureness**12 + np.float32(1e-20)
        sums = cv2.GaussianBlur(cv2.merge([colours * weight[..., None], weight]), (0, 0), _REACH)
        layers.append(sums[..., :3] / sums[..., 3:])
    return layers


def _without_background(colours: np.ndarray, opacity: np.ndarray, front: np.ndarray, back: np.ndarray) -> np.ndarray:
    """Colours (N, 3) of opacity (N,), given each one's object and background colours (N, 3)."""
    step = back - front
    share = np.einsum("nc,nc->n", colours - front, step) / (np.einsum("nc,nc->n", step, step) + 1)
    # The limit fades the change out, so that nearly opaque pixels join the opaque ones.
    share = share.clip(0, np.minimum(1, (255 - opacity) / np.float32(25)))
    return np.rint(colours - share[:, None] * step).clip(0, 255)
