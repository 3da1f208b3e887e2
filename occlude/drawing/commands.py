"""Runs of meshes as draw commands in a buffer."""

from typing import NamedTuple

import moderngl

from ..gl.buffers import new_buffer, replace
from ..gl.context import Context
from ..gl.draws import FIRST_INSTANCE, INSTANCE_COUNT
from ..spatial.arrays import run_lengths, run_starts
from ..spatial.types import Integers, Slots
from .batching import Batching
from .geometry import Geometry
from .runs import Runs, runs_of


class MultiDraw(NamedTuple):
    """Neighbouring commands that share a state and a group."""

    state: int
    group: int
    first: int
    length: int


class CommandList:
    """Recorded once, and drawn by `MeshDrawer` any number of times."""

    def __init__(self, context: Context, geometry: Geometry, batching: Batching) -> None:
        self._multi_draw = context.can.multi_draw
        self._geometry = geometry
        self._batching = batching
        self._own_entries = new_buffer(context)
        self.entries = self._own_entries  # the buffer of slots that the commands point into
        self.buffer = new_buffer(context)  # the commands, where GL can read them from a buffer
        self.rows: list[list[int]] = []  # and where it cannot
        self.multi_draws: list[MultiDraw] = []

    def record(self, slots: Slots, groups: Integers) -> None:
        """The objects will be drawn in this order."""
        replace(self._own_entries, self._batching.entries(slots))
        self.record_runs(runs_of(self._batching, slots, groups), self._own_entries)

    def record_runs(self, runs: Runs, entries: moderngl.Buffer) -> None:
        self.entries = entries
        commands = self._geometry.commands.take(runs.mesh, axis=0)
        commands[:, INSTANCE_COUNT] = runs.length
        commands[:, FIRST_INSTANCE] = runs.first
        if self._multi_draw:
            replace(self.buffer, commands)
        else:
            self.rows = commands.tolist()
        firsts = run_starts(runs.group * len(self._batching.kinds) + runs.state)
        columns = runs.state[firsts], runs.group[firsts], firsts, run_lengths(firsts, len(commands))
        self.multi_draws = list(map(MultiDraw, *(column.tolist() for column in columns)))

    def release(self) -> None:
        self._own_entries.release()
        self.buffer.release()
