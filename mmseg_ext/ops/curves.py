"""Strokes as cubic Bézier curves in SVG."""

from collections.abc import Sequence

import numpy as np

from .compiled import kernel

_MM_PER_INCH = 25.4


def svg_document(
    strokes: Sequence[np.ndarray],
    shape: Sequence[int],
    width: float,
    tolerance: float,
    dpi: tuple[float, float] | None = None,
) -> str:
    """One black path for each polyline (N, 2), within `tolerance` pixels of it, on no background.

    The units are the pixels of a picture of `shape`. With its `dpi`, the document has its size in print.
    """
    rows, columns = shape[:2]
    size = f'width="{columns}" height="{rows}"'
    if dpi:
        size = f'width="{columns / dpi[0] * _MM_PER_INCH:.2f}mm" height="{rows / dpi[1] * _MM_PER_INCH:.2f}mm"'
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {columns} {rows}">',
        f'<g fill="none" stroke="black" stroke-width="{width:g}" stroke-linecap="round" stroke-linejoin="round">',
    ]
    for stroke in strokes:
        first, *rest = (f"{x:.2f},{y:.2f}" for x, y in fit_curves(stroke.astype(np.float64), tolerance).tolist())
        closed = "Z" if first == rest[-1] else ""
        lines.append(f'<path d="M{first}C{" ".join(rest)}{closed}"/>')
    return "\n".join([*lines, "</g>", "</svg>", ""])


@kernel
def fit_curves(points: np.ndarray, tolerance: float) -> np.ndarray:
    """Control points (3K + 1, 2) of K curves that join smoothly and stay within `tolerance` of points (N, 2).

    This is Schneider's method: fit the handles' lengths by least squares, and split at the worst point.
    """
    count = len(points)
    # As complex numbers, whose arithmetic is that of vectors.
    path, tangents, travelled = np.empty(count, np.complex128), np.empty(count, np.complex128), np.zeros(count)
    for index in range(count):
        path[index] = complex(points[index, 0], points[index, 1])
    for index in range(count):
        chord = path[min(index + 1, count - 1)] - path[max(index - 1, 0)]
        tangents[index] = chord / max(abs(chord), 1e-9)
        if index:
            travelled[index] = travelled[index - 1] + max(abs(path[index] - path[index - 1]), 1e-9)

    controls, pending = np.empty((3 * count, 2)), [count - 1]
    controls[0, 0], controls[0, 1] = points[0, 0], points[0, 1]
    first, size = 0, 1
    while pending:
        last = pending[-1]
        start, end, length = path[first], path[last], travelled[last] - travelled[first]
        aa = ab = bb = ar = br = 0.0
        for index in range(first + 1, last):
            t = (travelled[index] - travelled[first]) / length
            a, b = 3 * t * (1 - t) ** 2 * tangents[first], -3 * t * t * (1 - t) * tangents[last]
            rest = (path[index] - start - (end - start) * t * t * (3 - 2 * t)).conjugate()
            aa, ab, bb = aa + abs(a) ** 2, ab + (a * b.conjugate()).real, bb + abs(b) ** 2
            ar, br = ar + (a * rest).real, br + (b * rest).real
        determinant = aa * bb - ab * ab
        out, back = (ar * bb - br * ab) / determinant, (br * aa - ar * ab) / determinant
        if not (determinant > 1e-9 and 0 < out < length and 0 < back < length):
            out = back = length / 3
        second, third = start + out * tangents[first], end - back * tangents[last]

        worst, split = tolerance, -1
        for index in range(first + 1, last):
            t = (travelled[index] - travelled[first]) / length
            s = 1 - t
            error = abs(s * s * (s * start + 3 * t * second) + t * t * (3 * s * third + t * end) - path[index])
            if error > worst:
                worst, split = error, index
        if split >= 0:
            pending.append(split)
            continue
        for control in (second, third, end):
            controls[size, 0], controls[size, 1] = control.real, control.imag
            size += 1
        first = pending.pop()
    return controls[:size]
