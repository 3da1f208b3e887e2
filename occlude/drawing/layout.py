"""Ready-made runs for whole subtrees, so that submitting one costs the same whatever its size. No GL here."""

import numpy as np

from .. import tuning
from ..spatial.arrays import NOTHING, ranges, run_starts
from ..spatial.bvh import OBJECTS
from ..spatial.forest import Tree
from ..spatial.types import Integers, Mask
from .batching import Batching
from .runs import Runs


class Layout:
    """The objects of the BVH's large trees, sorted by batch and then by their position in the BVH's order.

    A node is a range of that order, so here it is one range in each batch.
    """

    def __init__(self) -> None:
        self.slots = NOTHING
        self._keys = NOTHING  # for each of `slots`: its batch's first key, plus its position
        self._first_keys = NOTHING  # for each batch
        self._state = self._mesh = NOTHING  # for each batch
        self._tree_edges = NOTHING  # where the trees start and end in the order
        self._edited = NOTHING  # the positions that have changed since it was built
        self._built_at = 0  # the BVH's version
        self._built_from: list[tuple[int, int, int]] = []

    def update(self, batching: Batching) -> bool:
        """Returns whether `slots` changed."""
        bvh = batching.objects.bvh
        trees = [tree for tree in bvh.trees if tree.size >= tuning.SMALLEST_LAID_OUT_TREE]
        source = [(tree.first_inner, tree.regrouped, batching.version) for tree in trees]
        if source == self._built_from:
            edits = (position for tree in trees for position, version in tree.edits.items() if version > self._built_at)
            self._edited = np.sort(np.fromiter(edits, np.intp))
            return False
        self._edited = NOTHING
        self._built_at = bvh.version
        self._built_from = source
        self._build(batching, trees)
        return True

    def covers(self, starts: Integers, counts: Integers) -> Mask:
        """Which ranges of the order are cheaper to look up here than to sort object by object."""
        past_a_start = self._tree_edges.searchsorted(starts, "right") % 2 == 1  # the edges alternate
        unchanged = self._edited.searchsorted(starts) == self._edited.searchsorted(starts + counts)
        return (counts > tuning.LAID_OUT_OBJECTS_PER_BATCH * len(self._first_keys)) & past_a_start & unchanged

    def runs(self, starts: Integers, counts: Integers, groups: Integers) -> Runs:
        """The runs of those ranges, sorted by state and group."""
        by_start = starts.argsort()  # rising keys make the searches several times faster
        starts, ends, groups = starts[by_start], (starts + counts)[by_start], groups[by_start]
        # Neighbours in one group are one range, which spares searches now and draws later.
        breaks = (starts[1:] != ends[:-1]) | (groups[1:] != groups[:-1])
        is_first = np.append(True, breaks)
        edges = np.stack([starts[is_first], ends[np.append(breaks, True)]], axis=1)
        found = self._keys.searchsorted(self._first_keys[:, None, None] + edges)
        first = found[:, :, 0]
        length = found[:, :, 1] - first
        batch, node = length.nonzero()
        group = groups[is_first][node]
        runs = Runs(group, self._state[batch], self._mesh[batch], first[batch, node], length[batch, node])
        return runs.take((runs.state * (groups.max() + 1) + group).argsort())

    def _build(self, batching: Batching, trees: list[Tree]) -> None:
        bvh = batching.objects.bvh
        starts = np.array([tree.start for tree in trees], np.intp)
        sizes = np.array([tree.size for tree in trees], np.intp)
        self._tree_edges = np.stack([starts, starts + sizes], axis=1).ravel()
        positions = ranges(starts, sizes)
        positions = positions[bvh.load[bvh.order[positions], OBJECTS] > 0]
        keys_per_batch = len(bvh.order) + 1
        self._keys = np.sort(batching.batches(bvh.order[positions]) * keys_per_batch + positions)
        batch, positions = np.divmod(self._keys, keys_per_batch)
        self.slots = bvh.order[positions]
        batches = batch[run_starts(batch)]
        self._first_keys = batches * keys_per_batch
        self._state, self._mesh = np.divmod(batches, batching.objects.meshes.limit)
