"""Makes a texture's smaller levels as drivers do: each texel is a bilinear sample of the level above."""

from collections.abc import Iterator

import numpy as np

from ..spatial.types import Array, Bytes


def smaller_levels(pixels: Bytes) -> Iterator[Bytes]:
    """Each level after the first, down to one pixel."""
    while max(pixels.shape[:2]) > 1:
        rows = _halved(pixels)
        pixels = np.ascontiguousarray(_halved(rows.swapaxes(0, 1)).swapaxes(0, 1) + 0.5, np.uint8)
        yield pixels


def _halved(rows: Array) -> Array:
    count = len(rows) // 2
    if not count:
        return rows
    middles = (np.arange(count) + 0.5) * len(rows) / count - 0.5
    above = middles.astype(np.intp)
    weight = (middles - above).astype(np.float32)[:, None, None]
    return rows[above] * (1 - weight) + rows[above + 1] * weight
