"""The GL textures of a scene's materials."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from .. import tuning
from ..gl.context import Context
from ..gl.textures import GlTexture, upload_texture, upload_texture_array
from ..scene.material import Texture

MOST_PAGES = 256  # the fewest array layers that GL 3.3 promises


class Page(NamedTuple):
    """Where a texture lies in a texture array."""

    array: GlTexture
    number: int


class PlainTextures:
    """2D textures, which is what a game's shaders sample."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self.uploaded: dict[Texture, GlTexture] = {}

    def update(self, wanted: Collection[Texture]) -> None:
        for texture in self.uploaded.keys() - wanted:
            self.uploaded.pop(texture).delete(self._context)
        for texture in wanted:
            if texture not in self.uploaded:
                self.uploaded[texture] = upload_texture(self._context, texture)

    def release(self) -> None:
        self.update(())


class TextureArrays:
    """For the library's shaders: alike textures as the pages of one array, so that they draw in one batch.

    An array holds textures that arrived together, and never grows: GL can only make the mipmaps of all pages at once.
    """

    def __init__(self, context: Context) -> None:
        self._context = context
        self.places: dict[Texture, Page] = {}
        self._sizes: dict[GlTexture, int] = {}

    def update(self, wanted: Collection[Texture]) -> None:
        self._drop_unused(wanted)
        alike = defaultdict(list)
        for texture in wanted:
            if texture not in self.places:
                alike[texture.pixels.shape[:2], texture.wrap, texture.smooth].append(texture)
        for ((height, width), _, _), textures in alike.items():
            step = min(max(tuning.MOST_ARRAY_PIXELS // (width * height), 1), MOST_PAGES)
            for first in range(0, len(textures), step):
                pages = textures[first : first + step]
                array = upload_texture_array(self._context, pages)
                self._sizes[array] = len(pages)
                self.places |= {texture: Page(array, number) for number, texture in enumerate(pages)}

    def release(self) -> None:
        self.update(())

    def _drop_unused(self, wanted: Collection[Texture]) -> None:
        """An array that is mostly unused goes too. Its other textures are then uploaded again."""
        kept: defaultdict[GlTexture, dict[Texture, Page]] = defaultdict(dict)
        for texture in wanted:
            if place := self.places.get(texture):
                kept[place.array][texture] = place
        self.places = {}
        for array, size in list(self._sizes.items()):
            if len(kept[array]) >= size * tuning.LEAST_USED_PAGES:
                self.places |= kept[array]
            else:
                array.delete(self._context)
                del self._sizes[array]
