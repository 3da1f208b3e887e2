"""The bounding volume hierarchy over a scene's objects, kept up to date as they change.

It is a forest of trees and a few loose leaves: see `forest`. An object that moves leaves its tree
for one of moving objects, and is refitted there from then on, so that it cannot spoil the rest.

A node is an index into the arrays here: an object's slot for a leaf, a negative number for an inner
node. Node 0 is nothing; it pads `children` and is the parent of the roots.
"""

from collections.abc import Iterator
from typing import Protocol

import numpy as np

from .. import tuning
from ..tuning import MOST_LOOSE
from . import boxes, forest, sah
from .arrays import NOTHING, distinct, grown, grown_in_middle, ranges, run_lengths, run_starts
from .change_log import ChangeLog
from .forest import Tree
from .types import Boxes, Floats, Integers, Mask, NodeIds, Slots

# The columns of `load`. A cost is the work of drawing something, counted in triangles.
# Calls are the host's draws, which cost Python time as well.
OBJECTS, TRIANGLES, COST, CALLS = range(4)


def is_inner(nodes: NodeIds) -> Mask:
    return nodes < 0


def is_leaf(nodes: NodeIds) -> Mask:
    return nodes > 0


class Hierarchy(Protocol):
    """What a search needs of a `Bvh`, or of other trees whose nodes are numbered as its are."""

    boxes: Boxes

    def children(self, inner: NodeIds) -> Integers: ...


