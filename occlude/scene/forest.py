"""Which items share a tree, and when a tree is built anew. No frame has to rebuild much more than it added."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from . import boxes, sah
from .arrays import Array

MOST_LOOSE = 48  # leaves that have no tree
LARGEST_TREE, LARGEST_MOBILE_TREE = 16384, 4096
LARGEST_MERGE, MERGE_RATIO = 2048, 3  # new leaves take along the trees that are up to this many times their number
BROAD = 8  # times the usual breadth, from which things are taken for occluders
_LARGEST_SAH = 65536  # larger sets are first halved at the median, which takes far less memory


@dataclass(eq=False)
class Tree:
    start: int  # in the hierarchy's order
    size: int
    first_inner: int  # its root is node -1 - first_inner
    inner_count: int
    mobile: bool  # whether it is for items that have moved
    breadth: float  # of a typical leaf
    # Where in the order leaves have come, gone or changed their batch, and at which version. Those
    # before the version `regrouped` were too many to list.
    regrouped: int
    edits: dict[int, int] = field(default_factory=dict)
    removed: int = 0
    stretched: int = 0

    @property
    def live(self) -> int:
        return self.size - self.removed

    @property
    def wear(self) -> float:
        """Above 1, it should be rebuilt."""
        return max(self.removed / (0.75 * self.size), self.stretched / (0.25 * self.inner_count))


def to_merge(trees: list[Tree], count: int, mobile: bool) -> Iterator[Tree]:
    """The trees that `count` new leaves should take along."""
    for tree in sorted((tree for tree in trees if tree.mobile == mobile), key=lambda tree: tree.live):
        if tree.live > MERGE_RATIO * max(count, MOST_LOOSE) or count + tree.live > LARGEST_MERGE:
            return
        count += tree.live
        yield tree


def classes(all_boxes: Array, costs: Array, leaves: Array) -> list[Array]:
    """Parts walls and floors from props, whose boxes are then tight, so that the walls can be drawn first."""
    parts = np.array_split(leaves, len(leaves) // _LARGEST_SAH + 1)  # to spare memory
    breadths = np.concatenate([breadth(all_boxes[part], costs[part]) for part in parts])
    sample = slice(None, None, len(leaves) // 4096 + 1)
    broad = breadths > BROAD * usual_breadth(breadths[sample], costs[leaves[sample]])
    return [leaves[broad], leaves[~broad]] if 1 < broad.sum() < len(leaves) - 1 else [leaves]


def breadth(leaf_boxes: Array, costs: Array) -> Array:
    """How much each may hide for what it costs to draw."""
    return boxes.half_areas(leaf_boxes) / (costs + 1)


def usual_breadth(breadths: Array, costs: Array) -> float:
    """That of the props: a quarter of the cost lies with narrower things."""
    order = breadths.argsort()
    spent = costs[order].cumsum()
    return float(breadths[order[spent.searchsorted(spent[-1] / 4)]])


def groups(all_boxes: Array, leaves: Array, mobile: bool) -> Iterator[Array]:
    """The leaves, in compact groups that are small enough for a tree each."""
    largest = LARGEST_MOBILE_TREE if mobile else LARGEST_TREE
    if len(leaves) > _LARGEST_SAH:
        sample = boxes.centres(all_boxes[leaves[:: len(leaves) // 4096]])
        axis, half = sample.std(axis=0).argmax(), len(leaves) // 2
        leaves = leaves[(all_boxes[leaves, axis + 3] - all_boxes[leaves, axis]).argpartition(half)]
        for part in (leaves[:half], leaves[half:]):
            yield from groups(all_boxes, part, mobile)
    elif len(leaves) > largest:
        yield from (leaves[chosen] for chosen in sah.partition(all_boxes[leaves], largest))
    else:
        yield leaves


def first_fit(taken: list[tuple[int, int]], size: int, lowest: int = 0) -> int:
    """Where `size` entries fit among ranges given by start and length."""
    for start, length in sorted(taken):
        if start - lowest >= size:
            break
        lowest = start + length
    return lowest


def tree_numbers(trees: list[Tree], positions: Array) -> Array:
    """`trees` are sorted by their starts."""
    return np.searchsorted([tree.start for tree in trees], positions, "right") - 1
