"""Reads textures. One that cannot be read never costs the level."""

import io
import warnings
from collections.abc import Callable

import numpy as np

from ..scene.material import AlphaMode
from ..spatial.types import Bytes
from .files import Source
from .flaws import FAULTS, LimitError, cause_of

LARGEST_TEXTURE = 16384
CLEAREST_GLASS = 0.25  # the opacity left to a surface that transmits all light
_FORMATS = ["PNG", "JPEG", "WEBP", "BMP", "GIF", "TIFF", "DDS", "PSD", "PPM", "PCX", "TGA"]


def read_image(source: Source, name: str, read: Callable[[], bytes]) -> Bytes | None:
    """RGBA pixels; or None, with a warning, if it is missing, damaged or too large."""
    try:
        return _pixels(source, read())
    except FAULTS as error:
        source.flaws.leave_out(f"texture {name}", cause_of(error))
        return None


def _pixels(source: Source, data: bytes) -> Bytes:
    from PIL import Image

    try:
        with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            if max(image.size) > LARGEST_TEXTURE:
                raise LimitError(f"{max(image.size)} pixels a side is over the limit of {LARGEST_TEXTURE}")
            source.spend("texture pixels", image.width * image.height)
            if image.mode.startswith("I"):  # 16-bit grey, which `convert` would clip and not scale
                return np.asarray(Image.fromarray((np.asarray(image) >> 8).astype(np.uint8)).convert("RGBA"))
            return np.asarray(image.convert("RGBA"))
    except LimitError:
        raise
    except Image.DecompressionBombError:
        raise LimitError("it has more pixels than the limit") from None
    except Exception as error:  # Pillow's decoders raise errors of many classes
        raise ValueError("it is damaged, or in a format that occlude does not read; save it as PNG or JPEG") from error


def with_meant_alpha(pixels: Bytes) -> tuple[Bytes, AlphaMode]:
    """For formats that do not say: a cut-out masks, other alpha blends, and alpha that is all zero was never set."""
    alpha = pixels[..., 3]
    if alpha.min() == 255:
        return pixels, "opaque"
    if not alpha.any():
        return pixels | np.array([0, 0, 0, 255], np.uint8), "opaque"
    is_cut_out = ((alpha > 16) & (alpha < 240)).mean() < 0.1 * (alpha < 240).mean()
    return pixels, "mask" if is_cut_out else "blend"
