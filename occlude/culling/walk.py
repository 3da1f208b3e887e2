"""Walks down the BVH to find what is in the frustum."""

from collections.abc import Callable

import numpy as np

from .. import tuning
from ..spatial.arrays import NOTHING
from ..spatial.bvh import Bvh, is_inner
from ..spatial.types import Mask, NodeIds
from .frustum import Frustum, FrustumHits


def descend(bvh: Bvh, nodes: NodeIds, should_open: Callable[[NodeIds], Mask]) -> NodeIds:
    """Replaces nodes by their children, a level at a time, for as long as `should_open` says so.

    The result covers the same objects as `nodes`. Leaves are never opened.
    """
    reached = [NOTHING]
    nodes = bvh.occupied(nodes)
    while len(nodes):
        opens = should_open(nodes) & is_inner(nodes)
        reached.append(nodes[~opens])
        nodes = bvh.below(nodes[opens])
    return np.concatenate(reached)


def nodes_in_frustum(bvh: Bvh, nodes: NodeIds, frustum: Frustum, smallest: int) -> NodeIds:
    """Nodes that cover what is in the frustum below `nodes`. One of up to `smallest` objects may stick out of it."""

    def straddles(level: NodeIds) -> Mask:
        level_boxes = bvh.boxes[level]
        return (bvh.count[level] > smallest) & frustum.overlaps(level_boxes) & ~frustum.contains(level_boxes)

    reached = descend(bvh, nodes, straddles)
    return reached[frustum.overlaps(bvh.boxes[reached])]


def objects_in_frustum(bvh: Bvh, nodes: NodeIds, frustum: Frustum) -> FrustumHits:
    """The objects below `nodes` that are in the frustum."""
    if bvh.count[nodes].max(initial=0) > tuning.FEW_OBJECTS_TO_WALK:
        nodes = nodes_in_frustum(bvh, nodes, frustum, tuning.FEW_OBJECTS_TO_WALK)
    return frustum.hits(bvh.leaves(nodes), bvh.boxes)
