"""Borrows GL state from the host and gives it back.

moderngl caches state and never reads it again, so it cannot know what a host has set.
"""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from . import enums as GL
from .api import Api

ALL_CHANNELS = 0x01010101  # a colour mask, as its four GLbooleans in one integer


class Setting:
    """One piece of GL state. While borrowed, `set` calls GL only for a new value."""

    __slots__ = ("_borrowed", "_read", "_write", "value")

    def __init__(self, borrowed: dict["Setting", Any], read: Callable[[], Any], write: Callable[[Any], None]) -> None:
        self._borrowed, self._read, self._write = borrowed, read, write
        self.value: Any = None  # None while it is unknown

    def get(self) -> Any:
        if self.value is None:
            self.value = self._read()
            self._borrowed.setdefault(self, self.value)
        return self.value

    def set(self, value: Any) -> None:
        if value != self.value and value != self.get():
            self.value = value
            self._write(value)

    def expect_change(self) -> None:
        """Call this before something else, such as moderngl, changes the setting."""
        self.get()
        self.value = None


class State:
    """All the state that the library touches. `with state:` restores what was set inside."""

    def __init__(self, api: Api) -> None:
        self._api = api
        self._borrowed: dict[Setting, Any] = {}
        self._switches: dict[int, Setting] = {}
        self._units: dict[tuple[int, int], Setting] = {}
        self.program = self._integer(GL.CURRENT_PROGRAM, self._use_program)
        self.vertex_array = self._integer(GL.VERTEX_ARRAY_BINDING, api.BindVertexArray)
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
        self.unpacking = {
            name: self._integer(name, partial(api.PixelStorei, name))
            for name in (GL.UNPACK_ALIGNMENT, GL.UNPACK_ROW_LENGTH, GL.UNPACK_SKIP_ROWS, GL.UNPACK_SKIP_PIXELS)
        }
        self.restart_index = self._integer(GL.PRIMITIVE_RESTART_INDEX, api.PrimitiveRestartIndex)
        self.renderbuffer = self._integer(GL.RENDERBUFFER_BINDING, partial(api.BindRenderbuffer, GL.RENDERBUFFER))
        self.framebuffers = [
            self._integer(name, partial(api.BindFramebuffer, target))
            for name, target in (
                (GL.DRAW_FRAMEBUFFER_BINDING, GL.DRAW_FRAMEBUFFER),
                (GL.READ_FRAMEBUFFER_BINDING, GL.READ_FRAMEBUFFER),
            )
        ]
        # The plain calls would overwrite what a host has set for each of its colour attachments.
        draw_buffers = range(api.integer(GL.MAX_DRAW_BUFFERS))
        self.color_masks = [self._color_mask(index) for index in draw_buffers]
        self.blend = self._setting(
            partial(api.IsEnabledi, GL.BLEND, 0), lambda on: (api.Enablei if on else api.Disablei)(GL.BLEND, 0)
        )
        factors = (GL.BLEND_SRC_RGB, GL.BLEND_DST_RGB, GL.BLEND_SRC_ALPHA, GL.BLEND_DST_ALPHA)
        indices = draw_buffers if api.supports((4, 0), "draw_buffers_blend") else [None]
        self.blend_factors = [self._blending("BlendFuncSeparate", factors, index) for index in indices]
        self.blend_equation = self._blending(
            "BlendEquationSeparate", (GL.BLEND_EQUATION_RGB, GL.BLEND_EQUATION_ALPHA), indices[0]
        )
        self._usual: list[Setting] = []

    def switch(self, capability: int) -> Setting:
        """What glEnable and glDisable set."""
        if capability not in self._switches:
            api = self._api
            self._switches[capability] = self._setting(
                partial(api.IsEnabled, capability), lambda on: (api.Enable if on else api.Disable)(capability)
            )
        return self._switches[capability]

    def texture(self, unit: int, target: int) -> Setting:
        binding = GL.TEXTURE_BINDING_2D if target == GL.TEXTURE_2D else GL.TEXTURE_BINDING_BUFFER
        return self._on_unit(unit, binding, partial(self._api.BindTexture, target))

    def sampler(self, unit: int) -> Setting:
        return self._on_unit(unit, GL.SAMPLER_BINDING, partial(self._api.BindSampler, unit))

    def __enter__(self) -> "State":
        # Each glGet synchronises a threaded driver, so read in one go what was needed last time.
        for setting in self._usual:
            setting.get()
        return self

    def __exit__(self, *_: object) -> None:
        self.restore()
        if len(self._borrowed) > len(self._usual):
            self._usual = list(self._borrowed)
        for setting in self._borrowed:
            setting.value = None
        self._borrowed.clear()

    def restore(self) -> None:
        for setting, value in list(self._borrowed.items()):
            if setting.value != value:
                setting.set(value)
        if self.active_texture in self._borrowed:  # restoring a texture may have changed it
            self.active_texture.set(self._borrowed[self.active_texture])

    def _setting(self, read: Callable[[], Any], write: Callable[[Any], None]) -> Setting:
        return Setting(self._borrowed, read, write)

    def _integer(self, name: int, write: Callable[[Any], None]) -> Setting:
        return self._setting(partial(self._api.integer, name), write)

    def _buffer(self, target: int, binding: int) -> Setting:
        return self._integer(binding, partial(self._api.BindBuffer, target))

    def _use_program(self, program: int) -> None:
        # A program that the host deleted while it was current ceases to exist once it is not.
        self._api.UseProgram(program if self._api.IsProgram(program) else 0)

    def _color_mask(self, index: int) -> Setting:
        api = self._api
        return self._setting(
            partial(api.ask, api.GetBooleani_v, GL.COLOR_WRITEMASK, index),
            lambda mask: api.ColorMaski(index, *mask.to_bytes(4, "little")),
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
