"""The GL functions that moderngl does not offer, called through ctypes."""

import ctypes
from collections import deque
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

from ..errors import ContextError
from . import enums as GL

# A call keeps Python's lock. Letting go of it would hand a busy worker thread milliseconds, for each of hundreds of
# calls. Only 32-bit Windows has a calling convention of its own, for which ctypes offers no such thing.
_IS_32_BIT = ctypes.sizeof(ctypes.c_void_p) == 4
_FUNCTION = getattr(ctypes, "WINFUNCTYPE", ctypes.PYFUNCTYPE) if _IS_32_BIT else ctypes.PYFUNCTYPE
_TYPES: dict[str, Any] = {
    "-": None,
    "b": ctypes.c_ubyte,
    "i": ctypes.c_int,
    "u": ctypes.c_uint,
    "q": ctypes.c_uint64,
    "f": ctypes.c_float,
    "d": ctypes.c_double,
    "p": ctypes.c_void_p,
    "s": ctypes.c_char_p,
}
# The result's type, then the arguments'.
_SIGNATURES = {
    "ActiveTexture": "-u",
    "BeginConditionalRender": "-uu",
    "BeginQuery": "-uu",
    "BindBuffer": "-uu",
    "BindBufferBase": "-uuu",
    "BindBufferRange": "-uuupp",
    "BindFramebuffer": "-uu",
    "BindRenderbuffer": "-uu",
    "BindSampler": "-uu",
    "BindTexture": "-uu",
    "BindVertexArray": "-u",
    "BlendEquationSeparate": "-uu",
    "BlendEquationSeparatei": "-uuu",
    "BlendFuncSeparate": "-uuuu",
    "BlendFuncSeparatei": "-uuuuu",
    "BufferData": "-uppu",
    "CheckFramebufferStatus": "uu",
    "ClearBufferfv": "-uip",
    "ClientWaitSync": "upuq",
    "ClipControl": "-uu",
    "ColorMask": "-bbbb",
    "ColorMaski": "-ubbbb",
    "CopyBufferSubData": "-uuppp",
    "CullFace": "-u",
    "DeleteFramebuffers": "-ip",
    "DeleteQueries": "-ip",
    "DeleteRenderbuffers": "-ip",
    "DeleteSync": "-p",
    "DeleteTextures": "-ip",
    "DeleteVertexArrays": "-ip",
    "DepthFunc": "-u",
    "DepthMask": "-b",
    "DepthRange": "-dd",
    "Disable": "-u",
    "Disablei": "-uu",
    "DispatchCompute": "-uuu",
    "DrawArraysIndirect": "-up",
    "DrawBuffer": "-u",
    "DrawElements": "-uiup",
    "DrawElementsInstancedBaseVertex": "-uiupii",
    "Enable": "-u",
    "EnableVertexAttribArray": "-u",
    "Enablei": "-uu",
    "EndConditionalRender": "-",
    "EndQuery": "-u",
    "FenceSync": "puu",
    "Finish": "-",
    "Flush": "-",
    "FramebufferRenderbuffer": "-uuuu",
    "FrontFace": "-u",
    "GenFramebuffers": "-ip",
    "GenQueries": "-ip",
    "GenRenderbuffers": "-ip",
    "GenTextures": "-ip",
    "GenVertexArrays": "-ip",
    "GenerateMipmap": "-u",
    "GetActiveUniform": "-uuipppp",
    "GetBooleani_v": "-uup",
    "GetDoublev": "-up",
    "GetError": "u",
    "GetFloatv": "-up",
    "GetFramebufferAttachmentParameteriv": "-uuup",
    "GetInteger64i_v": "-uup",
    "GetIntegeri_v": "-uup",
    "GetIntegerv": "-up",
    "GetProgramiv": "-uup",
    "GetQueryObjectui64v": "-uup",
    "GetQueryObjectuiv": "-uup",
    "GetQueryiv": "-uup",
    "GetString": "su",
    "GetStringi": "suu",
    "GetUniformBlockIndex": "uus",
    "GetUniformLocation": "ius",
    "GetUniformfv": "-uip",
    "GetVertexAttribiv": "-uup",
    "IsBuffer": "bu",
    "IsEnabled": "bu",
    "IsEnabledi": "buu",
    "IsProgram": "bu",
    "IsTexture": "bu",
    "IsVertexArray": "bu",
    "LineWidth": "-f",
    "MemoryBarrier": "-u",
    "MultiDrawArrays": "-uppi",
    "MultiDrawElements": "-upupi",
    "MultiDrawElementsIndirect": "-uupii",
    "PixelStorei": "-ui",
    "PolygonMode": "-uu",
    "PopDebugGroup": "-",
    "PrimitiveRestartIndex": "-u",
    "PushDebugGroup": "-uuis",
    "QueryCounter": "-uu",
    "ReadPixels": "-iiiiuup",
    "RenderbufferStorage": "-uuii",
    "Scissor": "-iiii",
    "StencilMaskSeparate": "-uu",
    "TexBuffer": "-uuu",
    "TexImage2D": "-uiiiiiuup",
    "TexImage3D": "-uiiiiiiuup",
    "TexParameteri": "-uui",
    "TexSubImage3D": "-uiiiiiiiuup",
    "Uniform1i": "-ii",
    "UniformMatrix4fv": "-iibp",
    "UseProgram": "-u",
    "VertexAttribDivisor": "-uu",
    "VertexAttribIPointer": "-uiuip",
    "VertexAttribPointer": "-uiubip",
    "Viewport": "-iiii",
}


