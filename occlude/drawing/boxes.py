"""Draws boxes inside occlusion queries, without touching colour, depth or stencil."""

from itertools import accumulate, repeat

import numpy as np

from ..gl import enums as GL
from ..gl.api import in_turn
from ..gl.context import Context
from ..scene.arrays import Array
from ..scene.view import View
from .buffers import replace
from .programs import Program, box_program

_FACES = np.array([[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]], np.uint32)
_INDICES = _FACES[:, [0, 1, 2, 0, 2, 3]].ravel()


class BoxDrawer:
    def __init__(self, context: Context) -> None:
        self._context = context
        api = context.api
        self._program = box_program(context)
        self._corners = context.ctx.buffer(reserve=4, dynamic=True)
        self._indices = context.ctx.buffer(reserve=4)
        self._capacity = 0
        self._vertex_array = api.create(api.GenVertexArrays)
        context.state.vertex_array.set(self._vertex_array)
        api.BindBuffer(GL.ELEMENT_ARRAY_BUFFER, self._indices.glo)
        api.BindBuffer(GL.ARRAY_BUFFER, self._corners.glo)
        api.VertexAttribPointer(0, 3, GL.FLOAT, False, 0, None)
        api.EnableVertexAttribArray(0)

    def query(self, view: View, boxes: Array, counts: Array, names: list[int]) -> None:
        """Each query covers the next of `counts` boxes. None of them may touch the near plane."""
        if len(boxes) > self._capacity:
            self._capacity = 2 * len(boxes)
            replace(self._indices, np.arange(self._capacity, dtype=np.uint32)[:, None] * 8 + _INDICES)
        replace(self._corners, view.corners(boxes))
        set_box_state(self._context, view, self._program, self._vertex_array)
        api = self._context.api
        target, sizes = repeat(GL.ANY_SAMPLES_PASSED), (counts * len(_INDICES)).tolist()
        offsets = accumulate((counts * _INDICES.nbytes).tolist(), initial=0)
        in_turn(  # Ctrl-C cannot come between these, and so leaves no query open
            map(api.BeginQuery, target, names),
            map(api.DrawElements, repeat(GL.TRIANGLES), sizes, repeat(GL.UNSIGNED_INT), offsets),
            map(api.EndQuery, target),
        )
        api.Flush()

    def predicate_nothing(self, name: int) -> None:
        """An empty draw under the query just issued.

        To a GPU it is nothing. A driver that carries out predicates on the CPU would wait at the
        first real one anyway; after this, a poll finds the answers, and no real one is needed.
        """
        api = self._context.api
        try:
            api.BeginConditionalRender(name, GL.QUERY_WAIT)
            api.DrawElements(GL.TRIANGLES, 1, GL.UNSIGNED_INT, 0)  # too few for a triangle
        finally:
            api.EndConditionalRender()

    def release(self) -> None:
        self._context.api.delete(self._context.api.DeleteVertexArrays, self._vertex_array)
        for resource in (self._program, self._corners, self._indices):
            resource.release()


def set_box_state(context: Context, view: View, program: Program, vertex_array: int) -> None:
    state = context.state
    context.reset_pipeline(view.target)
    program.use({"box_matrix": view.box_matrix.astype(np.float32).tobytes()})
    state.vertex_array.set(vertex_array)
    for mask in state.color_masks[: view.target.outputs]:
        mask.set(0)
    state.depth_mask.set(0)
    state.depth_function.set(GL.GEQUAL if view.nearer_is_greater else GL.LEQUAL)
    state.switch(GL.CULL_FACE).set(1)
    state.front_face.set(GL.CW if view.clockwise else GL.CCW)
