"""Makes and binds textures."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import moderngl

from ..errors import ContextError
from ..scene.texture import Texture
from ..spatial.types import Bytes
from . import enums as GL
from .buffers import new_buffer
from .context import Context

_WRAP = {"repeat": GL.REPEAT, "clamp": GL.CLAMP_TO_EDGE, "mirror": GL.MIRRORED_REPEAT}
_MODERNGL_TARGETS = {
    moderngl.Texture: GL.TEXTURE_2D,
    moderngl.TextureArray: GL.TEXTURE_2D_ARRAY,
    moderngl.Texture3D: GL.TEXTURE_3D,
    moderngl.TextureCube: GL.TEXTURE_CUBE_MAP,
}


class GlTexture(NamedTuple):
    """A texture object, the library's or the host's."""

    target: int
    name: int

    def bind(self, context: Context, unit: int) -> None:
        context.state.texture(unit, self.target).set(self.name)
        context.state.sampler(unit).set(0)

    def delete(self, context: Context) -> None:
        context.state.texture(0, self.target).expect_change()  # deleting unbinds it
        context.api.delete(context.api.DeleteTextures, self.name)


def host_texture(value: Any) -> GlTexture | None:
    """What a texture of moderngl or pyglet holds; None for any other value."""
    if type(value) in _MODERNGL_TARGETS:
        return GlTexture(_MODERNGL_TARGETS[type(value)], value.glo)
    return GlTexture(value.target, value.id) if hasattr(value, "target") and hasattr(value, "id") else None


def upload_texture(context: Context, texture: Texture) -> GlTexture:
    made = _new_texture(context, GL.TEXTURE_2D, texture)
    height, width, _ = texture.pixels.shape
    context.api.TexImage2D(made.target, 0, GL.RGBA8, width, height, 0, *_layout_of(texture.pixels))
    context.api.GenerateMipmap(made.target)
    return made


def upload_texture_array(context: Context, pages: Sequence[Texture]) -> GlTexture:
    """The pages must be alike in size, wrap and filter."""
    api = context.api
    made = _new_texture(context, GL.TEXTURE_2D_ARRAY, pages[0])
    height, width, _ = pages[0].pixels.shape
    api.TexImage3D(made.target, 0, GL.RGBA8, width, height, len(pages), 0, GL.RGBA, GL.UNSIGNED_BYTE, None)
    for page, texture in enumerate(pages):
        api.TexSubImage3D(made.target, 0, 0, 0, page, width, height, 1, *_layout_of(texture.pixels))
    api.GenerateMipmap(made.target)
    for page, texture in enumerate(pages):
        if texture.has_own_mipmaps:
            _upload_levels(context, page, texture.mipmaps(), first=1)
    return made


def new_texture_array(context: Context, like: Texture, page_count: int) -> GlTexture:
    """An empty one, with all its mipmap levels, for `upload_page`."""
    made = _new_texture(context, GL.TEXTURE_2D_ARRAY, like)
    for level, size in enumerate(_level_sizes(like)):
        context.api.TexImage3D(made.target, level, GL.RGBA8, *size, page_count, 0, GL.RGBA, GL.UNSIGNED_BYTE, None)
    return made


def upload_page(context: Context, array: GlTexture, page: int, texture: Texture) -> None:
    """GL makes mipmaps only for all pages at once, so this page's are made here."""
    _bind_for_upload(context, array)
    _upload_levels(context, page, [texture.pixels, *texture.mipmaps()], first=0)


def require_fit(context: Context, texture: Texture) -> None:
    height, width, _ = texture.pixels.shape
    if max(width, height) > (limit := context.can.largest_texture):
        raise ContextError(f"a texture of {width}x{height} pixels is over this driver's limit of {limit}")


class BufferTexture:
    """A buffer that shaders read on one texture unit, as texels of four 32-bit numbers."""

    def __init__(self, context: Context, unit: int, unsigned: bool) -> None:
        self._context = context
        self._unit = unit
        self._format = GL.RGBA32UI if unsigned else GL.RGBA32F
        self._texture = GlTexture(GL.TEXTURE_BUFFER, context.api.create(context.api.GenTextures))
        self._binding = context.state.texture(unit, GL.TEXTURE_BUFFER)
        self.buffer = new_buffer(context)

    def resize(self, size: int) -> None:
        """Its contents are lost."""
        self.buffer.orphan(size)
        self.bind()
        self._context.state.active_texture.set(GL.TEXTURE0 + self._unit)
        self._context.api.TexBuffer(GL.TEXTURE_BUFFER, self._format, self.buffer.glo)

    def bind(self) -> None:
        self._binding.set(self._texture.name)

    def release(self) -> None:
        self._texture.delete(self._context)
        self.buffer.release()


def _upload_levels(context: Context, page: int, levels: Iterable[Bytes], first: int) -> None:
    """To a page of the bound array."""
    for level, pixels in enumerate(levels, first):
        height, width, _ = pixels.shape
        context.api.TexSubImage3D(GL.TEXTURE_2D_ARRAY, level, 0, 0, page, width, height, 1, *_layout_of(pixels))


def _bind_for_upload(context: Context, texture: GlTexture) -> None:
    """It also makes GL read tightly packed pixels."""
    state = context.state
    state.texture(0, texture.target).expect_change()  # the name may be that of one just deleted while bound
    state.texture(0, texture.target).set(texture.name)
    state.unpack_buffer.set(0)
    for option, setting in state.unpacking.items():
        setting.set(1 if option == GL.UNPACK_ALIGNMENT else 0)


def _new_texture(context: Context, target: int, like: Texture) -> GlTexture:
    """A bound texture without storage."""
    api = context.api
    require_fit(context, like)
    name = api.create(api.GenTextures)
    _bind_for_upload(context, GlTexture(target, name))
    for parameter, value in {
        GL.TEXTURE_WRAP_S: _WRAP[like.wrap[0]],
        GL.TEXTURE_WRAP_T: _WRAP[like.wrap[1]],
        GL.TEXTURE_MAG_FILTER: GL.LINEAR if like.smooth else GL.NEAREST,
        GL.TEXTURE_MIN_FILTER: GL.LINEAR_MIPMAP_LINEAR if like.smooth else GL.NEAREST_MIPMAP_LINEAR,
    }.items():
        api.TexParameteri(target, parameter, value)
    return GlTexture(target, name)


def _level_sizes(texture: Texture) -> list[tuple[int, int]]:
    height, width, _ = texture.pixels.shape
    return [(max(width >> level, 1), max(height >> level, 1)) for level in range(max(width, height).bit_length())]


def _layout_of(pixels: Bytes) -> tuple[int, int, int]:
    """Their format, type and address."""
    return GL.RGBA if pixels.shape[2] == 4 else GL.RGB, GL.UNSIGNED_BYTE, pixels.ctypes.data