def in_turn(*calls: Iterator[Any]) -> None:
    """Makes the first call of each `map`, then the second of each, and so on, without a loop in Python."""
    deque(zip(*calls, strict=False), maxlen=0)


class Api:
    """`api.Flush()` is `glFlush()`. Any name resolves to some address, so ask `supports` first."""

    def __init__(self, load: Callable[[str], int]) -> None:
        self._load = load
        self._integers = (ctypes.c_int * 4)()
        self._floats = (ctypes.c_float * 4)()

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name not in _SIGNATURES:
            raise AttributeError(name)
        is_extension = name.startswith("Blend") and name.endswith("i") and self.version < (4, 0)
        address = self._load(f"gl{name}ARB" if is_extension else f"gl{name}")
        if not address:
            raise ContextError(f"this OpenGL driver has no gl{name}")
        function: Callable[..., Any] = _FUNCTION(*(_TYPES[code] for code in _SIGNATURES[name]))(address)
        setattr(self, name, function)
        return function

    def integer(self, name: int) -> int:
        self.GetIntegerv(name, self._integers)
        return self._integers[0]

    def integers(self, name: int) -> list[int]:
        self.GetIntegerv(name, self._integers)
        return self._integers[:]

    def floats(self, name: int) -> list[float]:
        self.GetFloatv(name, self._floats)
        return self._floats[:]

    def doubles(self, name: int) -> list[float]:
        self.GetDoublev(name, values := (ctypes.c_double * 4)())
        return values[:]

    def ask(self, getter: Callable[..., None], *arguments: object) -> int:
        """The integer that a glGet* function writes through its last argument."""
        self._integers[0] = 0
        getter(*arguments, self._integers)
        return self._integers[0]

    def create(self, generator: Callable[..., None]) -> int:
        return self.ask(generator, 1)

    def delete(self, deleter: Callable[..., None], *names: int) -> None:
        deleter(len(names), (ctypes.c_uint * len(names))(*names))

    @cached_property
    def version(self) -> tuple[int, int]:
        return self.ask(self.GetIntegerv, GL.MAJOR_VERSION), self.ask(self.GetIntegerv, GL.MINOR_VERSION)

    @cached_property
    def description(self) -> str:
        renderer, version = (self.GetString(name).decode(errors="replace") for name in (GL.RENDERER, GL.VERSION))
        return f"{renderer}, OpenGL {version}"

    @cached_property
    def extensions(self) -> frozenset[str]:
        count = self.integer(GL.NUM_EXTENSIONS)
        return frozenset(self.GetStringi(GL.EXTENSIONS, index).decode() for index in range(count))

    def supports(self, version: tuple[int, int], *extensions: str) -> bool:
        """Whether the context has that version, or else all of those GL_ARB extensions."""
        return self.version >= version or (
            bool(extensions) and all("GL_ARB_" + name in self.extensions for name in extensions)
        )
