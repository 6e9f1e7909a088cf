"""Random faults of cameras and of masks. Pictures (H, W, 3) and masks (H, W) are float32, in [0, 1]."""

import cv2
import numpy as np
from numpy.random import Generator


def blur(pixels: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(pixels, (0, 0), sigma)


def smooth_noise(side: int, cells: int, rng: Generator) -> np.ndarray:
    """(side, side), with a deviation of about 1."""
    return cv2.resize(rng.standard_normal((cells, cells), np.float32), (side, side), interpolation=cv2.INTER_CUBIC)


def recolour(image: np.ndarray, rng: Generator) -> np.ndarray:
    """Another hue, saturation and brightness."""
    order = np.eye(3)[rng.permutation(3)] if rng.random() < 0.6 else np.eye(3)
    saturation = 0 if rng.random() < 0.05 else rng.uniform(0.3, 1.2)
    mixing = (saturation * order + (1 - saturation) / 3) * rng.lognormal(0, 0.08, (3, 1)) * rng.uniform(0.6, 1.35)
    return cv2.transform(image, np.column_stack([mixing, np.full(3, rng.uniform(-0.04, 0.1))])).clip(0, 1)


def add_markings(image: np.ndarray, where: np.ndarray, other: np.ndarray, rng: Generator) -> np.ndarray:
    """Patches or stripes of about the mean colour of `other`, as far as the mask `where` allows."""
    field = smooth_noise(len(image), int(rng.integers(3, 10)), rng)
    pattern = field - rng.uniform(0.5, 1.3) if rng.random() < 0.6 else rng.uniform(0.05, 0.25) - np.abs(field)
    share = ((pattern * rng.uniform(4, 25)).clip(0, 1) * where)[..., None]
    colour = (rng.normal(cv2.mean(other)[:3], 0.02) + rng.normal(0, 0.04)).astype(np.float32)
    return (image + share * (colour - np.float32(cv2.mean(image)[:3]) * 0.2 - 0.8 * image)).clip(0, 1)


def photograph(image: np.ndarray, rng: Generator) -> np.ndarray:
    """A tone curve, sharpening, noise and JPEG."""
    if rng.random() < 0.5:
        image = image ** np.float32(rng.uniform(0.55, 1.3))
    if rng.random() < 0.2:
        image = image + rng.uniform(0.2, 1) * (image - blur(image, 1))
    if rng.random() < 0.6:
        shape = (*image.shape[:2], rng.choice([1, 3]))
        image = image + 0.025 * rng.random() ** 2 * rng.standard_normal(shape, np.float32)
    pixels = cv2.convertScaleAbs(image.clip(0, 1), alpha=255)
    if rng.random() < 0.4:
        _, jpeg = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(60, 98))])
        pixels = cv2.imdecode(jpeg, cv2.IMREAD_COLOR)
    return pixels / np.float32(255)


def displace(mask: np.ndarray, pixels: float, rng: Generator) -> np.ndarray:
    side = len(mask)
    down, across = np.indices(mask.shape, np.float32)
    places = [axis + pixels * smooth_noise(side, int(rng.integers(2, 6)), rng) for axis in (across, down)]
    return cv2.remap(mask, *places, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def change_confidence(mask: np.ndarray, rng: Generator) -> np.ndarray:
    """The same outline, as a more or a less confident model would give it."""
    power = np.float32(20 if rng.random() < 0.04 else rng.lognormal(0.1, 0.3))
    inside, outside = mask.clip(0, 1) ** power, (1 - mask).clip(0, 1) ** power
    return inside / (inside + outside)


def imitate_model(alpha: np.ndarray, zoom: float, rng: Generator) -> np.ndarray:
    """Probabilities with a mask model's faults: a smooth, displaced outline that takes in gaps and loses strands."""
    # Mask labels take in all of the fur, however thin.
    alpha = np.maximum(alpha, (rng.uniform(1, 3) * (blur(alpha, 1) - 0.1)).clip(0, 1) * (alpha > 0.02))
    smooth = blur(displace(alpha, zoom * rng.uniform(0, 1.5), rng), zoom * rng.uniform(1.2, 5))
    level = (rng.uniform(0.25, 0.55) + 0.1 * smooth_noise(len(alpha), 4, rng)).clip(0.12, 0.8)
    balanced = np.where(smooth < level, smooth / level - 1, (smooth - level) / (1 - level))
    return 1 / (1 + np.exp(-rng.uniform(4, 9) * balanced))


def add_doubt(mask: np.ndarray, rng: Generator) -> np.ndarray:
    """Areas where the model is unsure, though mostly right."""
    inside, outside = ((most * rng.random() * smooth_noise(len(mask), 3, rng)).clip(0, 0.55) for most in (0.5, 0.25))
    return mask * (1 - inside) + (1 - mask) * outside


def imitate_enlargement(alpha: np.ndarray, rng: Generator) -> np.ndarray:
    """A slightly wrong matte of up to three times lower resolution, enlarged."""
    side, factor = len(alpha), rng.uniform(1.1, 3.2)
    small = cv2.resize(alpha, (round(side / factor),) * 2, interpolation=cv2.INTER_AREA)
    small = blur(displace(small, rng.uniform(0, 0.4), rng), rng.uniform(0.2, 0.9))
    small += 0.4 * rng.random() * smooth_noise(len(small), 6, rng) * small * (1 - small)
    return cv2.resize((0.5 + (small - 0.5) * rng.uniform(1, 1.2)).clip(0, 1), (side, side))
