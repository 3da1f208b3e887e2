"""Which objects share a tree, and when a tree is built anew. No frame has to rebuild much more than it added."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from .. import tuning
from . import boxes, sah
from .types import Boxes, Floats, Integers, Slots


@dataclass(eq=False)
class Tree:
    """One tree of the forest: where it lies in the BVH's arrays, and how worn it is."""

    start: int  # in the hierarchy's order
    size: int
    first_inner: int  # its root is node -1 - first_inner
    inner_count: int
    mobile: bool  # whether it is for objects that have moved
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
        return max(
            self.removed / (tuning.WORN_REMOVED * self.size),
            self.stretched / (tuning.WORN_STRETCHED * self.inner_count),
        )


def to_merge(trees: list[Tree], count: int, mobile: bool) -> Iterator[Tree]:
    """The trees that `count` new leaves should take along."""
    for tree in sorted((tree for tree in trees if tree.mobile == mobile), key=lambda tree: tree.live):
        if tree.live > tuning.MERGE_RATIO * max(count, tuning.MOST_LOOSE) or count + tree.live > tuning.LARGEST_MERGE:
            return
        count += tree.live
        yield tree


def classes(all_boxes: Boxes, costs: Floats, leaves: Slots) -> list[Slots]:
    """Parts walls and floors from props, whose boxes are then tight, so that the walls can be drawn first."""
    parts = np.array_split(leaves, len(leaves) // tuning.LARGEST_SAH_BUILD + 1)  # to spare memory
    breadths = np.concatenate([breadth(all_boxes[part], costs[part]) for part in parts])
    sample = slice(None, None, len(leaves) // tuning.SPLIT_SAMPLES + 1)
    broad = breadths > tuning.OCCLUDER_BREADTH * usual_breadth(breadths[sample], costs[leaves[sample]])
    return [leaves[broad], leaves[~broad]] if 1 < broad.sum() < len(leaves) - 1 else [leaves]


def breadth(leaf_boxes: Boxes, costs: Floats) -> Floats:
    """How much each may hide for what it costs to draw."""
    return boxes.half_areas(leaf_boxes) / (costs + 1)


def usual_breadth(breadths: Floats, costs: Floats) -> float:
    """That of the props: a set share of the cost lies with narrower things."""
    order = breadths.argsort()
    spent = costs[order].cumsum()
    return float(breadths[order[spent.searchsorted(spent[-1] * tuning.PROP_SHARE)]])


def groups(all_boxes: Boxes, leaves: Slots, mobile: bool) -> Iterator[Slots]:
    """The leaves, in compact groups that are small enough for a tree each."""
    largest = tuning.LARGEST_MOBILE_TREE if mobile else tuning.LARGEST_TREE
    if len(leaves) > tuning.LARGEST_SAH_BUILD:
        sample = boxes.centres(all_boxes[leaves[:: len(leaves) // tuning.SPLIT_SAMPLES]])
        axis = sample.std(axis=0).argmax()
        half = len(leaves) // 2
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


def tree_numbers(trees: list[Tree], positions: Integers) -> Integers:
    """`trees` are sorted by their starts."""
    return np.searchsorted([tree.start for tree in trees], positions, "right") - 1
