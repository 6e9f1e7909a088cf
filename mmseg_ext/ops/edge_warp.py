"""Affine warps of edge labels. Resampling pixels breaks or thickens thin lines, so lines are drawn anew."""

import cv2
import numpy as np

# A plane is a drawing of thin lines if 2 x 2 blocks are rarer than this among its pixels.
_BLOCK_SHARE = 0.05


def warp_edges(planes: np.ndarray, matrix: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Move uint8 labels (N, H, W) by a 2 x 3 matrix of pixel centres (x, y), to (N, *size).

    Thin lines stay one pixel thin and connected. Thick strokes and soft labels are resampled, with their ridges
    drawn over them. Either way no new grey value appears.
    """
    lines, thick = planes.copy(), []
    for index, plane in enumerate(planes):
        drawn = plane > 0
        pairs = drawn[1:] & drawn[:-1]
        if np.count_nonzero(pairs[:, 1:] & pairs[:, :-1]) > _BLOCK_SHARE * np.count_nonzero(drawn):
            thick.append(index)
            lines[index] *= _ridges(plane)
    warped = _redraw(lines, matrix, size)
    for index in thick:
        resampled = cv2.warpAffine(
            planes[index], matrix, size[::-1], flags=cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE
        )
        np.maximum(warped[index], resampled, out=warped[index])
    return warped


def _ridges(plane: np.ndarray) -> np.ndarray:
    """Pixels that exceed both of their neighbours, across or down."""
    padded = np.pad(plane, 1, mode="edge")
    across, down = (
        np.maximum(padded[1:-1, :-2], padded[1:-1, 2:]),
        np.maximum(padded[:-2, 1:-1], padded[2:, 1:-1]),
    )
    return plane > np.minimum(across, down)


def _redraw(planes: np.ndarray, matrix: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Move each pixel, and join it again to the pixels that it touched."""
    source = np.pad(planes, ((0, 0), (1, 1), (1, 1)))
    pixels, stride = source.reshape(-1), source.shape[2]
    points = np.flatnonzero(pixels > 0)
    plane, row, column = np.unravel_index(points, source.shape)
    positions = matrix[:, :1] * (column - 1) + matrix[:, 1:2] * (row - 1) + matrix[:, 2:]

    # Only pixels that land near the view matter. The canvas has room for them, their links and an empty border.
    reach = int(np.abs(matrix[:, :2]).sum(axis=1).max()) + 2
    near = ((positions > -reach) & (positions < np.array(size[::-1])[:, None] + reach)).all(axis=0)
    margin = 2 * reach + 1
    canvas = np.zeros((len(planes), size[0] + 2 * margin, size[1] + 2 * margin), np.uint8)
    points, plane, positions = points[near], plane[near], positions[:, near] + margin

    def draw(chosen: np.ndarray | slice, shift: np.ndarray, values: np.ndarray) -> None:
        x, y = np.rint(positions[:, chosen] + shift[:, None]).astype(np.intp)
        np.maximum.at(canvas.reshape(-1), (plane[chosen] * canvas.shape[1] + y) * canvas.shape[2] + x, values)

    values = pixels[points]
    draw(slice(None), np.zeros(2), values)
    for right, down in ((1, 0), (0, 1), (1, 1), (-1, 1)):
        links = np.minimum(values, pixels[points + down * stride + right])
        if right and down:  # A diagonal link beside a corner pixel would open into a triangle.
            links *= np.maximum(pixels[points + right], pixels[points + stride]) < links
        linked, vector = np.flatnonzero(links), matrix[:, :2] @ (right, down)
        # Steps of under a pixel along both axes leave no gap, however they are rounded.
        steps = int(np.abs(vector).max() + 1e-6) + 1
        for step in range(1, steps):
            draw(linked, vector * step / steps, links[linked])
    _cut_corners(canvas)
    return canvas[:, margin:-margin, margin:-margin]


def _spare_corners() -> np.ndarray:
    """For each ring of 8 neighbours, as bits from the east round: is the centre a corner that joins nothing?"""
    ring = (np.arange(256) >> np.arange(8)[:, None] & 1).astype(bool)
    sides, diagonals, next_sides = ring[::2], ring[1::2], np.roll(ring[::2], -1, axis=0)
    branches = (~sides & (diagonals | next_sides)).sum(axis=0)
    return (branches == 1) & (sides & next_sides).any(axis=0)


_SPARE_CORNER = _spare_corners()


def _cut_corners(canvas: np.ndarray) -> None:
    """Thin the stair steps that rounding leaves, in place.

    The benchmark's thinning always takes the same side of a step, which would shift labels against the image.
    Here the four classes of row and column parity take turns; pixels of one class never touch.
    """
    pixels, width = canvas.reshape(-1), canvas.shape[2]
    ring = np.array([1, 1 - width, -width, -1 - width, -1, width - 1, width, width + 1])[:, None]
    points = np.flatnonzero(pixels > 0)
    points = points[
        (pixels[points - 1] | pixels[points + 1] > 0) & (pixels[points - width] | pixels[points + width] > 0)
    ]
    parity = points // width % 2 * 2 + points % width % 2
    bits = (1 << np.arange(8, dtype=np.uint8))[:, None]
    for turn in (0, 3, 1, 2) * 2:
        corners = points[parity == turn]
        rings = ((pixels[corners + ring] > 0) * bits).sum(axis=0, dtype=np.uint8)
        pixels[corners[_SPARE_CORNER[rings]]] = 0
