"""Builds a wide bounding volume hierarchy top down, splitting by the surface area heuristic.

Every node of a level is split by the same few array operations, so Python's share of the work
grows with the tree's depth only.
"""

import itertools
from typing import NamedTuple

import numpy as np

from .arrays import joined_columns, ranges, run_starts
from .types import Boxes, Floats, Integers

SPLITS_PER_LEVEL = 2
WIDTH = 2**SPLITS_PER_LEVEL
# Coordinates become integers below this. A range's number goes in the bits above, so that one
# sort or running maximum over the whole array treats each range apart.
_GRID = 2**38


class Level(NamedTuple):
    """The children of one level's inner nodes, as ranges of the order. A range of one is a leaf.

    `parents` counts within the level above: its n-th range of more than one box.
    """

    starts: Integers
    counts: Integers
    parents: Integers


def build(boxes: Boxes) -> tuple[Integers, list[Level]]:
    """The order of the leaves, and the levels below the root. Takes at least two boxes."""
    grid = _quantised(boxes)
    order = np.arange(len(boxes))
    balanced_after = len(boxes).bit_length() + 4  # bounds the depth for any input
    levels: list[Level] = []
    starts = np.array([0])
    counts = np.array([len(boxes)])
    while len(starts):
        parents = np.arange(len(starts))
        small = counts <= WIDTH
        leaves = ranges(starts[small], counts[small])
        level = Level(starts[~small], counts[~small], parents[~small])
        for _ in range(SPLITS_PER_LEVEL):
            level = _bisect(grid, order, level, balanced=len(levels) >= balanced_after)
        level = _joined(level, Level(leaves, np.ones_like(leaves), parents[small].repeat(counts[small])))
        levels.append(level)
        starts = level.starts[level.counts > 1]
        counts = level.counts[level.counts > 1]
    return order, levels


def partition(boxes: Boxes, largest: int) -> list[Integers]:
    """The boxes' numbers, in compact groups of at most `largest`."""
    grid = _quantised(boxes)
    order = np.arange(len(boxes))
    level = Level(np.array([0]), np.array([len(boxes)]), np.array([0]))
    for depth in itertools.count():
        if level.counts.max() <= largest:
            break
        level = _bisect(grid, order, level, balanced=depth > 2 * len(boxes).bit_length(), keep=largest)
    return np.split(order, level.starts[1:])


def _quantised(boxes: Boxes) -> Integers:
    """(6, n) integers in the layout of `boxes`."""
    whole = boxes.max(axis=0)
    size = max(float((whole[:3] + whole[3:]).max()), 1e-30)
    return ((boxes + np.r_[-whole[:3], whole[:3]]) * (_GRID / size)).T.astype(np.int64, order="C")


def _joined(*parts: Level) -> Level:
    starts, counts, parents = joined_columns(*parts)
    by_start = starts.argsort()
    return Level(starts[by_start], counts[by_start], parents[by_start])


def _bisect(grid: Integers, order: Integers, level: Level, balanced: bool, keep: int = 1) -> Level:
    """Splits each range of more than `keep` boxes in two, reordering `order` within it."""
    wide = level.counts > keep
    if not wide.any():
        return level
    starts, counts, parents = (column[wide] for column in level)
    positions = ranges(starts, counts)
    firsts = counts.cumsum() - counts
    range_of = np.arange(len(counts)).repeat(counts)
    members = order[positions]
    members = members[_sort_keys(grid.take(members, axis=1), firsts, range_of).argsort()]
    order[positions] = members
    left = counts // 2 if balanced else _best_splits(grid.take(members, axis=1), firsts, counts, range_of)
    single = Level(*(column[~wide] for column in level))
    return _joined(single, Level(starts, left, parents), Level(starts + left, counts - left, parents))


def _sort_keys(boxes: Integers, firsts: Integers, range_of: Integers) -> Integers:
    """Orders each range along the axis over which it spreads most.

    Size is a fourth axis: a floor among crates is split off, and does not swell their boxes.
    """
    axes = np.empty((4, boxes.shape[1]), np.int64)
    np.subtract(boxes[3:], boxes[:3], out=axes[:3])
    np.multiply((boxes[3:] + boxes[:3]).max(axis=0), 2, out=axes[3])
    spread = np.maximum.reduceat(axes, firsts, axis=1) - np.minimum.reduceat(axes, firsts, axis=1)
    return axes[spread.argmax(axis=0)[range_of], np.arange(len(range_of))] + range_of * (8 * _GRID)


def _best_splits(boxes: Integers, firsts: Integers, counts: Integers, range_of: Integers) -> Integers:
    """How many boxes of each range go left."""
    lift = range_of * (2 * _GRID)
    left = np.arange(1, len(range_of) + 1) - firsts[range_of]
    right = counts[range_of] - left
    cost = _running_areas(boxes, lift) * left
    cost[:-1] += _running_areas(boxes[:, ::-1], -lift[::-1])[-2::-1] * right[:-1]
    cost *= 1 + 1e-3 * np.abs(left - right) / (left + right)  # among equals, split in the middle
    cost[right == 0] = np.inf
    best = (cost == np.minimum.reduceat(cost, firsts)[range_of]).nonzero()[0]
    return left[best[run_starts(range_of[best])]]


def _running_areas(boxes: Integers, lift: Integers) -> Floats:
    """The area of the union of each box with those before it in its range."""
    x, y, z = (
        (np.maximum.accumulate(low + lift) + np.maximum.accumulate(high + lift) - 2 * lift) + 1.0
        for low, high in zip(boxes[:3], boxes[3:], strict=True)
    )
    return x * y + (x + y) * z
