"""Fur, hair and thin parts drawn on a hard-edged object, so that its matte is known exactly."""

import cv2
import numpy as np

from ...ops.layer_colours import object_colours

KINDS = ("fur", "hair", "twigs", "fur", "hair", "plain")
_SUBPIXEL_BITS = 3


def draw_object(
    image: np.ndarray, mask: np.ndarray, kind: str, rng: np.random.Generator, side: int = 800
) -> tuple[np.ndarray, np.ndarray]:
    """uint8 colours (h, w, 3) and matte (h, w), with a longer side of `side`, from a photo and its object's mask."""
    # Labels are a pixel or two out, so the outermost colours may be the background's.
    colours = object_colours(image, cv2.erode(mask, np.ones((5, 5), np.uint8)))
    size = [round(length * side / max(mask.shape)) for length in mask.shape[::-1]]
    zoom = int(rng.integers(2, 6))
    large = [length * zoom for length in size]
    outline = cv2.resize(cv2.GaussianBlur(mask, (0, 0), rng.uniform(0.6, 1.5)), large, interpolation=cv2.INTER_CUBIC)
    solid = cv2.compare(outline, 127, cv2.CMP_GT)
    # Colours are multiplied by opacity here, so that a smooth line is drawn over what is there.
    canvas = cv2.copyTo(cv2.merge([cv2.resize(colours, large, interpolation=cv2.INTER_CUBIC), solid]), solid)
    if kind != "plain":
        _draw_strands(canvas, cv2.resize(colours, size), cv2.resize(mask, size), kind, rng)
    drawn = cv2.resize(canvas, size, interpolation=cv2.INTER_AREA).astype(np.float32)
    pure = (255 * drawn[..., :3] + 4.0 * cv2.resize(colours, size)) / (drawn[..., 3:] + 4)
    return pure.clip(0, 255).astype(np.uint8), drawn[..., 3].astype(np.uint8)


def _draw_strands(
    canvas: np.ndarray, colours: np.ndarray, mask: np.ndarray, kind: str, rng: np.random.Generator
) -> None:
    """Tufts of strands, rooted near the outline of `mask`. `canvas` is a whole number of times larger."""
    zoom = len(canvas) // len(mask)
    smooth = cv2.GaussianBlur(mask.astype(np.float32), (0, 0), 6)
    down, across = np.gradient(smooth)
    roots = np.argwhere((mask > 127) & (smooth < 250))
    # Tufts for each root pixel, strands in a tuft, their length in pixels, and how far they bend, in radians.
    density, strands, length, bend = dict(
        fur=(rng.uniform(0.03, 0.08), 3 * zoom, rng.uniform(10, 42), rng.uniform(0.1, 0.6)),
        hair=(rng.uniform(0.003, 0.014), 9 * zoom, rng.uniform(35, 100), rng.uniform(0.5, 2)),
        twigs=(rng.uniform(0.002, 0.012), 1, rng.uniform(25, 80), rng.uniform(0.1, 0.9)),
    )[kind]
    lean = rng.choice([-1, 1]) * (rng.uniform(0.8, 1.4) if kind == "hair" else rng.uniform(0, 0.9))
    fan, shading, tips = rng.uniform(0.06, 0.3), rng.uniform(0.05, 0.3), rng.uniform(0.85, 1.35)
    along = np.linspace(0, 1, 12)
    for y, x in roots[rng.choice(len(roots), int(len(roots) * density))] if len(roots) else ():
        heading = np.arctan2(-down[y, x], -across[y, x]) + lean + rng.normal(0, 0.3)
        curve = heading + bend * (rng.normal() * along + 0.4 * rng.normal() * np.sin(6 * along + rng.uniform(0, 6)))
        count = rng.integers(1, 2 * strands)
        angles = curve + fan * (rng.normal(size=(count, 1)) + rng.normal(size=(count, 1)) * along)
        reach = length * rng.lognormal(0, 0.3) * rng.uniform(0.4, 1.2, (count, 1, 1)) / len(along)
        steps = np.dstack([np.cos(angles), np.sin(angles)]) * reach
        paths = rng.normal((x, y), 2, (count, 1, 2)) + steps.cumsum(1)
        for path in paths * zoom:
            colour = (*(colours[y, x] * tips * rng.lognormal(0, shading)).clip(0, 255).tolist(), 255)
            if kind == "twigs":
                taper = np.sin(np.pi * (0.1 + 0.9 * along)) * 2 if rng.random() < 0.5 else np.ones_like(along)
                _draw_blade(canvas, path, zoom * rng.uniform(0.5, 3.5) * taper, colour)
            else:
                cv2.polylines(canvas, [_fixed_point(path)], False, colour, 1, cv2.LINE_AA, _SUBPIXEL_BITS)


def _draw_blade(canvas: np.ndarray, path: np.ndarray, half_widths: np.ndarray, colour: tuple) -> None:
    normals = np.gradient(path, axis=0)[:, ::-1] * (1, -1)
    offsets = normals * (half_widths / np.hypot(*normals.T))[:, None]
    outline = np.concatenate([path + offsets, (path - offsets)[::-1]])
    cv2.fillPoly(canvas, [_fixed_point(outline)], colour, cv2.LINE_AA, _SUBPIXEL_BITS)


def _fixed_point(points: np.ndarray) -> np.ndarray:
    return np.rint(points * 2**_SUBPIXEL_BITS).astype(np.int32)
