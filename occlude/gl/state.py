"""Borrows GL state from the host and gives it back.

moderngl caches state and never reads it again, so it cannot know what a host has set.
"""

import ctypes
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from . import enums as GL
from .api import Api

_CHANGED = object()  # equal to no value
ALL_CHANNELS = 0x01010101  # a colour mask, as its four GLbooleans in one integer
_TEXTURE_BINDINGS = {
    GL.TEXTURE_2D: GL.TEXTURE_BINDING_2D,
    GL.TEXTURE_2D_ARRAY: GL.TEXTURE_BINDING_2D_ARRAY,
    GL.TEXTURE_3D: GL.TEXTURE_BINDING_3D,
    GL.TEXTURE_BUFFER: GL.TEXTURE_BINDING_BUFFER,
    GL.TEXTURE_CUBE_MAP: GL.TEXTURE_BINDING_CUBE_MAP,
}


class Setting:
    """One piece of GL state. While borrowed, `set` calls GL only for a new value."""

    __slots__ = ("_borrowed", "_write", "read", "value")

    def __init__(self, borrowed: dict["Setting", Any], read: Callable[[], Any], write: Callable[[Any], None]) -> None:
        self._borrowed = borrowed  # the host's value of each setting that has been read
        self.read = read
        self._write = write
        self.value: Any = None  # None while it is unknown

    def get(self) -> Any:
        if self.value is None:
            self.value = self.read()
            self._borrowed.setdefault(self, self.value)
        return self.value

    def set(self, value: Any) -> None:
        if value != self.value and (self.value is not None or value != self.get()):
            self.value = value
            self._write(value)

    def give_back(self) -> None:
        """Sets the host's value again."""
        if self in self._borrowed:
            self.set(self._borrowed[self])

    def expect_change(self) -> None:
        """Call this before something else, such as moderngl, changes the setting."""
        self.get()
        self.value = _CHANGED


