"""Finds the leaves of a hierarchy that rays pass through."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from . import boxes
from .arrays import NOTHING, joined_columns
from .bvh import Bvh, Hierarchy, is_inner, is_leaf
from .rays import enter_boxes
from .sah import WIDTH
from .types import Floats, Integers, Mask, NodeIds

VISITS_PER_BLOCK = 2048  # Their temporary arrays fit the CPU's cache.
MOST_HELD_VISITS = 16384  # It bounds the memory that rays through many leaves take.
FEW_BOXES = 96  # For one ray, so few are quicker to replace by their children than to test.
FIRST_STRIDE = 8  # times a typical leaf's size. Many rays end within it.
STRIDE_GROWTH = 4  # times. Few rounds reach across any scene.
SIZE_SAMPLES = 64  # objects. Enough to judge their typical size.


class Visits(NamedTuple):
    """Rays, each with a node whose box it enters, and the distance at which it does."""

    rays: Integers
    nodes: NodeIds
    entries: Floats

    def where(self, chosen: Mask) -> "Visits":
        indices = chosen.nonzero()[0]
        return Visits(self.rays.take(indices), self.nodes.take(indices), self.entries.take(indices))

    def blocks(self) -> Iterator["Visits"]:
        for first in range(0, len(self.rays), VISITS_PER_BLOCK):
            part = slice(first, first + VISITS_PER_BLOCK)
            yield Visits(self.rays[part], self.nodes[part], self.entries[part])


_NO_VISITS = Visits(NOTHING, NOTHING, np.zeros(0))


def leaves_along(tree: Hierarchy, roots: NodeIds, slabs: Floats, reach: float) -> tuple[NodeIds, Floats]:
    """The leaves whose boxes one ray enters, nearest first, and the distances at which it does."""
    found = [(_NO_VISITS.nodes, _NO_VISITS.entries)]
    nodes = roots
    while len(nodes):
        while len(nodes) <= FEW_BOXES and len(inner := nodes[is_inner(nodes)]):
            nodes = np.concatenate([nodes[is_leaf(nodes)], tree.children(inner).ravel()])
        entries, is_entered = enter_boxes(slabs, tree.boxes.take(nodes, axis=0).T, reach)
        nodes = nodes[is_entered]
        found.append((nodes, entries[is_entered]))
        nodes = tree.children(nodes[is_inner(nodes)]).ravel()
    nodes, entries = joined_columns(*found)
    order = entries.argsort()
    order = order[is_leaf(nodes[order])]
    return nodes[order], entries[order]


def visits_to_roots(tree: Hierarchy, roots: NodeIds, slabs: Floats, reach: Floats) -> Visits:
    rays = np.arange(len(reach))
    step = max(WIDTH * VISITS_PER_BLOCK // len(rays), 1)
    groups = (roots[first : first + step, None] for first in range(0, len(roots), step))
    return _joined([_visits_to(tree, rays, nodes, slabs, reach) for nodes in groups])


def leaves_near_to_far(
    tree: Hierarchy, start: Visits, slabs: Floats, reach: Floats, leaf_size: Floats | float
) -> Iterator[Visits]:
    """The leaves that these visits lead to. The caller lowers `reach` as it finds hits, which spares what lies behind.

    All rays advance together, in rounds of growing strides. The first follows from a typical `leaf_size`, above 0.
    """
    waiting = start
    stride = FIRST_STRIDE * leaf_size
    while len(waiting.rays):
        horizon = np.full(len(reach), np.inf)
        np.minimum.at(horizon, waiting.rays, waiting.entries)
        beyond: list[Visits] = []
        yield from _leaves_within(horizon + stride, tree, waiting, slabs, reach, beyond)
        waiting = _joined(beyond)
        waiting = waiting.where(waiting.entries <= reach.take(waiting.rays))
        stride = stride * STRIDE_GROWTH


def typical_size(bvh: Bvh) -> float:
    """That of its leaves; infinite if those sampled have no area."""
    sample = bvh.order[:: len(bvh.order) // SIZE_SAMPLES + 1]
    areas = boxes.half_areas(bvh.boxes[sample])
    areas = np.sort(areas[areas > 0])
    return float(np.sqrt(areas[len(areas) // 2])) if len(areas) else np.inf


def _leaves_within(
    horizon: Floats, tree: Hierarchy, start: Visits, slabs: Floats, reach: Floats, beyond: list[Visits]
) -> Iterator[Visits]:
    """Visits past their ray's `horizon` are put into `beyond`."""
    pending = [start]
    leaves = []
    while pending:
        visits = pending.pop()
        is_beyond = visits.entries > horizon.take(visits.rays)
        if is_beyond.any():
            beyond.append(visits.where(is_beyond))
            visits = visits.where(~is_beyond)
        leaves.append(visits.where(is_leaf(visits.nodes)))
        blocks = visits.where(is_inner(visits.nodes)).blocks()
        pending += _in_lots([_visits_to(tree, rays, tree.children(inner).T, slabs, reach) for rays, inner, _ in blocks])
        if not pending or sum(len(each.rays) for each in leaves) > MOST_HELD_VISITS:
            yield _joined(leaves)
            leaves = []


def _visits_to(tree: Hierarchy, rays: Integers, nodes: NodeIds, slabs: Floats, reach: Floats) -> Visits:
    """`nodes` is (k, rays), or (k, 1) if they are the same for all."""
    sides = tree.boxes.take(nodes, axis=0).transpose(2, 0, 1)
    entries, is_entered = enter_boxes(slabs.take(rays, axis=1)[:, None], sides, reach.take(rays))
    entered = is_entered.ravel().nonzero()[0]
    entered_rays = rays[None].repeat(len(nodes), axis=0).take(entered)
    entered_nodes = nodes.take(entered if nodes.shape == is_entered.shape else entered // len(rays))
    return Visits(entered_rays, entered_nodes, entries.take(entered))


def _in_lots(parts: list[Visits]) -> list[Visits]:
    """Joins small parts, so that numpy has enough to work on."""
    count = sum(len(each.rays) for each in parts)
    lots = -(-count // MOST_HELD_VISITS)
    return [_joined(parts[first::lots]) for first in range(lots)]


def _joined(parts: list[Visits]) -> Visits:
    return Visits(*joined_columns(*parts)) if parts else _NO_VISITS
