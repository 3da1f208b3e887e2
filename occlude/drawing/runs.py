"""Sorts items into instanced draws. No GL here.

A run is some items of one state and mesh whose slots lie side by side in a buffer. Items picked
for a frame go into a buffer that is streamed. A large subtree needs no picking: `Layout` holds
its items as one run per batch, so submitting it costs the same whatever its size.
"""

from typing import NamedTuple

import numpy as np

from ..scene.arrays import NOTHING, Array, ranges, run_lengths, run_starts
from ..scene.bvh import OBJECTS
from .batching import Batching

RANK_BITS = 14  # gates and ranks are below 2 to this power
LARGEST_PICKED_NODE = 32
SMALLEST_LAID_OUT_TREE = 512  # smaller trees change often, and are cheap to pick from


class Runs(NamedTuple):
    gate: Array  # which query decides about the run
    state: Array
    mesh: Array
    first: Array
    length: Array


def batched(batching: Batching, slots: Array, gates: Array, rank: Array | None = None) -> tuple[Array, Runs]:
    """Sorts by state, `rank` or else gate, and mesh; returns the slots in that order, and their runs.

    The order of two items does not depend on the others, so surfaces that tie in depth look the
    same whatever else is culled.
    """
    items = batching.items
    key = (batching.states(slots).astype(np.int64) << RANK_BITS) + (gates if rank is None else rank)
    order = ((key * items.meshes.limit + items.mesh[slots]) * items.used + slots).argsort()
    return in_sequence(batching, slots[order], gates[order])


def in_sequence(batching: Batching, slots: Array, gates: Array) -> tuple[Array, Runs]:
    """Joins neighbours only, for items whose order matters."""
    items = batching.items
    state, mesh = batching.states(slots), items.mesh[slots]
    first = run_starts((gates * (2 * items.styles.limit) + state) * items.meshes.limit + mesh)
    return slots, Runs(gates[first], state[first], mesh[first], first, run_lengths(first, len(slots)))


class Layout:
    """The items of the large trees, sorted by batch and then by their place in the hierarchy."""

    def __init__(self) -> None:
        self.slots = NOTHING
        self._edges = NOTHING  # where the trees start and end in the hierarchy's order
        self._codes = self._batches = NOTHING
        self._state = self._mesh = NOTHING
        self._outdated, self._version = NOTHING, 0  # positions that have changed since that version
        self._source: list[tuple[int, int, int]] = []

    def update(self, batching: Batching) -> bool:
        """Returns whether `slots` changed."""
        items, bvh = batching.items, batching.items.bvh
        trees = [tree for tree in bvh.trees if tree.size >= SMALLEST_LAID_OUT_TREE]
        source = [(tree.first_inner, tree.regrouped, batching.version) for tree in trees]
        if source == self._source:
            edits = (position for tree in trees for position, version in tree.edits.items() if version > self._version)
            self._outdated = np.sort(np.fromiter(edits, np.intp))
            return False
        self._outdated, self._version = NOTHING, bvh.version
        self._source, end = source, len(bvh.order) + 1
        self._edges = np.array([(tree.start, tree.start + tree.size) for tree in trees], np.intp).reshape(-1, 2)
        positions = ranges(self._edges[:, 0], self._edges[:, 1] - self._edges[:, 0])
        positions = positions[bvh.load[bvh.order[positions], OBJECTS] > 0]
        slots = bvh.order[positions]
        batch = batching.batches(slots)
        self._codes = np.sort(batch * end + positions)
        batch, positions = np.divmod(self._codes, end)
        self.slots = bvh.order[positions]
        batch = batch[run_starts(batch)]
        self._batches = batch * end
        self._state, self._mesh = np.divmod(batch, items.meshes.limit)
        return True

    def covers(self, starts: Array, counts: Array) -> Array:
        """Which ranges of the order are cheaper to look up here than to pick item by item."""
        in_a_tree = self._edges.ravel().searchsorted(starts, "right") % 2 == 1
        unchanged = self._outdated.searchsorted(starts) == self._outdated.searchsorted(starts + counts)
        return (counts > 2 * len(self._batches)) & in_a_tree & unchanged

    def runs(self, starts: Array, counts: Array, gates: Array) -> Runs:
        by_start = starts.argsort()  # ascending keys make the searches several times faster
        edges = np.stack([starts[by_start], (starts + counts)[by_start]], axis=1)
        found = self._codes.searchsorted(self._batches[:, None, None] + edges)
        first, count = found[:, :, 0], found[:, :, 1] - found[:, :, 0]
        batch, node = count.nonzero()
        gate = gates[by_start][node]
        runs = Runs(gate, self._state[batch], self._mesh[batch], first[batch, node], count[batch, node])
        return select(runs, (runs.state * (gates.max() + 1) + gate).argsort())


def select(runs: Runs, which: Array) -> Runs:
    return Runs(*(column[which] for column in runs))
