"""The bounding volume hierarchy over a scene's items, kept up to date as they change.

It is a forest of trees and a few loose leaves: see `forest`. An item that moves leaves its tree
for one of moving items, and is refitted there from then on, so that it cannot spoil the rest.

A node is an index into the arrays here: an item's slot for a leaf, a negative number for an inner
node. Node 0 is nothing; it pads `children` and is the parent of the roots.
"""

from collections.abc import Iterator

import numpy as np

from . import boxes, forest, sah
from .arrays import NOTHING, Array, distinct, grown, grown_in_middle, ranges, run_lengths, run_starts
from .forest import MOST_LOOSE, Tree

OBJECTS, TRIANGLES, COST = range(3)  # the columns of `load`
MOST_EDITS = 32
STRETCH = 4  # a node whose area has grown this much is no longer a good group


class Bvh:
    """Call `put` and `remove`, then `commit` before reading."""

    def __init__(self) -> None:
        self.version = 0
        self.structure_version = 0  # the latest version in `born`
        self.trees: list[Tree] = []  # by their starts
        self.roots = NOTHING
        self.order: Array = np.zeros(MOST_LOOSE, np.intp)  # the leaves, each node's together; 0 in the gaps
        self.boxes: Array = np.full((2, 6), boxes.EMPTY)
        self.load: Array = np.zeros((2, 3))  # of the shown items below a node
        self.parent: Array = np.zeros(2, np.int32)
        self.start: Array = np.zeros(2, np.int32)
        self.count: Array = np.zeros(2, np.int32)  # 0 for a slot that is not in the hierarchy
        self.born: Array = np.zeros(2, np.int32)  # the version from which a node is what it is now
        self.written: Array = np.zeros(2, np.int32)  # that at which its box or children last changed
        self.child_rows: Array = np.zeros((1, sah.WIDTH), np.int32)  # row k is that of node -1 - k
        self.unculled: Array = np.zeros(1, bool)  # slots that are to stay out of the hierarchy
        self.outside = NOTHING  # those of them that are shown
        self._mobile: Array = np.zeros(1, bool)
        self._height: Array = np.zeros(1, np.uint8)
        self._built_area: Array = np.zeros(1, np.float32)
        self._added: list[Array] = []
        self._moved: list[Array] = []
        self._unfit: list[Array] = []  # inner nodes
        self._dirty = False
        self._occluding: tuple[Array, Array] | None = None  # the trees' starts, and an answer for each range

    @property
    def capacity(self) -> int:
        return len(self.child_rows)

    def reserve(self, capacity: int) -> None:
        if capacity > self.capacity:
            for name in ("boxes", "load", "parent", "start", "count", "born", "written"):
                setattr(self, name, grown_in_middle(getattr(self, name), 2 * capacity))
            for name in ("child_rows", "unculled", "_mobile", "_height", "_built_area"):
                setattr(self, name, grown(getattr(self, name), capacity))

    def children(self, inner: Array) -> Array:
        """(n, WIDTH) nodes, padded with 0."""
        return self.child_rows.take(~inner, axis=0)

    def total(self, column: int) -> int:
        return int(self.load[self.roots, column].sum() + self.load[self.outside, column].sum())

    def below(self, nodes: Array) -> Array:
        """The children of `nodes` that hold something."""
        return self.occupied(self.children(nodes[nodes < 0]).ravel())

    def occupied(self, nodes: Array) -> Array:
        return nodes[self.load[nodes, OBJECTS] > 0]

    def leaves(self, nodes: Array) -> Array:
        """The shown items below `nodes`."""
        return self.occupied(self.order[ranges(self.start[nodes], self.count[nodes])])

    def leaves_with(self, nodes: Array, values: Array) -> tuple[Array, Array]:
        """The same, each with the value of its node."""
        counts = self.count[nodes]
        slots = self.order[ranges(self.start[nodes], counts)]
        shown = self.load[slots, OBJECTS] > 0
        return slots[shown], values.repeat(counts)[shown]

    def are_occluders(self, nodes: Array) -> Array:
        """Which lie in trees of walls and the like. The few loose leaves count too: they are often doors."""
        if self._occluding is None:
            breadths = np.array([tree.breadth for tree in self.trees])
            costs = self.load[self.roots[: len(self.trees)], COST]
            usual = forest.usual_breadth(breadths, costs) if self.trees else 0.0
            self._occluding = (
                np.array([tree.start for tree in self.trees]),
                np.append(True, breadths > usual * forest.BROAD / 2),
            )
        starts, is_broad = self._occluding
        return is_broad[starts.searchsorted(self.start[nodes], "right")]

    def put(self, slots: Array, new_boxes: Array, load: Array | None) -> None:
        """Adds, shows or moves items. Without a `load`, they are shown already and have moved."""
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
        self.boxes[slots], self.written[slots], self._dirty = new_boxes, self.version + 1, True

    def hide(self, slots: Array) -> None:
        self.regroup(self.occupied(slots))
        self.boxes[slots], self.load[slots], self.written[slots] = boxes.EMPTY, 0, self.version + 1
        self._unfit.append(self.parent[slots])
        self._dirty = True

    def remove(self, slots: Array) -> None:
        self.hide(slots)
        self._unlink(slots[self.count[slots] > 0])
        self._mobile[slots] = False

    def regroup(self, slots: Array) -> None:
        """Outdates whatever was derived from the membership of these items' trees."""
        if len(slots):
            for tree, positions in self._by_tree(slots[self.parent[slots] != 0]):
                tree.edits.update(dict.fromkeys(positions[: MOST_EDITS + 1].tolist(), self.version + 1))
                if len(tree.edits) > MOST_EDITS:
                    tree.regrouped, tree.edits = self.version + 1, {}

    def commit(self) -> None:
        if not self._dirty:
            return
        moved = np.concatenate([NOTHING, *self._moved])
        self._added.append(self._evict(moved))
        self._refit_upwards(np.concatenate([self.parent[moved], *self._unfit]))
        added = _joined([self.outside, *self._added])
        self._added, self._moved, self._unfit, self._dirty = [], [], [], False
        added = distinct(self.occupied(added[self.count[added] == 0]))
        self.outside, added = added[self.unculled[added]].astype(np.intp), added[~self.unculled[added]]
        self._regrow(added)
        self._occluding = None
        self.version += 1

    def _renew(self, nodes: Array) -> None:
        """Declares that nothing learnt about these nodes holds any longer."""
        if len(nodes):
            self.born[nodes] = self.structure_version = self.version + 1

    def _by_tree(self, nodes: Array) -> Iterator[tuple[Tree, Array]]:
        """The trees that these nodes are in, each with the nodes' positions in the order."""
        positions = np.sort(self.start[nodes])
        numbers = forest.tree_numbers(self.trees, positions)
        firsts = run_starts(numbers).tolist()
        for first, end in zip(firsts, [*firsts[1:], None], strict=False):
            yield self.trees[numbers[first]], positions[first:end]

    def _unlink(self, slots: Array) -> None:
        self.order[self.start[slots]] = self.count[slots] = 0
        slots = slots[self.parent[slots] != 0]
        parents = self.parent[slots]
        self.child_rows[~parents, (self.children(parents) == slots[:, None]).argmax(axis=1)] = 0
        self.parent[slots] = 0
        for tree, positions in self._by_tree(slots):
            tree.removed += len(positions)
        self._unfit.append(parents)

    def _evict(self, moved: Array) -> Array:
        """Takes items that move for the first time out of their trees, unless most of a tree moves."""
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

    def _refit(self, inner: Array, with_load: bool = True) -> Array:
        children = self.children(inner).T
        self.boxes[inner] = new_boxes = self.boxes.take(children, axis=0).max(axis=0)
        if with_load:
            self.load[inner] = self.load.take(children, axis=0).sum(axis=0)
        self.written[inner] = self.version + 1
        return new_boxes

    def _refit_upwards(self, inner: Array) -> None:
        """Each ancestor once, lowest first."""
        inner = distinct(inner[inner != 0])
        stretched = [NOTHING]
        while len(inner):
            heights = self._height[~inner]
            is_lowest = heights == heights.min()
            lowest = inner[is_lowest]
            new_boxes = self._refit(lowest, with_load=bool(self._unfit))
            stretched.append(lowest[boxes.half_areas(new_boxes) > self._built_area[~lowest] * STRETCH])
            parents = self.parent[lowest]
            inner = distinct(np.concatenate([inner[~is_lowest], parents[parents != 0]]))
        self._built_area[~np.concatenate(stretched)] = np.inf  # each is counted once
        for tree, positions in self._by_tree(np.concatenate(stretched)):
            tree.stretched += len(positions)

    def _regrow(self, added: Array) -> None:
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
        self.order[: len(loose)], self.start[loose], self.count[loose] = loose, np.arange(len(loose)), 1
        self.roots = np.array([*(~tree.first_inner for tree in self.trees), *loose], np.intp)

    def _fell(self, tree: Tree) -> Array:
        """Removes a tree and returns its shown leaves."""
        self.trees.remove(tree)
        inner = ~np.arange(tree.first_inner, tree.first_inner + tree.inner_count)
        self._renew(inner)
        leaves = self.order[tree.start : tree.start + tree.size].copy()
        self.order[tree.start : tree.start + tree.size] = self.count[inner] = self.count[leaves] = self.parent[
            leaves
        ] = 0
        return self.occupied(leaves)

    def _plant(self, leaves: Array, mobile: bool) -> None:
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
        self.parent[root], self.start[root], self.count[root] = 0, start, len(leaves)
        tiers, used = [root], 1
        for level in levels:
            is_inner = level.counts > 1
            nodes, parents = leaves[level.starts], tiers[-1][level.parents]
            tiers.append(all_inner[used : used + is_inner.sum()])
            used += len(tiers[-1])
            nodes[is_inner] = tiers[-1]
            firsts = run_starts(parents)
            self.child_rows[~parents, ranges(firsts * 0, run_lengths(firsts, len(nodes)))] = nodes
            self.parent[nodes], self.start[nodes], self.count[nodes] = parents, start + level.starts, level.counts
        for height, tier in enumerate(reversed(tiers[:-1])):
            self._built_area[~tier], self._height[~tier] = boxes.half_areas(self._refit(tier)), height
        self._renew(all_inner)
        sample = leaves[:: len(leaves) // 64 + 1]
        breadth = float(np.sort(forest.breadth(self.boxes[sample], self.load[sample, COST]))[len(sample) // 2])
        self.trees.append(Tree(start, len(leaves), first_inner, inner_count, mobile, breadth, self.version + 1))
        self.trees.sort(key=lambda tree: tree.start)


def _joined(parts: list[Array]) -> Array:
    """As int32, since every item of a new scene is in several of these at once."""
    return np.concatenate([NOTHING, *parts], dtype=np.int32)
