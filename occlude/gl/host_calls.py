"""Draws the host's own vertex arrays, in the host's state. Nothing here goes through the state guard."""

import ctypes
import re
from collections.abc import Iterator

import numpy as np

from ..spatial.types import Integers, Matrices
from . import enums as GL
from .context import Context

_CAMERA_NAME = re.compile(rb"(?!.*(light|shadow|sun|prev)).*(view|proj|cam|mvp|(\b|_)(vp|mv)(\b|_))", re.IGNORECASE)
_MODEL_NAME = re.compile(rb"(?!.*(normal|tex|uv|prev)).*(model|world|object|transform)", re.IGNORECASE)
_IDENTITY = np.eye(4).ravel().tolist()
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
    if not program or context.api.GetUniformBlockIndex(program, b"WindowBlock") == GL.INVALID_INDEX:
        return True
    return any(map(_CAMERA_NAME.match, _matrix_names(context, program)))


def model_matrix_locations(context: Context, program: int) -> list[int]:
    """Those of its matrices that are named like a model's."""
    names = (name for name in _matrix_names(context, program) if not _CAMERA_NAME.match(name))
    return [context.api.GetUniformLocation(program, name) for name in names if _MODEL_NAME.match(name)]


def holds_identity(context: Context, program: int, location: int) -> bool:
    context.api.GetUniformfv(program, location, values := (ctypes.c_float * 16)())
    return values[:] == _IDENTITY


def _matrix_names(context: Context, program: int) -> Iterator[bytes]:
    """Of its mat4 uniforms outside blocks."""
    api = context.api
    name = ctypes.create_string_buffer(_LONGEST_NAME)
    size = ctypes.c_int()
    kind = ctypes.c_uint()
    for index in range(api.ask(api.GetProgramiv, program, GL.ACTIVE_UNIFORMS) if program else 0):
        api.GetActiveUniform(program, index, len(name), None, ctypes.byref(size), ctypes.byref(kind), name)
        if kind.value == GL.FLOAT_MAT4 and api.GetUniformLocation(program, name) >= 0:
            yield name.value
