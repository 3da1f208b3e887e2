"""Draws chosen vertex lists with one multi-draw per domain and query."""

from typing import Any

import numpy as np

from ...drawing.host_draws import HostDraws
from ...gl.context import Context
from ...gl.host_calls import (
    TriangleRanges,
    bind_host_indices,
    bind_host_texture,
    bind_host_vertex_array,
    set_host_matrix,
    use_host_program,
)
from ...spatial.arrays import run_lengths, run_starts
from ...spatial.boxes import to_corners
from ...spatial.types import Integers, Matrices, QueryNames, Slots
from ...spatial.view import View
from .cursor import Cursor
from .entries import Entry
from .members import Members
from .pieces import Run
from .surroundings import Host, Surroundings


class MergedDraws(HostDraws):
    """A run's side of one frame, which starts in the surroundings of its first piece.

    `positions` and `matrices` are by the entries' numbers.
    """

    def __init__(self, run: Run, members: Members, positions: Integers, matrices: Matrices, host: Host) -> None:
        self._run = run
        self._members = members
        self._positions = positions
        self._matrices = matrices
        self._host = host
        self._piece_starts = np.array([piece.positions[0] for piece in run.pieces[1:]], np.int64)
        self._model_locations: dict[Any, int] = {}
        self._program: Any = None
        self._around = run.first.around
        self._cursor = Cursor()
        self.has_view = False

    def accept(self, view: View) -> bool:
        self.has_view = True
        return view.nearer_is_greater == self._run.first.verdict.tests_greater

    def sequence(self, slots: Slots) -> Integers:
        return self._positions[self._members.objects.owner[slots]] << 32 | self._members.spans[slots, 0]

    def owner_of(self, slot: int) -> object:
        return self._members.entries[self._members.objects.owner[slot]].node.group

    def describe(self, slot: int) -> str:
        low, high = (corner.round(2).tolist() for corner in to_corners(self._members.objects.bvh.boxes[slot]))
        return f"the vertex list of {self.owner_of(slot)!r} between {low} and {high}"

    def draw(self, context: Context, slots: Slots, queries: QueryNames, in_order: bool) -> int:
        triangles, calls = self._merged_calls(context, slots, queries, in_order)
        current = -1
        self._program = None
        for number, piece, query, index_buffer, first, count in calls:
            if number != current:
                current = number
                entry = self._members.entries[number]
                self._surround_with(self._run.pieces[piece].around)
                self._enter(context, entry)
            context.conditional.use(query)
            assert entry.tracker is not None
            if index_buffer:
                bind_host_indices(context, index_buffer)
                triangles.draw(True, first, count)
                bind_host_indices(context, entry.domain.index_buffer.id if entry.tracker.indexed else 0)
            else:
                triangles.draw(entry.tracker.indexed, first, count)
        context.conditional.use(0)
        self._cursor.move_to(())
        self._surround_with(self._run.first.around)
        return len(calls)

    def _merged_calls(
        self, context: Context, slots: Slots, queries: QueryNames, in_order: bool
    ) -> tuple[TriangleRanges, list[list[int]]]:
        """For each call: its entry's number, piece, query and index buffer, and its first range and how many."""
        numbers = self._members.objects.owner[slots]
        rows = np.column_stack([self._positions[numbers], queries, self._members.spans[slots][:, ::-1], numbers])
        if not in_order:
            # Near to far would be slightly faster, but the batch's order settles ties as a Batch does.
            rows = rows[np.lexsort(rows.T[[4, 2, 1, 0]])]
        positions, queries, index_buffers, sizes, starts, numbers = rows.T
        is_same_call = (rows[1:, :3] == rows[:-1, :3]).all(axis=1)
        call = np.append(0, (~is_same_call).cumsum())
        kept = np.append(True, ~is_same_call | (starts[1:] != (starts + sizes)[:-1])).nonzero()[0]
        triangles = TriangleRanges(context, starts[kept], np.add.reduceat(sizes, kept))
        firsts = run_starts(call[kept])
        heads = kept[firsts]
        pieces = self._piece_starts.searchsorted(positions[heads], "right")
        columns = numbers[heads], pieces, queries[heads], index_buffers[heads], firsts, run_lengths(firsts, len(kept))
        return triangles, np.array(columns).T.tolist()

    def _surround_with(self, around: Surroundings) -> None:
        if around is not self._around and around.state != self._around.state:
            self._host.context.conditional.use(0)
            self._cursor.move_to(())
            self._host.change(self._around, around)
        self._around = around

    def _enter(self, context: Context, entry: Entry) -> None:
        if entry.is_model:
            # What its set_state does, in a tenth of the time.
            group = entry.chain[0].group
            if group.program is not self._program:
                context.conditional.use(0)
                self._cursor.move_to(())
                self._program = program = group.program
                if program not in self._model_locations:
                    self._model_locations[program] = program.uniforms["model"]["location"]
                use_host_program(context, program.id)
            if entry.chain[0].traits.is_textured:
                bind_host_texture(context, group.texture.target, group.texture.id)
            set_host_matrix(context, self._model_locations[group.program], self._matrices, entry.number)
        else:
            context.conditional.use(0)  # a game's set_state runs outside any predicate
            self._cursor.move_to(entry.chain)
            self._program = None
        assert entry.tracker is not None
        bind_host_vertex_array(context, entry.domain.vao.id)
        for buffer in entry.tracker.buffers:
            buffer.commit()
