"""Draws the host's own vertex arrays, in the host's state. Nothing here goes through the state guard."""

import numpy as np

from ..spatial.types import Integers
from . import enums as GL
from .context import Context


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


def set_host_matrix(context: Context, location: int, address: int) -> None:
    context.api.UniformMatrix4fv(location, 1, False, address)
