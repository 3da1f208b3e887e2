"""Ready-made runs for whole subtrees, so that submitting one costs the same whatever its size. No GL here."""

from typing import NamedTuple

import numpy as np

from .. import tuning
from ..spatial.arrays import NOTHING, grown, joined_columns, ranges, run_starts
from ..spatial.bvh import OBJECTS
from ..spatial.forest import Tree
from ..spatial.types import Integers, Mask
from .batching import Batching, states_and_meshes
from .runs import Runs

_POSITION_BITS = 32


class _Section(NamedTuple):
    """One tree's part of the layout."""

    built_at: int  # the BVH's version
    firsts: Integers  # for each of its batches, where that starts in the layout
    batches: Integers


class Layout:
    """The objects of each large tree, sorted by batch and then by their position in the BVH's order.

    A node is a range of that order, so here it is one range in each batch. A tree has the same place
    here as in the order, so it is laid out again by itself.
    """

    def __init__(self) -> None:
        self.slots: Integers = np.zeros(0, np.int32)
        self._keys: Integers = np.zeros(0, np.int64)  # rising: where each slot's batch starts, and its position
        self._sections: dict[Tree, _Section] = {}
        self._membership = -1
        self._edited = NOTHING  # the positions that have changed since their trees were laid out
        # For all sections, in the order of their trees:
        self._tree_starts = self._tree_ends = self._first_batches = self._batch_counts = NOTHING
        self._firsts = self._batches = NOTHING

    def update(self, batching: Batching) -> list[slice]:
        """Returns the parts of `slots` that have changed."""
        bvh = batching.objects.bvh
        if bvh.membership_version == self._membership:
            return []
        self._membership = bvh.membership_version
        self._reserve(len(bvh.order))
        trees = [tree for tree in bvh.trees if tree.size >= tuning.SMALLEST_LAID_OUT_TREE]
        felled = self._sections.keys() - trees
        for tree in felled:
            del self._sections[tree]
            self._clear(tree.start, tree.start + tree.size)
        stale = [tree for tree in trees if tree not in self._sections or self._sections[tree].built_at < tree.regrouped]
        for tree in stale:
            self._sections[tree] = self._lay_out(batching, tree)
        if felled or stale:
            self._join(trees)
        edits = (
            position
            for tree, section in self._sections.items()
            for position, version in tree.edits.items()
            if version > section.built_at
        )
        self._edited = np.sort(np.fromiter(edits, np.intp))
        return [slice(tree.start, tree.start + tree.size) for tree in stale]

    def covers(self, starts: Integers, counts: Integers) -> Mask:
        """Which ranges of the order are cheaper to look up here than to sort object by object."""
        if not self._sections:
            return np.zeros(len(starts), bool)
        trees = self._tree_starts.searchsorted(starts, "right") - 1
        is_laid_out = (trees >= 0) & (starts < self._tree_ends[trees])
        unchanged = self._edited.searchsorted(starts) == self._edited.searchsorted(starts + counts)
        return (counts > tuning.LAID_OUT_OBJECTS_PER_BATCH * self._batch_counts[trees]) & is_laid_out & unchanged

    def runs(self, starts: Integers, counts: Integers, groups: Integers) -> Runs:
        """The runs of those ranges, sorted by state and group."""
        by_start = starts.argsort()  # rising keys make the searches several times faster
        starts, ends, groups = starts[by_start], (starts + counts)[by_start], groups[by_start]
        trees = self._tree_starts.searchsorted(starts, "right") - 1
        # Neighbours in one group are one range, which spares searches now and draws later.
        breaks = (starts[1:] != ends[:-1]) | (groups[1:] != groups[:-1]) | (trees[1:] != trees[:-1])
        is_first = np.append(True, breaks)
        edges = np.array([starts[is_first], ends[np.append(breaks, True)]])
        batch_counts = self._batch_counts[trees[is_first]]
        batches = ranges(self._first_batches[trees[is_first]], batch_counts)
        first, end = self._keys.searchsorted(
            self._firsts[batches] << _POSITION_BITS | edges.repeat(batch_counts, axis=1)
        )
        found = (end > first).nonzero()[0]
        group = groups[is_first].repeat(batch_counts)[found]
        runs = Runs(group, *states_and_meshes(self._batches[batches[found]]), first[found], (end - first)[found])
        return runs.take((runs.state * (groups.max() + 1) + group).argsort())

    def _reserve(self, size: int) -> None:
        if (old := len(self.slots)) < size:
            self.slots = grown(self.slots, size)
            self._keys = grown(self._keys, size)
            self._clear(old, size)

    def _clear(self, start: int, end: int) -> None:
        self.slots[start:end] = 0
        self._keys[start:end] = np.arange(start, end) << _POSITION_BITS

    def _lay_out(self, batching: Batching, tree: Tree) -> _Section:
        bvh = batching.objects.bvh
        self._clear(tree.start, tree.start + tree.size)
        positions = (bvh.load[bvh.order[tree.start : tree.start + tree.size], OBJECTS] > 0).nonzero()[0] + tree.start
        batches = batching.batches(bvh.order[positions])
        order = batches.argsort(kind="stable")
        firsts = run_starts(batches[order])
        own_first = firsts.repeat(np.diff(firsts, append=len(order))) + tree.start
        self.slots[tree.start : tree.start + len(order)] = bvh.order[positions[order]]
        self._keys[tree.start : tree.start + len(order)] = own_first << _POSITION_BITS | positions[order]
        return _Section(bvh.version, firsts + tree.start, batches[order[firsts]])

    def _join(self, trees: list[Tree]) -> None:
        sections = [self._sections[tree] for tree in trees]
        self._tree_starts = np.array([tree.start for tree in trees], np.intp)
        self._tree_ends = np.array([tree.start + tree.size for tree in trees], np.intp)
        self._batch_counts = np.array([len(section.firsts) for section in sections], np.intp)
        self._first_batches = self._batch_counts.cumsum() - self._batch_counts
        self._firsts, self._batches = joined_columns((NOTHING, NOTHING), *(section[1:] for section in sections))