class State:
    """All the state that the library touches. `with state:` restores what was set inside."""

    def __init__(self, api: Api) -> None:
        self._api = api
        self._borrowed: dict[Setting, Any] = {}
        self._switches: dict[int, Setting] = {}
        self._units: dict[tuple[int, int], Setting] = {}
        self._storage: list[Setting] = []
        self.program = self._integer(GL.CURRENT_PROGRAM, api.UseProgram)
        self.vertex_array = self._integer(GL.VERTEX_ARRAY_BINDING, api.BindVertexArray)
        self._existence_tests = {self.program: api.IsProgram, self.vertex_array: api.IsVertexArray}
        self.active_texture = self._integer(GL.ACTIVE_TEXTURE, api.ActiveTexture)
        self.array_buffer = self._buffer(GL.ARRAY_BUFFER, GL.ARRAY_BUFFER_BINDING)
        self.indirect_buffer = self._buffer(GL.DRAW_INDIRECT_BUFFER, GL.DRAW_INDIRECT_BUFFER_BINDING)
        self.query_buffer = self._buffer(GL.QUERY_BUFFER, GL.QUERY_BUFFER_BINDING)
        self.unpack_buffer = self._buffer(GL.PIXEL_UNPACK_BUFFER, GL.PIXEL_UNPACK_BUFFER_BINDING)
        self.depth_function = self._integer(GL.DEPTH_FUNC, api.DepthFunc)
        self.depth_mask = self._integer(GL.DEPTH_WRITEMASK, api.DepthMask)
        self.culled_face = self._integer(GL.CULL_FACE_MODE, api.CullFace)
        self.front_face = self._integer(GL.FRONT_FACE, api.FrontFace)
        self.polygon_mode = self._integer(GL.POLYGON_MODE, partial(api.PolygonMode, GL.FRONT_AND_BACK))
        self.line_width = self._setting(lambda: api.floats(GL.LINE_WIDTH)[0], api.LineWidth)
        self.stencil_masks = [
            self._integer(name, partial(api.StencilMaskSeparate, face))
            for name, face in ((GL.STENCIL_WRITEMASK, GL.FRONT), (GL.STENCIL_BACK_WRITEMASK, GL.BACK))
        ]
        self.unpacking = self._pixel_store(
            GL.UNPACK_ALIGNMENT, GL.UNPACK_ROW_LENGTH, GL.UNPACK_SKIP_ROWS, GL.UNPACK_SKIP_PIXELS, GL.UNPACK_SKIP_IMAGES
        )
        self.storage_buffer = self._buffer(GL.SHADER_STORAGE_BUFFER, GL.SHADER_STORAGE_BUFFER_BINDING)
        self.copy_buffer = self._buffer(GL.COPY_WRITE_BUFFER, GL.COPY_WRITE_BUFFER_BINDING)
        self.pack_buffer = self._buffer(GL.PIXEL_PACK_BUFFER, GL.PIXEL_PACK_BUFFER_BINDING)
        self.packing = self._pixel_store(GL.PACK_ALIGNMENT, GL.PACK_ROW_LENGTH, GL.PACK_SKIP_ROWS, GL.PACK_SKIP_PIXELS)
        self.restart_index = self._integer(GL.PRIMITIVE_RESTART_INDEX, api.PrimitiveRestartIndex)
        self.renderbuffer = self._integer(GL.RENDERBUFFER_BINDING, partial(api.BindRenderbuffer, GL.RENDERBUFFER))
        self.framebuffers = [
            self._integer(name, partial(api.BindFramebuffer, target))
            for name, target in (
                (GL.DRAW_FRAMEBUFFER_BINDING, GL.DRAW_FRAMEBUFFER),
                (GL.READ_FRAMEBUFFER_BINDING, GL.READ_FRAMEBUFFER),
            )
        ]
        self.viewport = self._setting(lambda: tuple(api.integers(GL.VIEWPORT)), lambda box: api.Viewport(*box))
        self.depth_range = self._setting(
            lambda: tuple(api.doubles(GL.DEPTH_RANGE)[:2]), lambda ends: api.DepthRange(*ends)
        )
        self.clip_control = self._setting(
            lambda: (api.integer(GL.CLIP_ORIGIN), api.integer(GL.CLIP_DEPTH_MODE)),
            lambda modes: api.ClipControl(*modes),
        )
        # The plain calls would overwrite what a host has set for each of its colour attachments.
        draw_buffers = range(api.integer(GL.MAX_DRAW_BUFFERS))
        self.color_masks = [self._color_mask(index) for index in draw_buffers]
        self.blends = [self._blend(index) for index in draw_buffers]
        factors = (GL.BLEND_SRC_RGB, GL.BLEND_DST_RGB, GL.BLEND_SRC_ALPHA, GL.BLEND_DST_ALPHA)
        indices = draw_buffers if api.supports((4, 0), "draw_buffers_blend") else [None]
        self.blend_factors = [self._blending("BlendFuncSeparate", factors, index) for index in indices]
        equations = (GL.BLEND_EQUATION_RGB, GL.BLEND_EQUATION_ALPHA)
        self.blend_equations = [self._blending("BlendEquationSeparate", equations, index) for index in indices]
        self._rare = {self.viewport, self.depth_range, self.clip_control, self.renderbuffer, *self.framebuffers}
        self._rare |= {self.pack_buffer, *self.packing.values(), self.unpack_buffer, *self.unpacking.values()}
        self._usual: list[Setting] = []
        self._outer_scopes: list[dict[Setting, Any]] = []

    def switch(self, capability: int) -> Setting:
        """What glEnable and glDisable set."""
        if capability not in self._switches:
            api = self._api
            self._switches[capability] = self._setting(
                partial(api.IsEnabled, capability), lambda on: (api.Enable if on else api.Disable)(capability)
            )
        return self._switches[capability]

    def texture(self, unit: int, target: int) -> Setting:
        setting = self._on_unit(unit, _TEXTURE_BINDINGS[target], partial(self._api.BindTexture, target))
        self._existence_tests[setting] = self._api.IsTexture
        return setting

    def storage(self, index: int) -> Setting:
        """A shader storage binding, as its buffer, offset and size. Size 0 is the whole buffer."""
        if (index, GL.SHADER_STORAGE_BUFFER) not in self._units:
            api = self._api
            number = ctypes.c_int64()

            def read(name: int) -> int:
                api.GetInteger64i_v(name, index, ctypes.byref(number))
                return number.value

            def write(binding: tuple[int, int, int]) -> None:
                self.storage_buffer.expect_change()
                if binding[2]:
                    api.BindBufferRange(GL.SHADER_STORAGE_BUFFER, index, *binding)
                else:
                    api.BindBufferBase(GL.SHADER_STORAGE_BUFFER, index, binding[0])

            names = (GL.SHADER_STORAGE_BUFFER_BINDING, GL.SHADER_STORAGE_BUFFER_START, GL.SHADER_STORAGE_BUFFER_SIZE)
            setting = self._setting(lambda: tuple(map(read, names)), write)
            self._units[index, GL.SHADER_STORAGE_BUFFER] = setting
            self._storage.append(setting)
        return self._units[index, GL.SHADER_STORAGE_BUFFER]

    def give_back_storage(self) -> None:
        """A game's shader may read the game's own storage buffers."""
        for setting in self._storage:
            setting.give_back()

    def sampler(self, unit: int) -> Setting:
        return self._on_unit(unit, GL.SAMPLER_BINDING, partial(self._api.BindSampler, unit))

    def __enter__(self) -> "State":
        self._outer_scopes.append(dict(self._borrowed))  # a game's callable may draw another view
        self._drop()
        # Each glGet synchronises a threaded driver, so read in one go what was needed last time.
        for setting in self._usual:
            setting.value = self._borrowed[setting] = setting.read()
        return self

    def __exit__(self, *_: object) -> None:
        self._restore()
        if len(self._borrowed) > len(self._usual):
            self._usual = [setting for setting in self._borrowed if setting not in self._rare]
        self._drop()
        self._borrowed.update(self._outer_scopes.pop())
        self._forget()

    def lend(self) -> None:
        """Puts the host's state back for the host's code, which may then change anything."""
        self._restore()
        self._forget()

    @property
    def is_lent(self) -> bool:
        """Whether nothing has been set since `lend`."""
        return all(setting.value is _CHANGED for setting in self._borrowed)

    def _restore(self) -> None:
        for setting, value in list(self._borrowed.items()):
            if setting.value != value:
                # The host, or its garbage collector, may have deleted the object that was bound.
                exists = self._existence_tests.get(setting)
                setting.set(0 if exists and value and not exists(value) else value)
        for setting in (self.active_texture, self.storage_buffer):  # restoring the others may have changed these
            if setting.value is not None:
                setting.set(self._borrowed[setting])

    def _forget(self) -> None:
        for setting in self._borrowed:
            setting.value = _CHANGED

    def _drop(self) -> None:
        for setting in self._borrowed:
            setting.value = None
        self._borrowed.clear()

    def _setting(self, read: Callable[[], Any], write: Callable[[Any], None]) -> Setting:
        return Setting(self._borrowed, read, write)

    def _integer(self, name: int, write: Callable[[Any], None]) -> Setting:
        return self._setting(partial(self._api.integer, name), write)

    def _buffer(self, target: int, binding: int) -> Setting:
        setting = self._integer(binding, partial(self._api.BindBuffer, target))
        self._existence_tests[setting] = self._api.IsBuffer
        return setting

    def _pixel_store(self, *names: int) -> dict[int, Setting]:
        return {name: self._integer(name, partial(self._api.PixelStorei, name)) for name in names}

    def _color_mask(self, index: int) -> Setting:
        api = self._api
        return self._setting(
            partial(api.ask, api.GetBooleani_v, GL.COLOR_WRITEMASK, index),
            lambda mask: api.ColorMaski(index, *mask.to_bytes(4, "little")),
        )

    def _blend(self, index: int) -> Setting:
        api = self._api
        return self._setting(
            partial(api.IsEnabledi, GL.BLEND, index), lambda on: (api.Enablei if on else api.Disablei)(GL.BLEND, index)
        )

    def _blending(self, function: str, names: Iterable[int], index: int | None) -> Setting:
        api = self._api
        if index is None:
            return self._setting(lambda: tuple(map(api.integer, names)), lambda values: getattr(api, function)(*values))
        return self._setting(
            lambda: tuple(api.ask(api.GetIntegeri_v, name, index) for name in names),
            lambda values: getattr(api, function + "i")(index, *values),
        )

    def _on_unit(self, unit: int, binding: int, bind: Callable[[int], None]) -> Setting:
        if (unit, binding) not in self._units:

            def read() -> int:
                self.active_texture.set(GL.TEXTURE0 + unit)
                return self._api.integer(binding)

            def write(name: int) -> None:
                self.active_texture.set(GL.TEXTURE0 + unit)
                bind(name)

            self._units[unit, binding] = self._setting(read, write)
        return self._units[unit, binding]
