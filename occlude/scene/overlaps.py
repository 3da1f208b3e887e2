"""Finds the nodes that reach into a box."""

from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from ..spatial import boxes
from ..spatial.arrays import distinct
from ..spatial.overlap import leaves_touching, outside_codes, shapes_touching
from ..spatial.types import Box, Floats, Integers, Points, Slots, Vector
from .content import ALL_LAYERS, checked_layers
from .instance_numbers import NO_INSTANCE, instance_numbers
from .node_table import NodeTable
from .nodes import Node
from .objects import NO_MESH, ObjectTable
from .surfaces import are_eligible, local_geometry, mesh_trees_of, roots_of, seen_from, turns_of

SHAPES_PER_BLOCK = 1024  # The first that touches ends the search.
_WORST_CONDITION = 1e8  # Up to this, a matrix's inverse errs by less than `boxes.ROUNDING`.


def overlapping(table: NodeTable, low: ArrayLike, high: ArrayLike, layers: int) -> list[Node]:
    box = _checked_box(low, high)
    layers = checked_layers(layers)
    with table.lock:
        inside, crossing = _candidates(table, box, layers)
        owner = table.objects.owner
        rows = set(distinct(owner[inside]).tolist())
        for slot, row in zip(crossing.tolist(), owner[crossing].tolist(), strict=True):
            if row not in rows and _touches(table, slot, box):
                rows.add(row)
        return [table.as_drawn(row)[0] for row in sorted(rows)]


def overlapping_instances(table: NodeTable, row: int, low: ArrayLike, high: ArrayLike) -> Integers:
    """The numbers of the row's instances that touch the box, in rising order."""
    box = _checked_box(low, high)
    with table.lock:
        inside, crossing = (slots[table.objects.owner[slots] == row] for slots in _candidates(table, box, ALL_LAYERS))
        touching = crossing[[_touches(table, slot, box) for slot in crossing.tolist()]]
        numbers = distinct(instance_numbers(table, row, np.concatenate([inside, touching])))
    return numbers[numbers != NO_INSTANCE]


def _candidates(table: NodeTable, box: Box, layers: int) -> tuple[Slots, Slots]:
    """The objects whose boxes lie wholly inside, and those whose boxes cross the border."""
    table.update()
    objects = table.objects
    slots = leaves_touching(objects.bvh, roots_of(objects), box)
    slots = slots[are_eligible(objects, slots, layers)]
    is_inside = (objects.bvh.boxes[slots] <= box).all(axis=1)
    return slots[is_inside], slots[~is_inside]


def _touches(table: NodeTable, slot: int, box: Box) -> bool:
    objects = table.objects
    own = objects.bvh.boxes[slot]
    box = np.minimum(box, own + (own[:3] + own[3:]).max())  # the part near the object: finite, and so precise
    half = (box[:3] + box[3:]) / 2
    turn = turns_of(objects, slot)
    offset = seen_from(objects, slot, boxes.centres(box))
    if objects.mesh_of(slot) is NO_MESH:
        low, high = boxes.to_corners(table.box[objects.owner[slot]])
        corners = np.array(list(product(*zip(low, high, strict=True)))) @ turn.T + offset
        return bool(shapes_touching(corners[None], turn.T[None], half)[0])
    positions, indices = _geometry_near(objects, slot, turn, offset, half)
    return _any_shape_touches(turn @ positions.T + offset[:, None], indices, half)


def _geometry_near(
    objects: ObjectTable, slot: int, turn: Floats, offset: Vector, half: Vector
) -> tuple[Points, Integers]:
    """`local_geometry`, or for a large mesh only the part that may touch the box."""
    mesh_trees = mesh_trees_of(objects)
    root = mesh_trees.root_if_large(objects, slot)
    if not root or not np.linalg.cond(turn) < _WORST_CONDITION:
        return local_geometry(objects, slot)
    inverse = np.linalg.inv(turn)
    centre = inverse @ -offset
    extent = np.abs(inverse) @ half + np.abs(centre).max() * boxes.ROUNDING
    packets = leaves_touching(mesh_trees.trees, np.array([root]), boxes.from_corners(centre - extent, centre + extent))
    corners = mesh_trees.trees.packets.take(packets, axis=0).reshape(-1, 3)
    return corners, np.arange(len(corners)).reshape(-1, 3)


def _any_shape_touches(points: Floats, indices: Integers, half: Vector) -> bool:
    """`points` is (3, n), and `indices` makes triangles, lines or points of them."""
    codes = outside_codes(points, half).take(indices.T)
    if not codes.all():
        return True
    near = indices[np.bitwise_and.reduce(codes) == 0]
    for first in range(0, len(near), SHAPES_PER_BLOCK):
        corners = points.T[near[first : first + SHAPES_PER_BLOCK]]
        if shapes_touching(corners, corners - np.roll(corners, 1, axis=1), half).any():
            return True
    return False


def _checked_box(low: ArrayLike, high: ArrayLike) -> Box:
    """It may be infinite."""
    corners = []
    for value, what in ((low, "low"), (high, "high")):
        corner = np.asarray(value)
        if corner.shape != (3,) or corner.dtype.kind not in "iuf" or np.isnan(corner).any():
            raise ValueError(f"{what} must be three numbers, not {value!r}")
        corners.append(corner.astype(float))
    if (corners[0] > corners[1]).any():
        raise ValueError("the box has its low corner above its high corner")
    return boxes.from_corners(*corners)
