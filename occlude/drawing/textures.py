"""The GL textures of a scene's materials. Each is uploaded with its first user, and goes with its last."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from .. import tuning
from ..gl.context import Context
from ..gl.textures import GlTexture, new_texture_array, upload_page, upload_texture, upload_texture_array
from ..scene.texture import Texture

MOST_PAGES = 256  # the fewest array layers that GL 3.3 promises


class Page(NamedTuple):
    """Where a texture lies in a texture array."""

    array: GlTexture
    number: int


class PlainTextures:
    """2D textures, for a game's uniforms and for those of its shaders that cannot read pages."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self.uploaded: dict[Texture, GlTexture] = {}
        self._users = Counter[Texture]()

    def acquire(self, textures: Iterable[Texture]) -> None:
        for texture in textures:
            if texture not in self.uploaded:
                self.uploaded[texture] = upload_texture(self._context, texture)
            self._users[texture] += 1

    def drop(self, textures: Iterable[Texture]) -> None:
        for texture in _unused_after(textures, self._users):
            self.uploaded.pop(texture).delete(self._context)

    def release(self) -> None:
        self.drop(list(self._users.elements()))


@dataclass(eq=False)
class _Array:
    """One texture array."""

    texture: GlTexture
    size: int
    free: list[int]


class TextureArrays:
    """Alike textures as the pages of one array, so that they draw in one batch.

    The first array of a kind is just large enough. Where more of that kind arrive, the next has pages to spare.
    """

    def __init__(self, context: Context) -> None:
        self._context = context
        self.pages: dict[Texture, Page] = {}
        self._users = Counter[Texture]()
        self._arrays: defaultdict[object, dict[GlTexture, _Array]] = defaultdict(dict)  # by kind

    def acquire(self, textures: Iterable[Texture]) -> None:
        new: defaultdict[object, list[Texture]] = defaultdict(list)
        for texture in textures:
            if texture not in self._users:
                new[_kind(texture)].append(texture)
            self._users[texture] += 1
        for kind, alike in new.items():
            self._place(alike, self._arrays[kind])

    def drop(self, textures: Iterable[Texture]) -> None:
        for texture in _unused_after(textures, self._users):
            page = self.pages.pop(texture)
            arrays = self._arrays[_kind(texture)]
            array = arrays[page.array]
            array.free.append(page.number)
            if len(array.free) == array.size:
                arrays.pop(page.array).texture.delete(self._context)
            if not arrays:
                del self._arrays[_kind(texture)]

    def release(self) -> None:
        self.drop(list(self._users.elements()))

    def _place(self, textures: list[Texture], arrays: dict[GlTexture, _Array]) -> None:
        height, width, _ = textures[0].pixels.shape
        most = min(max(tuning.MOST_ARRAY_PIXELS // (width * height), 1), MOST_PAGES)
        held = sum(array.size for array in arrays.values())
        least = min(max(2 * held, tuning.SPARE_ARRAY_PIXELS // (width * height)), most) if held else 0
        while textures:
            # The fullest comes first, so that the emptiest may drain and go.
            array = min((each for each in arrays.values() if each.free), key=lambda each: len(each.free), default=None)
            if array:
                page = Page(array.texture, array.free.pop())
                upload_page(self._context, *page, textures[-1])
                self.pages[textures.pop()] = page
            elif len(textures) < least:
                made = new_texture_array(self._context, textures[0], least)
                arrays[made] = _Array(made, least, list(range(least)))
            else:
                pages = textures[:most]
                del textures[:most]
                made = upload_texture_array(self._context, pages)
                arrays[made] = _Array(made, len(pages), [])
                self.pages |= {texture: Page(made, number) for number, texture in enumerate(pages)}


def _kind(texture: Texture) -> object:
    return texture.pixels.shape[:2], texture.wrap, texture.smooth


def _unused_after(textures: Iterable[Texture], users: Counter[Texture]) -> Iterable[Texture]:
    for texture in textures:
        users[texture] -= 1
        if not users[texture]:
            del users[texture]
            yield texture