class Bvh:
    """The nodes' arrays and the trees over them. Call `put` and `remove`, then `commit` before reading."""

    def __init__(self) -> None:
        self.version = 0
        self.structure_version = 0  # the latest version in `born`
        self.membership_version = 0  # rises when the objects below any node, or their batches, may have changed
        self.trees: list[Tree] = []  # by their starts
        self.roots = NOTHING
        self.order: Integers = np.zeros(MOST_LOOSE, np.intp)  # the leaves, each node's together; 0 in the gaps
        self.boxes: Boxes = np.full((2, 6), boxes.EMPTY)
        self.load: Floats = np.zeros((2, 4))  # of the shown objects below a node
        self.parent: Integers = np.zeros(2, np.int32)
        self.start: Integers = np.zeros(2, np.int32)
        self.count: Integers = np.zeros(2, np.int32)  # 0 for a slot that is not in the hierarchy
        self.born: Integers = np.zeros(2, np.int32)  # the version from which a node is what it is now
        self.written: Integers = np.zeros(2, np.int32)  # that at which its box or children last changed
        self.child_rows: Integers = np.zeros((1, sah.WIDTH), np.int32)  # row k is that of node -1 - k
        self.unculled: Mask = np.zeros(1, bool)  # slots that are to stay out of the hierarchy
        self.never_culled = NOTHING  # those of them that are shown
        self._mobile: Mask = np.zeros(1, bool)
        self._height: Integers = np.zeros(1, np.uint8)
        self._built_area: Floats = np.zeros(1, np.float32)
        self._added: list[Slots] = []
        self._moved: list[Slots] = []
        self._unfit: list[NodeIds] = []  # inner nodes
        self._log = ChangeLog()  # of the nodes that were written or born
        self._dirty = False
        self._totals = [0.0] * 4
        self._occluding: tuple[Integers, Mask] | None = None  # the trees' starts, and an answer for each range

    @property
    def capacity(self) -> int:
        return len(self.child_rows)

    def reserve(self, capacity: int) -> None:
        if capacity > self.capacity:
            for name in ("boxes", "load", "parent", "start", "count", "born", "written"):
                setattr(self, name, grown_in_middle(getattr(self, name), 2 * capacity))
            for name in ("child_rows", "unculled", "_mobile", "_height", "_built_area"):
                setattr(self, name, grown(getattr(self, name), capacity))

    def children(self, inner: NodeIds) -> Integers:
        """(n, WIDTH) nodes, padded with 0."""
        return self.child_rows.take(~inner, axis=0)

    def total(self, column: int) -> int:
        """Of all shown objects, as of the last commit."""
        return int(self._totals[column])

    def changed_since(self, version: int, end: int) -> Integers:
        """The leaves below `end` whose box has been written since then, in rising order."""
        if (nodes := self._log.since(version)) is None:
            return (self.written[:end] > version).nonzero()[0]
        return nodes[is_leaf(nodes) & (self.written[nodes] > version)]

    def inner_changed_since(self, version: int) -> Integers:
        """The same for inner nodes and their children, as rising indices from the start of the arrays."""
        if (nodes := self._log.since(version)) is None:
            return (self.written[self.capacity :] > version).nonzero()[0] + self.capacity
        return nodes[is_inner(nodes) & (self.written[nodes] > version)] + len(self.written)

    def born_since(self, version: int) -> NodeIds:
        """The nodes that have been added, shown or rebuilt since then."""
        if self.structure_version <= version:
            return NOTHING
        if (nodes := self._log.since(version)) is not None:
            return nodes[self.born[nodes] > version]
        indices = (self.born > version).nonzero()[0]
        return np.where(indices < self.capacity, indices, indices - len(self.born))

    def set_unculled(self, slots: Slots | int, unculled: bool) -> None:
        """Call it before they are first put."""
        self.unculled[slots] = unculled

    def below(self, nodes: NodeIds) -> NodeIds:
        """The children of `nodes` that hold something."""
        return self.occupied(self.children(nodes[is_inner(nodes)]).ravel())

    def occupied(self, nodes: NodeIds) -> NodeIds:
        return nodes[self.load[nodes, OBJECTS] > 0]

    def leaves(self, nodes: NodeIds) -> Slots:
        """The shown objects below `nodes`."""
        return self.occupied(self.order[ranges(self.start[nodes], self.count[nodes])])

    def leaves_with(self, nodes: NodeIds, values: Integers) -> tuple[Integers, Integers]:
        """The same, each with the value of its node."""
        counts = self.count[nodes]
        slots = self.order[ranges(self.start[nodes], counts)]
        shown = self.load[slots, OBJECTS] > 0
        return slots[shown], values.repeat(counts)[shown]

    def are_occluders(self, nodes: NodeIds) -> Mask:
        """Which lie in trees of walls and the like. The few loose leaves count too: they are often doors."""
        if self._occluding is None:
            breadths = np.array([tree.breadth for tree in self.trees])
            costs = self.load[self.roots[: len(self.trees)], COST]
            usual = forest.usual_breadth(breadths, costs) if self.trees else 0.0
            self._occluding = (
                np.array([tree.start for tree in self.trees]),
                np.append(True, breadths > usual * tuning.OCCLUDER_BREADTH / 2),
            )
        starts, is_broad = self._occluding
        return is_broad[starts.searchsorted(self.start[nodes], "right")]

    def put(self, slots: Slots, new_boxes: Boxes, load: Floats | None) -> None:
        """Adds, shows or moves objects. Without a `load`, they are shown already and have moved."""
        moved = slots
        if load is not None:
            was_hidden = self.load[slots, OBJECTS] == 0
            moved = slots[~was_hidden]
            moved = moved[(self.boxes[moved] != new_boxes[~was_hidden]).any(axis=1)]
            self.load[slots] = load
            self._renew(slots[was_hidden])
            self.regroup(slots[was_hidden])
            self._added.append(slots[self.count[slots] == 0].astype(np.int32))
            self._unfit.append(distinct(self.parent[slots]))
        self._moved.append(moved)
        self.boxes[slots] = new_boxes
        self.touch(slots)

    def touch(self, nodes: NodeIds) -> None:
        """Notes that they have changed, so that copies of the tables follow."""
        self.written[nodes] = self.version + 1
        self._log.add(self.version + 1, nodes, self.capacity)
        self._dirty = True

    def hide(self, slots: Slots) -> None:
        self.regroup(self.occupied(slots))
        self.boxes[slots] = boxes.EMPTY
        self.load[slots] = 0
        self.touch(slots)
        self._unfit.append(self.parent[slots])

    def remove(self, slots: Slots) -> None:
        self.hide(slots)
        self._unlink(slots[self.count[slots] > 0])
        self._mobile[slots] = False

    def regroup(self, slots: Slots) -> None:
        """Outdates whatever was derived from the membership of these objects' trees."""
        if len(slots):
            self.membership_version += 1
            for tree, positions in self._by_tree(slots[self.parent[slots] != 0]):
                tree.edits.update(dict.fromkeys(positions[: tuning.MOST_LISTED_EDITS + 1].tolist(), self.version + 1))
                if len(tree.edits) > tuning.MOST_LISTED_EDITS:
                    tree.regrouped = self.version + 1
                    tree.edits = {}

    def commit(self) -> None:
        if not self._dirty:
            return
        moved = np.concatenate([NOTHING, *self._moved])
        self._added.append(self._evict(moved))
        self._refit_upwards(np.concatenate([self.parent[moved], *self._unfit]))
        added = _joined([self.never_culled, *self._added])
        self._added = []
        self._moved = []
        self._unfit = []
        added = distinct(self.occupied(added[self.count[added] == 0]))
        self.never_culled = added[self.unculled[added]].astype(np.intp)
        added = added[~self.unculled[added]]
        self._regrow(added)
        self._totals = self.load[np.append(self.roots, self.never_culled)].sum(axis=0).tolist()
        self._occluding = None
        self._dirty = False
        self.version += 1

    def _renew(self, nodes: NodeIds) -> None:
        """Declares that nothing learnt about these nodes holds any longer."""
        if len(nodes):
            self.membership_version += 1
            self.born[nodes] = self.structure_version = self.version + 1
            self._log.add(self.version + 1, nodes, self.capacity)

    def _by_tree(self, nodes: NodeIds) -> Iterator[tuple[Tree, Integers]]:
        """The trees that these nodes are in, each with the nodes' positions in the order."""
        positions = np.sort(self.start[nodes])
        numbers = forest.tree_numbers(self.trees, positions)
        firsts = run_starts(numbers).tolist()
        for first, end in zip(firsts, [*firsts[1:], None], strict=False):
            yield self.trees[numbers[first]], positions[first:end]

    def _unlink(self, slots: Slots) -> None:
        self.order[self.start[slots]] = self.count[slots] = 0
        slots = slots[self.parent[slots] != 0]
        parents = self.parent[slots]
        self.child_rows[~parents, (self.children(parents) == slots[:, None]).argmax(axis=1)] = 0
        self.parent[slots] = 0
        for tree, positions in self._by_tree(slots):
            tree.removed += len(positions)
        self._unfit.append(parents)

    def _evict(self, moved: Slots) -> Slots:
        """Takes objects that move for the first time out of their trees, unless most of a tree moves."""
        first_time = distinct(moved[~self._mobile[moved]])
        self._mobile[first_time] = True
        evicted = [NOTHING]
        for tree, positions in self._by_tree(first_time[self.parent[first_time] != 0]):
            if tree.mobile or 2 * len(positions) > tree.live:
                tree.mobile = True
            else:
                evicted.append(self.order[positions])
        slots = np.concatenate(evicted)
        if len(slots):
            self.regroup(slots)
            self._unlink(slots)
        return slots

    def _refit(self, inner: NodeIds, with_load: bool = True) -> Boxes:
        children = self.children(inner).T
        self.boxes[inner] = new_boxes = self.boxes.take(children, axis=0).max(axis=0)
        if with_load:
            self.load[inner] = self.load.take(children, axis=0).sum(axis=0)
        self.touch(inner)
        return new_boxes

    def _refit_upwards(self, inner: NodeIds) -> None:
        """Each ancestor once, lowest first."""
        inner = distinct(inner[inner != 0])
        stretched = [NOTHING]
        while len(inner):
            heights = self._height[~inner]
            is_lowest = heights == heights.min()
            lowest = inner[is_lowest]
            new_boxes = self._refit(lowest, with_load=bool(self._unfit))
            stretched.append(lowest[boxes.half_areas(new_boxes) > self._built_area[~lowest] * tuning.STRETCH])
            parents = self.parent[lowest]
            inner = distinct(np.concatenate([inner[~is_lowest], parents[parents != 0]]))
        self._built_area[~np.concatenate(stretched)] = np.inf  # each is counted once
        for tree, positions in self._by_tree(np.concatenate(stretched)):
            tree.stretched += len(positions)

    def _regrow(self, added: Slots) -> None:
        """Finds the new leaves a place, and rebuilds the one tree that needs it most."""
        worn = max(self.trees, key=lambda tree: tree.wear, default=None)
        spent = [tree for tree in self.trees if not tree.live or (tree is worn and tree.wear > 1)]
        loose = self.order[:MOST_LOOSE].copy()
        self.order[:MOST_LOOSE] = self.count[loose] = 0
        leaves = _joined([self.occupied(loose), added, *map(self._fell, spent)])
        staying = [NOTHING]
        for mobile in (False, True):
            alike = leaves[self._mobile[leaves] == mobile]
            if len(alike) + len(staying[-1]) <= MOST_LOOSE:
                staying.append(alike)
            elif len(alike):
                merged = [self._fell(tree) for tree in list(forest.to_merge(self.trees, len(alike), mobile))]
                for each in forest.classes(self.boxes, self.load[:, COST], _joined([alike, *merged])):
                    for group in forest.groups(self.boxes, each, mobile):
                        self._plant(group, mobile)
        loose = np.concatenate(staying)
        self.order[: len(loose)] = loose
        self.start[loose] = np.arange(len(loose))
        self.count[loose] = 1
        self.roots = np.array([*(~tree.first_inner for tree in self.trees), *loose], np.intp)

    def _fell(self, tree: Tree) -> Slots:
        """Removes a tree and returns its shown leaves."""
        self.trees.remove(tree)
        inner = ~np.arange(tree.first_inner, tree.first_inner + tree.inner_count)
        self._renew(inner)
        leaves = self.order[tree.start : tree.start + tree.size].copy()
        self.order[tree.start : tree.start + tree.size] = 0
        self.count[inner] = self.count[leaves] = self.parent[leaves] = 0
        return self.occupied(leaves)

    def _plant(self, leaves: Slots, mobile: bool) -> None:
        order, levels = sah.build(self.boxes[leaves])
        leaves = leaves[order]
        inner_count = 1 + sum(int((level.counts > 1).sum()) for level in levels)
        start = forest.first_fit([(tree.start, tree.size) for tree in self.trees], len(leaves), MOST_LOOSE)
        first_inner = forest.first_fit([(tree.first_inner, tree.inner_count) for tree in self.trees], inner_count)
        if first_inner + inner_count > self.capacity:
            self.reserve((first_inner + inner_count) * 3 // 2)
        if start + len(leaves) > len(self.order):
            self.order = grown(self.order, max((start + len(leaves)) * 3 // 2, self.capacity))
        self.order[start : start + len(leaves)] = leaves
        all_inner = ~np.arange(first_inner, first_inner + inner_count)
        self.child_rows[~all_inner] = 0
        root = all_inner[:1]
        self.parent[root] = 0
        self.start[root] = start
        self.count[root] = len(leaves)
        tiers = [root]
        used = 1
        for level in levels:
            branches = level.counts > 1
            nodes = leaves[level.starts]
            parents = tiers[-1][level.parents]
            tiers.append(all_inner[used : used + branches.sum()])
            used += len(tiers[-1])
            nodes[branches] = tiers[-1]
            firsts = run_starts(parents)
            self.child_rows[~parents, ranges(firsts * 0, run_lengths(firsts, len(nodes)))] = nodes
            self.parent[nodes] = parents
            self.start[nodes] = start + level.starts
            self.count[nodes] = level.counts
        for height, tier in enumerate(reversed(tiers[:-1])):
            self._built_area[~tier] = boxes.half_areas(self._refit(tier))
            self._height[~tier] = height
        self._renew(all_inner)
        sample = leaves[:: len(leaves) // tuning.BREADTH_SAMPLES + 1]
        breadth = float(np.sort(forest.breadth(self.boxes[sample], self.load[sample, COST]))[len(sample) // 2])
        self.trees.append(Tree(start, len(leaves), first_inner, inner_count, mobile, breadth, self.version + 1))
        self.trees.sort(key=lambda tree: tree.start)


def _joined(parts: list[Slots]) -> Integers:
    """As int32, since every object of a new scene is in several of these at once."""
    return np.concatenate([NOTHING, *parts], dtype=np.int32)
