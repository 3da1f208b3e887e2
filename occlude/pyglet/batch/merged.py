"""Draws chosen vertex lists with one multi-draw per domain and query."""

from typing import Any

import numpy as np

from ...drawing.host_draws import HostDraws
from ...gl.context import Context
from ...gl.host_calls import (
    TriangleRanges,
    bind_host_texture,
    bind_host_vertex_array,
    set_host_matrix,
    use_host_program,
)
from ...spatial.arrays import run_lengths, run_starts
from ...spatial.boxes import to_corners
from ...spatial.types import Integers, QueryNames, Slots
from ...spatial.view import View
from .groups import Cursor
from .members import Member, Members


class MergedDraws(HostDraws):
    """A segment's side of one frame. `tests_greater` is the direction of its groups' depth test."""

    def __init__(self, members: Members, tests_greater: bool) -> None:
        self._members = members
        self._tests_greater = tests_greater
        self._model_locations: dict[Any, int] = {}
        self._program: Any = None
        self.has_view = False

    def accept(self, view: View) -> bool:
        self.has_view = True
        return view.nearer_is_greater == self._tests_greater

    def sequence(self, slots: Slots) -> Integers:
        return self._members.objects.owner[slots].astype(np.int64) << 32 | self._members.spans[slots, 0]

    def owner_of(self, slot: int) -> object:
        return self._members.all[self._members.objects.owner[slot]].group

    def describe(self, slot: int) -> str:
        low, high = (corner.round(2).tolist() for corner in to_corners(self._members.objects.bvh.boxes[slot]))
        return f"the vertex list of {self.owner_of(slot)!r} between {low} and {high}"

    def draw(self, context: Context, slots: Slots, queries: QueryNames, in_order: bool) -> int:
        members = self._members
        numbers = members.objects.owner[slots]
        starts, sizes = members.spans[slots].T
        if not in_order:
            # Near to far would be slightly faster, but the batch's order settles ties as a Batch does.
            order = np.lexsort((starts, queries, numbers))
            numbers = numbers[order]
            queries = queries[order]
            starts = starts[order]
            sizes = sizes[order]
        call = numbers.astype(np.int64) << 32 | queries
        joins_previous = np.append(False, (call[1:] == call[:-1]) & (starts[1:] == (starts + sizes)[:-1]))
        kept = (~joins_previous).nonzero()[0]
        triangles = TriangleRanges(context, starts[kept], np.add.reduceat(sizes, kept))
        firsts = run_starts(call[kept])
        calls = np.array([numbers[kept[firsts]], queries[kept[firsts]], firsts, run_lengths(firsts, len(kept))])

        cursor = Cursor()
        current = -1
        self._program = None
        matrices_at = members.matrices.ctypes.data
        for number, query, first, count in calls.T.tolist():
            if number != current:
                current = number
                member = members.all[number]
                if not member.is_model:  # a game's set_state runs outside any predicate
                    context.conditional.use(0)
                self._enter(context, member, cursor, matrices_at + members.matrices.strides[0] * number)
            context.conditional.use(query)
            triangles.draw(member.tracker.indexed, first, count)
        context.conditional.use(0)
        cursor.move_to(())
        return len(firsts)

    def _enter(self, context: Context, member: Member, cursor: Cursor, matrix_at: int) -> None:
        if member.is_model:
            # What its set_state does, in a tenth of the time.
            (group,) = member.chain
            if group.program is not self._program:
                context.conditional.use(0)
                cursor.move_to(())
                self._program = program = group.program
                if program not in self._model_locations:
                    self._model_locations[program] = program.uniforms["model"]["location"]
                use_host_program(context, program.id)
            if member.is_textured:
                bind_host_texture(context, group.texture.target, group.texture.id)
            set_host_matrix(context, self._model_locations[group.program], matrix_at)
        else:
            cursor.move_to(member.chain)
            self._program = None
        bind_host_vertex_array(context, member.tracker.domain.vao.id)
        for buffer in member.tracker.buffers:
            buffer.commit()
