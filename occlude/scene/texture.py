"""Images for materials."""

from collections.abc import Iterator
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from ..spatial.arrays import frozen
from ..spatial.types import Bytes
from .mipmaps import smaller_levels

Wrap = Literal["repeat", "clamp", "mirror"]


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
        self._premultiplied: dict[float | None, Texture | None] = {}  # by cutoff; None if it would be the same

    def mipmaps(self) -> Iterator[Bytes]:
        """For the library: the levels after the first."""
        return smaller_levels(self.pixels)

    def premultiplied(self, cutoff: float | None) -> "Texture":
        """For the library: a copy to blend with or, given a cutoff, to mask with.

        With colours multiplied by alpha, the colour of a see-through texel cannot seep into its neighbours.
        """
        if cutoff not in self._premultiplied:
            if self.pixels.shape[2] == 3 or self.pixels[..., 3].min() == 255:
                self._premultiplied[cutoff] = None
            elif cutoff is None:
                self._premultiplied[cutoff] = Texture(_premultiplied(self.pixels), wrap=self.wrap, smooth=self.smooth)
            else:
                self._premultiplied[cutoff] = _CutOut(self, cutoff)
        return self._premultiplied[cutoff] or self


class _CutOut(Texture):
    """The alpha of its mipmaps is the share of the texels that pass the cutoff."""

    has_own_mipmaps = True

    def __init__(self, source: Texture, cutoff: float) -> None:
        super().__init__(_premultiplied(source.pixels), wrap=source.wrap, smooth=source.smooth)
        is_kept = source.pixels[..., 3:] >= cutoff * 255
        kept = np.where(is_kept, source.pixels | np.array([0, 0, 0, 255], np.uint8), np.uint8(0))
        self._mipmaps = list(smaller_levels(kept))

    def mipmaps(self) -> Iterator[Bytes]:
        return iter(self._mipmaps)


def _premultiplied(pixels: Bytes) -> Bytes:
    result = pixels.copy()
    result[..., :3] = (pixels[..., :3] * pixels[..., 3:].astype(np.uint16) + 127) // 255
    return result
