"""What touches an axis-aligned box."""

import numpy as np

from .arrays import NOTHING
from .bvh import Hierarchy, is_inner, is_leaf
from .types import Box, Floats, Integers, Mask, NodeIds, Vector

_AXES = np.eye(3)


def leaves_touching(tree: Hierarchy, roots: NodeIds, box: Box) -> NodeIds:
    """The leaves whose boxes touch `box`."""
    least = np.maximum(-np.roll(box, 3), np.finfo(float).min)  # an empty box touches not even an infinite one
    found = [NOTHING]
    nodes = roots
    while len(nodes):
        nodes = nodes[(tree.boxes.take(nodes, axis=0) >= least).all(axis=1)]
        found.append(nodes[is_leaf(nodes)])
        nodes = tree.children(nodes[is_inner(nodes)]).ravel()
    return np.concatenate(found)


def outside_codes(points: Floats, half: Vector) -> Integers:
    """For (3, n) points: a bit for each face of the box from `-half` to `half` that they lie beyond."""
    beyond = np.concatenate([points > half[:, None], points < -half[:, None]]).view(np.uint8)
    return np.bitwise_or.reduce(beyond << np.arange(6, dtype=np.uint8)[:, None])


def shapes_touching(corners: Floats, edges: Floats, half: Vector) -> Mask:
    """Which convex shapes touch the box from `-half` to `half`: those that no axis separates from it.

    `corners` is (n, any, 3). `edges` is (n, at most 3, 3): the directions of all a shape's edges. That
    serves for points, lines, triangles and slanted boxes.
    """
    count = len(corners)
    axes = np.concatenate(
        [
            np.broadcast_to(_AXES, (count, 3, 3)),
            np.cross(edges, np.roll(edges, 1, axis=1)),
            np.cross(edges[:, :, None], _AXES).reshape(count, -1, 3),
        ],
        axis=1,
    )
    along = axes @ corners.swapaxes(1, 2)
    extents = np.abs(axes) @ half
    return ~((along.min(axis=2) > extents) | (along.max(axis=2) < -extents)).any(axis=1)
