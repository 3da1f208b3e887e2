"""The GL textures of a scene's materials."""

from collections.abc import Collection

from ..errors import ContextError
from ..gl import enums as GL
from ..gl.context import Context
from ..scene.material import Texture
from .programs import IMAGE_UNIT

_WRAP = {"repeat": GL.REPEAT, "clamp": GL.CLAMP_TO_EDGE, "mirror": GL.MIRRORED_REPEAT}


class Textures:
    def __init__(self, context: Context) -> None:
        self._context = context
        self.names: dict[Texture, int] = {}

    def update(self, wanted: Collection[Texture]) -> None:
        api = self._context.api
        if unused := self.names.keys() - wanted:
            api.delete(api.DeleteTextures, *map(self.names.pop, unused))
        for texture in wanted:
            if texture not in self.names:
                self.names[texture] = self._upload(texture)

    def release(self) -> None:
        self.update(())

    def _upload(self, texture: Texture) -> int:
        api, state = self._context.api, self._context.state
        height, width, channels = texture.pixels.shape
        if max(width, height) > (limit := api.integer(GL.MAX_TEXTURE_SIZE)):
            raise ContextError(f"a texture of {width}x{height} pixels is over this driver's limit of {limit}")
        name = api.create(api.GenTextures)
        state.texture(IMAGE_UNIT, GL.TEXTURE_2D).set(name)
        state.unpack_buffer.set(0)
        for option, setting in state.unpacking.items():
            setting.set(1 if option == GL.UNPACK_ALIGNMENT else 0)
        layout = GL.RGBA if channels == 4 else GL.RGB
        pixels = texture.pixels.ctypes.data
        api.TexImage2D(GL.TEXTURE_2D, 0, GL.RGBA8, width, height, 0, layout, GL.UNSIGNED_BYTE, pixels)
        api.GenerateMipmap(GL.TEXTURE_2D)
        for parameter, value in {
            GL.TEXTURE_WRAP_S: _WRAP[texture.wrap[0]],
            GL.TEXTURE_WRAP_T: _WRAP[texture.wrap[1]],
            GL.TEXTURE_MAG_FILTER: GL.LINEAR if texture.smooth else GL.NEAREST,
            GL.TEXTURE_MIN_FILTER: GL.LINEAR_MIPMAP_LINEAR if texture.smooth else GL.NEAREST_MIPMAP_LINEAR,
        }.items():
            api.TexParameteri(GL.TEXTURE_2D, parameter, value)
        return name
