"""Guo and Hall's thinning, which is MATLAB's `bwmorph(image, 'thin', Inf)`, at many thresholds at once.

The rule is pure logic on a pixel's neighbours. With one bit of a word for each threshold, one pass thins 64 images.
"""

import numpy as np
from numba import njit

from .compiled import kernel

WORD = 64


def thin_levels(image: np.ndarray, levels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Thin `image >= level`, for a uint8 image (H, W) and each of T levels.

    Returns the (row, column) of the pixels that are left at any level, (P, 2), and bool (T, P): at which.
    """
    planes = []
    for start in range(0, len(levels), WORD):
        reached = np.arange(256)[:, None] >= levels[start : start + WORD]
        bits = np.uint64(1) << np.arange(reached.shape[1], dtype=np.uint64)
        words = np.pad((reached * bits).sum(axis=1)[image], 1)
        _thin_in_place(words.reshape(-1), words.shape[1])
        planes.append(words[1:-1, 1:-1])
    left = np.logical_or.reduce(planes)
    octets = np.stack([plane[left] for plane in planes], axis=1).astype("<u8").view(np.uint8)
    shown = np.unpackbits(np.ascontiguousarray(octets.T), axis=0, count=len(levels), bitorder="little")
    return np.argwhere(left), shown.view(np.bool_)


@kernel
def _thin_in_place(words: np.ndarray, width: int) -> None:
    """Thin each bit plane of a flattened image with an empty border, visiting only pixels that may change."""
    ring = (1, 1 - width, -width, -1 - width, -1, width - 1, width, width + 1)  # anticlockwise from the east
    queue = np.flatnonzero(words)
    size = len(queue)
    removed, following = np.empty(size, np.uint64), np.empty_like(queue)
    # A pixel rests once both kinds of pass have seen its present neighbours.
    passes_due = np.full(len(words), 2, np.uint8)
    turn = 1
    while size:
        for slot in range(size):
            removed[slot] = _removable(words, queue[slot], ring, turn)
        kept = 0
        for pixel in queue[:size]:
            passes_due[pixel] -= 1
            following[kept] = pixel
            kept += passes_due[pixel] > 0
        for slot in range(size):
            if removed[slot]:
                words[queue[slot]] ^= removed[slot]
                for step in ring:
                    pixel = queue[slot] + step
                    if words[pixel] & removed[slot]:
                        if passes_due[pixel] == 0:
                            following[kept] = pixel
                            kept += 1
                        passes_due[pixel] = 2
        queue, following, size, turn = following, queue, kept, -turn


@njit(inline="always")
def _removable(words: np.ndarray, pixel: int, ring: tuple[int, ...], turn: int) -> np.uint64:
    """The planes in which a pass deletes the pixel. The second kind of pass is the first, turned half round."""
    x1, x2 = words[pixel + turn * ring[0]], words[pixel + turn * ring[1]]
    x3, x4 = words[pixel + turn * ring[2]], words[pixel + turn * ring[3]]
    x5, x6 = words[pixel + turn * ring[4]], words[pixel + turn * ring[5]]
    x7, x8 = words[pixel + turn * ring[6]], words[pixel + turn * ring[7]]
    one, two, _ = _at_least(~x1 & (x2 | x3), ~x3 & (x4 | x5), ~x5 & (x6 | x7), ~x7 & (x8 | x1))
    _, two_odd, four_odd = _at_least(x1 | x2, x3 | x4, x5 | x6, x7 | x8)
    _, two_even, four_even = _at_least(x2 | x3, x4 | x5, x6 | x7, x8 | x1)
    keeps_connection = one & ~two
    neither_end_nor_inside = two_odd & two_even & ~(four_odd & four_even)
    return words[pixel] & keeps_connection & neither_end_nor_inside & ~((x2 | x3 | ~x8) & x1)


@njit(inline="always")
def _at_least(a: np.uint64, b: np.uint64, c: np.uint64, d: np.uint64) -> tuple[np.uint64, ...]:
    """The bits that are set in at least one, two and four of the words."""
    return a | b | c | d, (a & b) | (c & d) | ((a | b) & (c | d)), a & b & c & d
