"""Finds the current GL context, and tells whether a given one is still current."""

import ctypes
import os
import sys
from collections.abc import Callable
from functools import cache

import moderngl

from ..errors import ContextError
from . import enums as GL
from .api import Api
from .state import State

_NO_CONTEXT = (
    "no OpenGL context is current in this thread: open a window, or create a standalone moderngl context, first"
)


class ContextMarker:
    """Tells one context from all others, on any window system.

    Contexts share buffers but never vertex arrays. So the marker is a vertex array that carries a
    random number, as the divisor of an attribute.
    """

    def __init__(self, api: Api, state: State) -> None:
        self._api = api
        self._vertex_array = api.create(api.GenVertexArrays)
        self._number = 1 + int.from_bytes(os.urandom(4)) // 4
        state.vertex_array.set(self._vertex_array)
        api.VertexAttribDivisor(0, self._number)

    def is_current(self) -> bool:
        api = self._api
        if not may_have_context() or not api.IsVertexArray(self._vertex_array):
            return False
        bound = api.integer(GL.VERTEX_ARRAY_BINDING)
        api.BindVertexArray(self._vertex_array)
        number = api.ask(api.GetVertexAttribiv, 0, GL.VERTEX_ATTRIB_ARRAY_DIVISOR)
        api.BindVertexArray(bound)
        return number == self._number

    def release(self) -> None:
        self._api.delete(self._api.DeleteVertexArrays, self._vertex_array)


def may_have_context() -> bool:
    """Without a current context, any GL call crashes on macOS. Other systems ignore the call."""
    return sys.platform != "darwin" or bool(_cgl_current_context()())


@cache
def _cgl_current_context() -> Callable[[], int | None]:
    function = ctypes.CDLL("/System/Library/Frameworks/OpenGL.framework/OpenGL").CGLGetCurrentContext
    function.restype = ctypes.c_void_p
    return function


def api_of(ctx: moderngl.Context) -> Api:
    try:
        return Api(ctx.mglo._context.load_opengl_function)
    except AttributeError:
        raise ContextError("the moderngl context has been released") from None


def require_current(api: Api) -> None:
    version = api.GetString(GL.VERSION) if may_have_context() else None
    if version is None:
        raise ContextError(_NO_CONTEXT)
    if api.version < (3, 3):
        raise ContextError(f"occlude needs OpenGL 3.3, and this context has {version.decode()}")


def current_moderngl_context() -> moderngl.Context:
    """`moderngl.get_context()`, without the changes that its first call makes to the host's state."""
    from _moderngl import DefaultLoader

    try:
        api = Api(DefaultLoader().load_opengl_function)
    except RuntimeError as error:
        raise ContextError(_NO_CONTEXT) from error
    require_current(api)
    with State(api) as state:
        switches = [state.switch(GL.TEXTURE_CUBE_MAP_SEAMLESS), state.switch(GL.PRIMITIVE_RESTART)]
        for setting in (*switches, *state.blend_factors, state.restart_index, state.renderbuffer):
            setting.expect_change()
        for framebuffer in state.framebuffers:
            framebuffer.set(0)  # or moderngl would inspect, and rebind, the host's attachments
        return moderngl.get_context()
