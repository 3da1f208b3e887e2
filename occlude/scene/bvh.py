"""The bounding volume hierarchy over a scene's items, kept up to date as they change.

It is a stack of trees, largest first, and a few loose leaves. New items start loose; when there
are too many they become a tree, together with the smaller trees on top of the stack. So a scene
that grows never rebuilds much more than it added. Moved items are refitted in place.

A node is an index into the arrays here: an item's slot for a leaf, a negative number for an inner
node. Node 0 is nothing; it pads `children` and is the parent of the roots.
"""

from dataclasses import dataclass, field

import numpy as np

from . import boxes, sah
from .arrays import NOTHING, Array, distinct, grown, grown_in_middle, ranges, run_lengths, run_starts

OBJECTS, TRIANGLES, COST = range(3)  # the columns of `load`
MOST_LOOSE, MOST_EDITS = 48, 32
MERGE_RATIO = 3  # a tree is merged with what lies on it once that is a third of its size
STRETCH = 4  # a node whose area has grown this much is no longer a good group


@dataclass
class Tree:
    start: int  # in `order`
    size: int
    first_inner: int  # its root is node -1 - first_inner
    inner_count: int
    # Where in the order leaves have come, gone or changed their batch, and at which version. Those
    # before the version `regrouped` were too many to list.
    regrouped: int
    edits: dict[int, int] = field(default_factory=dict)
    removed: int = 0
    stretched: int = 0

    @property
    def worn_out(self) -> bool:
        return self.removed * 2 > self.size or self.stretched * 4 > self.inner_count


