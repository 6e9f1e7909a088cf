"""Working through a large picture in bands of rows, so that temporaries stay small."""

from collections.abc import Iterator, Sequence


def row_bands(shape: Sequence[int], pixels: int = 1 << 18, min_rows: int = 1) -> Iterator[slice]:
    """The rows of a picture of `shape` (H, W, ...), in slices of about `pixels` each."""
    rows = max(min_rows, pixels // max(1, shape[1]))
    return (slice(top, min(top + rows, shape[0])) for top in range(0, shape[0], rows))
