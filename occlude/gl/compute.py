"""Compute shaders, and the storage buffers that they work in."""

from collections.abc import Iterable

import moderngl

from . import enums as GL
from .context import Context

_BARRIERS = (
    GL.SHADER_STORAGE_BARRIER_BIT
    | GL.COMMAND_BARRIER_BIT
    | GL.VERTEX_ATTRIB_ARRAY_BARRIER_BIT
    | GL.BUFFER_UPDATE_BARRIER_BIT
)


def bind_storage(context: Context, buffers: Iterable[moderngl.Buffer]) -> None:
    """They take the bindings from 0 on."""
    for index, buffer in enumerate(buffers):
        context.state.storage(index).set((buffer.glo, 0, 0))


def dispatch(context: Context) -> None:
    """Runs one work group of the program in use."""
    context.api.DispatchCompute(1, 1, 1)


def barrier(context: Context) -> None:
    """Has the GPU finish its shaders' writes before later shaders, draws or copies touch the same buffers."""
    context.api.MemoryBarrier(_BARRIERS)