class Bvh:
    """Call `put` and `remove`, then `commit` before reading."""

    def __init__(self) -> None:
        self.version = 0
        self.structure_version = 0  # the latest version in `born`
        self.trees: list[Tree] = []
        self.roots = NOTHING
        self.order = NOTHING  # the leaves, each node's together; 0 where one was removed
        self.boxes: Array = np.full((2, 6), boxes.EMPTY)
        self.load: Array = np.zeros((2, 3))  # of the shown items below a node
        self.parent: Array = np.zeros(2, np.int32)
        self.start: Array = np.zeros(2, np.int32)
        self.count: Array = np.zeros(2, np.int32)  # 0 for a slot that is not in the hierarchy
        self.born: Array = np.zeros(2, np.int32)  # the version from which a node is what it is now
        self.unculled: Array = np.zeros(1, bool)  # slots that are to stay out of the hierarchy
        self.outside = NOTHING  # those of them that are shown
        self._children: Array = np.zeros((1, sah.WIDTH), np.int32)
        self._built_area: Array = np.zeros(1, np.float32)
        self._changed: list[Array] = []

    @property
    def capacity(self) -> int:
        return len(self._children)

    def reserve(self, capacity: int) -> None:
        if capacity > self.capacity:
            for name in ("boxes", "load", "parent", "start", "count", "born"):
                setattr(self, name, grown_in_middle(getattr(self, name), 2 * capacity))
            self.unculled = grown(self.unculled, capacity)
            self._children = grown(self._children, capacity)
            self._built_area = grown(self._built_area, capacity)

    def children(self, inner: Array) -> Array:
        """(n, WIDTH) nodes, padded with 0."""
        return self._children.take(~inner, axis=0)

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

    def put(self, slots: Array, new_boxes: Array | float, load: Array | float) -> None:
        """Adds or moves items. A load of zero, with an empty box, hides them."""
        was_hidden = self.load[slots, OBJECTS] == 0
        self.boxes[slots], self.load[slots] = new_boxes, load
        self.renew(slots[was_hidden])
        self.regroup(slots[was_hidden != (self.load[slots, OBJECTS] == 0)])
        self._changed.append(slots)

    def renew(self, nodes: Array) -> None:
        """Declares that nothing learnt about these nodes holds any longer."""
        if len(nodes):
            self.born[nodes] = self.structure_version = self.version + 1

    def regroup(self, slots: Array) -> None:
        """Outdates whatever was derived from the membership of these items' trees."""
        if len(slots):
            positions = self.start[slots[self.parent[slots] != 0]]
            for tree in self.trees:
                inside = positions[(positions >= tree.start) & (positions < tree.start + tree.size)]
                tree.edits.update(dict.fromkeys(inside[: MOST_EDITS + 1].tolist(), self.version + 1))
                if len(tree.edits) > MOST_EDITS:
                    tree.regrouped, tree.edits = self.version + 1, {}

    def remove(self, slots: Array) -> None:
        self.regroup(slots)
        self.boxes[slots], self.load[slots] = boxes.EMPTY, 0
        slots = slots[self.count[slots] > 0]
        self.order[self.start[slots]] = 0
        self.count[slots] = 0
        slots = slots[self.parent[slots] != 0]
        parents = self.parent[slots]
        self._children[~parents, (self.children(parents) == slots[:, None]).argmax(axis=1)] = 0
        self.parent[slots] = 0
        for tree, removed in zip(self.trees, self._per_tree(parents), strict=True):
            tree.removed += removed
        self._changed.append(parents)

    def commit(self) -> None:
        if not self._changed:
            return
        changed = np.concatenate(self._changed)
        self._changed.clear()
        leaves = changed[changed > 0]
        self._refit_upwards(np.concatenate([self.parent[leaves], changed[changed < 0]]))
        added = distinct(self.occupied(leaves[self.count[leaves] == 0]))
        if len(self.outside) or len(added):
            outside = np.concatenate([self.outside, added])
            self.outside = distinct(self.occupied(outside[self.unculled[outside]]))
        self._restack(added[~self.unculled[added]])
        self.version += 1

    def _per_tree(self, inner: Array) -> list[int]:
        firsts = [tree.first_inner for tree in self.trees]
        return list(np.bincount(np.searchsorted(firsts, ~inner, "right") - 1, minlength=len(firsts)))

    def _refit(self, inner: Array) -> None:
        children = self.children(inner).T
        self.boxes[inner] = self.boxes.take(children, axis=0).max(axis=0)
        self.load[inner] = self.load.take(children, axis=0).sum(axis=0)

    def _refit_upwards(self, inner: Array) -> None:
        inner = distinct(inner[inner != 0])
        while len(inner):
            old_boxes, old_load = self.boxes[inner], self.load[inner]
            self._refit(inner)
            new_boxes = self.boxes[inner]
            limit = self._built_area[~inner] * STRETCH
            newly_stretched = inner[boxes.half_areas(new_boxes) > limit]
            if len(newly_stretched):
                self._built_area[~newly_stretched] = np.inf  # counted once
                for tree, stretched in zip(self.trees, self._per_tree(newly_stretched), strict=True):
                    tree.stretched += stretched
            differs = (new_boxes != old_boxes).any(axis=1) | (self.load[inner] != old_load).any(axis=1)
            inner = self.parent[inner[differs]]
            inner = distinct(inner[inner != 0])

    def _end_of(self, trees: int) -> tuple[int, int]:
        """Where the first `trees` trees end: in the order, and among the inner nodes."""
        if not trees:
            return 0, 0
        last = self.trees[trees - 1]
        return last.start + last.size, last.first_inner + last.inner_count

    def _restack(self, added: Array) -> None:
        keep = next((index for index, tree in enumerate(self.trees) if tree.worn_out), len(self.trees))
        size = np.count_nonzero(self.order[self._end_of(keep)[0] :]) + len(added)
        while size > MOST_LOOSE and keep and self.trees[keep - 1].size <= size * MERGE_RATIO:
            keep -= 1
            size += self.trees[keep].size - self.trees[keep].removed
        start, first_inner = self._end_of(keep)
        if keep < len(self.trees):
            self.renew(~np.arange(first_inner, self._end_of(len(self.trees))[1]))
            del self.trees[keep:]
        taken = self.order[start:]
        self.count[taken] = self.parent[taken] = 0
        leaves = np.concatenate([self.occupied(taken), added])
        loose = leaves
        if len(leaves) > MOST_LOOSE:
            leaves, loose = self._build(leaves, start, first_inner), NOTHING
        if len(taken) or len(leaves):
            self.order = np.concatenate([self.order[:start], leaves])
        self.start[leaves], self.count[leaves] = np.arange(start, len(self.order)), 1
        self.roots = np.array([*(~tree.first_inner for tree in self.trees), *loose], np.intp)

    def _build(self, leaves: Array, start: int, first_inner: int) -> Array:
        """Pushes a tree over `leaves` and returns them in its order."""
        order, levels = sah.build(self.boxes[leaves])
        leaves = leaves[order]
        inner_count = 1 + sum(int((level.counts > 1).sum()) for level in levels)
        self.reserve(first_inner + inner_count)
        all_inner = ~np.arange(first_inner, first_inner + inner_count)
        self._children[~all_inner] = 0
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
            self._children[~parents, ranges(firsts * 0, run_lengths(firsts, len(nodes)))] = nodes
            self.parent[nodes], self.start[nodes], self.count[nodes] = parents, start + level.starts, level.counts
        for tier in reversed(tiers):
            self._refit(tier)
        self._built_area[~all_inner] = boxes.half_areas(self.boxes[all_inner])
        self.renew(all_inner)
        self.trees.append(Tree(start, len(leaves), first_inner, inner_count, self.version + 1))
        return leaves
