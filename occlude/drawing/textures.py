"""The GL textures of a scene's materials."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from ..errors import ContextError
from ..gl import enums as GL
from ..gl.context import Context
from ..scene.material import Texture
from .programs import IMAGE_UNIT

_WRAP = {"repeat": GL.REPEAT, "clamp": GL.CLAMP_TO_EDGE, "mirror": GL.MIRRORED_REPEAT}
MOST_PAGES = 256  # the fewest array layers that GL 3.3 promises
MOST_ALBUM_PIXELS = 2**24  # bounds what is uploaded again when an album is repacked


class Textures:
    """Plain 2D textures, which is what a game's shaders sample."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self.names: dict[Texture, int] = {}

    def update(self, wanted: Collection[Texture]) -> None:
        api = self._context.api
        if unused := self.names.keys() - wanted:
            api.delete(api.DeleteTextures, *map(self.names.pop, unused))
        for texture in wanted:
            if texture not in self.names:
                self.names[texture] = _upload(self._context, GL.TEXTURE_2D, [texture])

    def release(self) -> None:
        self.update(())


class Albums:
    """For the library's shaders: alike textures as the pages of one array, so that they draw in one batch.

    An album holds textures that arrived together, and never grows: GL can only make the mipmaps of all pages at once.
    """

    def __init__(self, context: Context) -> None:
        self._context = context
        self.places: dict[Texture, tuple[int, int]] = {}  # the album's name, and the page
        self._sizes: dict[int, int] = {}

    def update(self, wanted: Collection[Texture]) -> None:
        api = self._context.api
        kept: defaultdict[int, dict[Texture, tuple[int, int]]] = defaultdict(dict)
        for texture in wanted:
            if place := self.places.get(texture):
                kept[place[0]][texture] = place
        self.places = {}
        for name, size in list(self._sizes.items()):
            if 2 * len(kept[name]) >= size:
                self.places |= kept[name]
            else:  # mostly unused
                api.delete(api.DeleteTextures, name)
                del self._sizes[name]
        alike = defaultdict(list)
        for texture in wanted:
            if texture not in self.places:
                alike[texture.pixels.shape[:2], texture.wrap, texture.smooth].append(texture)
        for ((height, width), _, _), textures in alike.items():
            step = min(max(MOST_ALBUM_PIXELS // (width * height), 1), MOST_PAGES)
            for pages in (textures[first : first + step] for first in range(0, len(textures), step)):
                name = _upload(self._context, GL.TEXTURE_2D_ARRAY, pages)
                self._sizes[name] = len(pages)
                self.places |= {texture: (name, page) for page, texture in enumerate(pages)}

    def release(self) -> None:
        self.update(())


def _upload(context: Context, target: int, pages: Sequence[Texture]) -> int:
    api, state, first = context.api, context.state, pages[0]
    height, width, _ = first.pixels.shape
    if max(width, height) > (limit := api.integer(GL.MAX_TEXTURE_SIZE)):
        raise ContextError(f"a texture of {width}x{height} pixels is over this driver's limit of {limit}")
    name = api.create(api.GenTextures)
    state.texture(IMAGE_UNIT, target).expect_change()  # the name may be that of one just deleted while bound
    state.texture(IMAGE_UNIT, target).set(name)
    state.unpack_buffer.set(0)
    for option, setting in state.unpacking.items():
        setting.set(1 if option == GL.UNPACK_ALIGNMENT else 0)
    if target == GL.TEXTURE_2D:
        api.TexImage2D(target, 0, GL.RGBA8, width, height, 0, *_pixels_of(first))
    else:
        api.TexImage3D(target, 0, GL.RGBA8, width, height, len(pages), 0, GL.RGBA, GL.UNSIGNED_BYTE, None)
        for page, texture in enumerate(pages):
            api.TexSubImage3D(target, 0, 0, 0, page, width, height, 1, *_pixels_of(texture))
    api.GenerateMipmap(target)
    for parameter, value in {
        GL.TEXTURE_WRAP_S: _WRAP[first.wrap[0]],
        GL.TEXTURE_WRAP_T: _WRAP[first.wrap[1]],
        GL.TEXTURE_MAG_FILTER: GL.LINEAR if first.smooth else GL.NEAREST,
        GL.TEXTURE_MIN_FILTER: GL.LINEAR_MIPMAP_LINEAR if first.smooth else GL.NEAREST_MIPMAP_LINEAR,
    }.items():
        api.TexParameteri(target, parameter, value)
    return name


def _pixels_of(texture: Texture) -> tuple[int, int, int]:
    return GL.RGBA if texture.pixels.shape[2] == 4 else GL.RGB, GL.UNSIGNED_BYTE, texture.pixels.ctypes.data
