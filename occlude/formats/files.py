"""What all readers need: the files that a scene refers to, images, and colour conversion."""

import io
import stat
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from ..scene.arrays import Array

Progress = Callable[[float], object]


def ignore(share: float) -> None:
    """For those who want no progress reports."""


def read_file(path: Path) -> bytes:
    if not stat.S_ISREG(path.stat().st_mode):
        raise ValueError(f"{path} is not a regular file")
    return path.read_bytes()


def decode_image(data: bytes) -> Array:
    from PIL import Image

    with Image.open(io.BytesIO(data), formats=["PNG", "JPEG", "WEBP"]) as image:
        if image.mode.startswith("I"):  # 16-bit grey, which `convert` would clip and not scale
            return np.stack([(np.asarray(image) >> 8).astype(np.uint8)] * 3, axis=-1)
        return np.asarray(image.convert("RGBA"))


def to_display(linear: ArrayLike) -> Array:
    """Linear RGB or RGBA as sRGB, which is what materials hold."""
    colors = np.clip(np.array(linear, np.float32), 0, 1)
    rgb = colors[..., :3]
    colors[..., :3] = np.where(rgb <= 0.0031308, rgb * 12.92, 1.055 * rgb ** (1 / 2.4) - 0.055)
    return colors
