"""Draws the host's own vertex arrays, in the host's state. Nothing here goes through the state guard."""

import ctypes
import re

import numpy as np

from ..spatial.types import Integers, Matrices
from . import enums as GL
from .context import Context

_CAMERA_NAME = re.compile(rb"(?!.*(light|shadow|sun|prev)).*(view|proj|cam|mvp|(\b|_)(vp|mv)(\b|_))", re.IGNORECASE)
_LONGEST_NAME = 256


class TriangleRanges:
    """Ranges of triangles in the host's vertex arrays, given by their first index or vertex and their length."""

    def __init__(self, context: Context, starts: Integers, sizes: Integers) -> None:
        self._api = context.api
        self._arrays = sizes.astype(np.int32), starts.astype(np.int32), starts.astype(np.intp) * 4
        self._sizes_at, self._starts_at, self._offsets_at = (array.ctypes.data for array in self._arrays)
        self._offset_bytes = self._arrays[2].itemsize

    def draw(self, indexed: bool, first: int, count: int) -> None:
        """Draws `count` of the ranges in one call, from the bound vertex array."""
        api = self._api
        sizes = self._sizes_at + 4 * first
        if indexed:
            offsets = self._offsets_at + self._offset_bytes * first
            api.MultiDrawElements(GL.TRIANGLES, sizes, GL.UNSIGNED_INT, offsets, count)
        else:
            api.MultiDrawArrays(GL.TRIANGLES, self._starts_at + 4 * first, sizes, count)


def use_host_program(context: Context, program: int) -> None:
    """It also selects the first texture unit."""
    context.api.UseProgram(program)
    context.api.ActiveTexture(GL.TEXTURE0)


def bind_host_vertex_array(context: Context, name: int) -> None:
    context.api.BindVertexArray(name)


def bind_host_texture(context: Context, target: int, name: int) -> None:
    context.api.BindTexture(target, name)


def bind_host_indices(context: Context, buffer: int) -> None:
    """It changes the bound vertex array."""
    context.api.BindBuffer(GL.ELEMENT_ARRAY_BUFFER, buffer)


def set_host_matrix(context: Context, location: int, matrices: Matrices, index: int) -> None:
    context.api.UniformMatrix4fv(location, 1, False, matrices[index].tobytes())


def host_program(context: Context) -> int:
    return context.api.integer(GL.CURRENT_PROGRAM)


def has_own_camera(context: Context, program: int) -> bool:
    """Whether it lacks pyglet's block of window matrices, or has a matrix beside it that is named like a camera's."""
    api = context.api
    if not program or api.GetUniformBlockIndex(program, b"WindowBlock") == GL.INVALID_INDEX:
        return True
    name = ctypes.create_string_buffer(_LONGEST_NAME)
    size = ctypes.c_int()
    kind = ctypes.c_uint()
    for index in range(api.ask(api.GetProgramiv, program, GL.ACTIVE_UNIFORMS)):
        api.GetActiveUniform(program, index, len(name), None, ctypes.byref(size), ctypes.byref(kind), name)
        is_in_block = (
            api.ask(api.GetActiveUniformsiv, program, 1, ctypes.byref(ctypes.c_uint(index)), GL.UNIFORM_BLOCK_INDEX)
            >= 0
        )
        if kind.value == GL.FLOAT_MAT4 and not is_in_block and _CAMERA_NAME.match(name.value):
            return True
    return False
