"""Draws chosen vertex lists with one multi-draw per domain and query."""

from typing import Any

import numpy as np

from ..drawing.game import Game
from ..gl import enums as GL
from ..gl.api import Api
from ..scene.arrays import Array, run_lengths, run_starts
from ..scene.boxes import to_corners
from .groups import Cursor
from .members import Member, Members


class MergedDraws(Game):
    def __init__(self, api: Api, members: Members) -> None:
        self._api, self._members = api, members
        self._model_locations: dict[Any, int] = {}
        self._program: Any = None

    def sequence(self, slots: Array) -> Array:
        return self._members.items.owner[slots].astype(np.int64) << 32 | self._members.spans[slots, 0]

    def owner_of(self, slot: int) -> object:
        return self._members.all[self._members.items.owner[slot]].group

    def describe(self, slot: int) -> str:
        low, high = (corner.round(2).tolist() for corner in to_corners(self._members.items.bvh.boxes[slot]))
        return f"the vertex list of {self.owner_of(slot)!r} between {low} and {high}"

    def draw(self, slots: Array, queries: Array, in_order: bool) -> int:
        api, members = self._api, self._members
        numbers, (starts, sizes) = members.items.owner[slots], members.spans[slots].T
        if not in_order:
            # Near to far would be slightly faster, but the batch's order settles ties as a Batch does.
            order = np.lexsort((starts, queries, numbers))
            numbers, queries, starts, sizes = numbers[order], queries[order], starts[order], sizes[order]
        call = numbers.astype(np.int64) << 32 | queries
        joins = np.append(False, (call[1:] == call[:-1]) & (starts[1:] == (starts + sizes)[:-1]))
        kept = (~joins).nonzero()[0]
        counts = np.add.reduceat(sizes, kept).astype(np.int32)
        firsts, offsets = starts[kept].astype(np.int32), starts[kept].astype(np.intp) * 4
        begins = run_starts(call[kept])
        calls = np.array([numbers[kept[begins]], queries[kept[begins]], begins, run_lengths(begins, len(kept))])

        counts_at, firsts_at, offsets_at = (array.ctypes.data for array in (counts, firsts, offsets))
        cursor, current, self._program = Cursor(), -1, None
        matrices_at = members.matrices.ctypes.data
        for number, query, begin, length in calls.T.tolist():
            if number != current:
                current, member = number, members.all[number]
                self._enter(member, cursor, matrices_at + 64 * number)
            try:
                if query:
                    api.BeginConditionalRender(query, GL.QUERY_WAIT)
                if member.tracker.indexed:
                    where = offsets_at + offsets.itemsize * begin
                    api.MultiDrawElements(GL.TRIANGLES, counts_at + 4 * begin, GL.UNSIGNED_INT, where, length)
                else:
                    api.MultiDrawArrays(GL.TRIANGLES, firsts_at + 4 * begin, counts_at + 4 * begin, length)
            finally:
                if query:
                    api.EndConditionalRender()
        cursor.move_to(())
        return len(begins)

    def _enter(self, member: Member, cursor: Cursor, matrix_at: int) -> None:
        api = self._api
        if member.is_model:
            # What its set_state does, in a tenth of the time.
            (group,) = member.chain
            if group.program is not self._program:
                cursor.move_to(())
                self._program = program = group.program
                if program not in self._model_locations:
                    self._model_locations[program] = program.uniforms["model"]["location"]
                api.UseProgram(program.id)
                api.ActiveTexture(GL.TEXTURE0)
            if member.is_textured:
                api.BindTexture(group.texture.target, group.texture.id)
            api.UniformMatrix4fv(self._model_locations[group.program], 1, False, matrix_at)
        else:
            cursor.move_to(member.chain)
            self._program = None
        api.BindVertexArray(member.tracker.domain.vao.id)
        for buffer in member.tracker.buffers:
            buffer.commit()
