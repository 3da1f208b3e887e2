"""Images for materials."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Literal, get_args
from weakref import WeakKeyDictionary, WeakValueDictionary

import numpy as np
from numpy.typing import ArrayLike

from ..spatial.arrays import frozen
from ..spatial.types import Bytes
from .mipmaps import smaller_levels

Wrap = Literal["repeat", "clamp", "mirror"]
_ALPHA_STEP = 16
# Materials keep them alive. They are not in the textures themselves, which could then not be pickled.
_copies: WeakKeyDictionary["Texture", WeakValueDictionary[int | None, "Texture"]] = WeakKeyDictionary()


class Texture:
    """An immutable (height, width, 3 or 4) uint8 image, or a Pillow one. Row 0 is the top, at v = 0, as in glTF."""

    has_own_mipmaps = False  # for the library: whether they differ from those that GL would make

    def __init__(self, pixels: ArrayLike, *, wrap: Wrap | tuple[Wrap, Wrap] = "repeat", smooth: bool = True) -> None:
        image = np.asarray(pixels.convert("RGBA") if hasattr(pixels, "convert") else pixels, order="C")
        if not isinstance(image.base, bytes):  # Pillow's pixels cannot change, and may be large
            image = image.copy()
        if image.dtype != np.uint8 or image.shape[2:] not in ((3,), (4,)) or not image.size:
            raise ValueError(
                f"a texture must be uint8 of shape (height, width, 3 or 4), not {image.dtype} {image.shape}"
            )
        self.pixels = frozen(image)
        self.wrap = (wrap, wrap) if isinstance(wrap, str) else (*wrap,)
        if len(self.wrap) != 2 or not set(self.wrap) <= set(get_args(Wrap)):
            raise ValueError(f"wrap must be one of {', '.join(get_args(Wrap))}, or a pair of them, not {wrap!r}")
        self.smooth = smooth

    def mipmaps(self) -> Iterator[Bytes]:
        """For the library: the levels after the first."""
        return smaller_levels(self.pixels)

    def premultiplied(self, cutoff: float | None) -> "Texture":
        """For the library: a copy to blend with or, given a cutoff, to mask with.

        With colours multiplied by alpha, the colour of a see-through texel cannot seep into its neighbours.
        """
        if self._is_opaque:
            return self
        least = None if cutoff is None else _least_kept_alpha(cutoff)
        copies = _copies.setdefault(self, WeakValueDictionary())
        if not (made := copies.get(least)):
            made = copies[least] = _Premultiplied(self, least)
        return made

    @cached_property
    def _is_opaque(self) -> bool:
        return self.pixels.shape[2] == 3 or self.pixels[..., 3].min() == 255


class _Premultiplied(Texture):
    """With a `least` alpha to keep, the alpha of its mipmaps is the share of the texels that are kept."""

    def __init__(self, source: Texture, least: int | None) -> None:
        pixels = source.pixels.copy()
        pixels[..., :3] = (pixels[..., :3] * pixels[..., 3:].astype(np.uint16) + 127) // 255
        super().__init__(pixels, wrap=source.wrap, smooth=source.smooth)
        self.has_own_mipmaps = least is not None
        if least is not None:
            solid = source.pixels | np.array([0, 0, 0, 255], np.uint8)
            self._mipmaps = list(smaller_levels(np.where(source.pixels[..., 3:] >= least, solid, np.uint8(0))))

    def mipmaps(self) -> Iterator[Bytes]:
        return iter(self._mipmaps) if self.has_own_mipmaps else super().mipmaps()


def _least_kept_alpha(cutoff: float) -> int:
    """In coarse steps, so that a cutoff that changes in every frame seldom needs another copy."""
    least = math.ceil(min(cutoff, 2) * 255)
    return least // _ALPHA_STEP * _ALPHA_STEP or least
