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
from ...gl.host_state import bind
from ...spatial.arrays import run_lengths
from ...spatial.boxes import to_corners
from ...spatial.types import Integers, Matrices, QueryNames, Slots
from ...spatial.view import View
from ..host import Host, Surroundings
from .cursor import Cursor
from .domains import Tracker
from .entries import Chain, Entry
from .members import Members
from .pieces import Run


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
        current_number = current_piece = -1
        self._program = None
        for number, piece, query, index_buffer, first, count in calls:
            if piece != current_piece:
                current_piece = piece
                self._surround_with(self._run.pieces[piece].around)
            if number != current_number:
                current_number = number
                tracker = self._enter(context, self._members.entries[number])
            context.conditional.use(query)
            if index_buffer:
                bind_host_indices(context, index_buffer)
                triangles.draw(True, first, count)
                bind_host_indices(context, tracker.domain.index_buffer.id if tracker.indexed else 0)
            else:
                triangles.draw(tracker.indexed, first, count)
        self._leave_all(context)
        self._surround_with(self._run.first.around)
        return len(calls)

    def _merged_calls(
        self, context: Context, slots: Slots, queries: QueryNames, in_order: bool
    ) -> tuple[TriangleRanges, list[list[int]]]:
        """For each call: its entry's number, piece, query and index buffer, and its first range and how many."""
        numbers = self._members.objects.owner[slots]
        starts, sizes, index_buffers = self._members.spans.take(slots, axis=0).T
        rows = np.array([starts, index_buffers, queries, self._positions[numbers], sizes, numbers])
        if not in_order:
            # Near to far would be slightly faster, but the batch's order settles ties as a Batch does.
            rows = rows.take(np.lexsort(rows[:4]), axis=1)
        starts, index_buffers, queries, positions, sizes, numbers = rows
        begins_call = np.ones(len(slots), bool)
        begins_call[1:] = (rows[1:4, 1:] != rows[1:4, :-1]).any(axis=0)
        begins_range = begins_call.copy()
        begins_range[1:] |= starts[1:] != (starts + sizes)[:-1]
        ranges = begins_range.nonzero()[0]
        triangles = TriangleRanges(context, starts[ranges], np.add.reduceat(sizes, ranges))
        firsts = begins_call[ranges].nonzero()[0]
        heads = ranges[firsts]
        pieces = self._piece_starts.searchsorted(positions[heads], "right")
        columns = numbers[heads], pieces, queries[heads], index_buffers[heads], firsts, run_lengths(firsts, len(ranges))
        return triangles, np.array(columns).T.tolist()

    def _surround_with(self, around: Surroundings) -> None:
        if around is not self._around and around.state != self._around.state:
            self._leave_all(self._host.context)
            self._host.change(self._around, around)
        self._around = around

    def _enter(self, context: Context, entry: Entry) -> Tracker:
        is_model = bool(entry.chain) and entry.chain[-1].traits.is_model
        chain = entry.chain[:-1] if is_model else entry.chain
        if self._program and not is_model:  # a model has replaced what a parent may have bound
            self._leave_all(context)
        if chain != self._cursor.chain:
            self._move_to(context, chain)
        if is_model:
            self._set_model(context, entry)
        assert entry.tracker is not None
        bind_host_vertex_array(context, entry.tracker.vertex_array)
        for buffer in entry.tracker.buffers:
            buffer.commit()
        return entry.tracker

    def _move_to(self, context: Context, chain: Chain) -> None:
        context.conditional.use(0)  # a game's set_state runs outside any predicate
        self._cursor.move_to(chain)
        self._program = None

    def _leave_all(self, context: Context) -> None:
        self._move_to(context, ())
        bind(context, self._around.state.bindings)

    def _set_model(self, context: Context, entry: Entry) -> None:
        """What the `set_state` of pyglet's material groups does, in a tenth of the time."""
        node = entry.chain[-1]
        program = node.group.program
        if program is not self._program:
            self._program = program
            if program not in self._model_locations:
                self._model_locations[program] = program.uniforms["model"]["location"]
            use_host_program(context, program.id)
        if node.traits.is_textured:
            bind_host_texture(context, node.group.texture.target, node.group.texture.id)
        set_host_matrix(context, self._model_locations[program], self._matrices, entry.number)
