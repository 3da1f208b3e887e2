"""Draws boxes inside occlusion queries, without touching colour, depth or stencil."""

import numpy as np

from ..gl.buffers import new_buffer, replace
from ..gl.context import Context
from ..gl.draws import draw_in_queries
from ..gl.program import Program
from ..gl.vertex_arrays import VertexArray
from ..spatial.types import Floats, Integers, Matrix
from ..spatial.view import View
from .glsl import VERSION, read_shaders

_FACES = np.array([[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]], np.uint32)
_INDICES = _FACES[:, [0, 1, 2, 0, 2, 3]].ravel()
_CORNER = np.dtype([("corner", "f4", 3)])


class BoxDrawer:
    """One is shared by all who query in a context."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._program = Program(context, VERSION + read_shaders("box.vert"), VERSION + read_shaders("box.frag"))
        self._corners = new_buffer(context)
        self._indices = new_buffer(context)
        self._capacity = 0
        self._vertex_array = VertexArray(context, self._indices)
        self._vertex_array.add_attributes(self._corners, _CORNER)

    def prepare(self, view: View, matrix: Matrix, corners: Floats) -> None:
        """Uploads the boxes for the next `query`, and sets the state for them."""
        if len(corners) > self._capacity:
            self._capacity = 2 * len(corners)
            replace(self._indices, np.arange(self._capacity, dtype=np.uint32)[:, None] * 8 + _INDICES)
        replace(self._corners, corners)
        self._context.raster.for_boxes(view)
        self._program.use({"box_matrix": matrix.astype(np.float32).tobytes()})
        self._vertex_array.bind()

    def query(self, counts: Integers, names: list[int]) -> None:
        """Each query covers the next of `counts` boxes."""
        draw_in_queries(self._context, names, counts * len(_INDICES))

    def release(self) -> None:
        for part in (self._vertex_array, self._program, self._corners, self._indices):
            part.release()
