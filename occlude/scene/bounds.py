"""The world bounds of a node. They follow from that node, its ancestors and what is below it, and from no other."""

import math
from collections.abc import Iterator

import numpy as np

from ..spatial import boxes
from ..spatial.types import Boxes, Matrix, Slots, Vector
from .node_table import NodeTable


def bounds_below(tree: NodeTable, row: int) -> tuple[Vector, Vector]:
    """The low and high corner of what is shown at and below the row; zeros if nothing is."""
    if not tree.is_shown(row):
        return _corners([])
    tree.animator.move_nodes()
    is_deformed = tree.objects.is_deformed
    is_one_object = row not in tree.children and row not in tree.crowds and len(slots := tree.slots_of(row)) == 1
    if is_one_object and not is_deformed[slots.item(0)]:
        return _of_one_object(tree, row, slots.item(0))
    if not tree.has_edits and not is_deformed[slots := tree.slots_below(row)].any():
        bvh = tree.objects.bvh
        return _corners([bvh.boxes[bvh.occupied(slots)]])
    return _corners(list(_boxes_below(tree, row)))


def _corners(found: list[Boxes]) -> tuple[Vector, Vector]:
    joined = np.concatenate([np.zeros((0, 6)), *found])
    return boxes.to_corners(joined.max(axis=0) if len(joined) else np.zeros(6))


def _boxes_below(tree: NodeTable, top: int) -> Iterator[Boxes]:
    pending: list[tuple[int, Matrix]] = [(top, tree.world_of(top))]
    while pending:
        row, world = pending.pop()
        if crowd := tree.crowds.get(row):
            slots, worlds = tree.placed_instances(crowd, crowd.places, world)
        else:
            slots = tree.slots_of(row)
            worlds = np.broadcast_to(world[:, :3], (len(slots), 4, 3))
        if len(slots):
            yield boxes.transformed(_local_boxes(tree, row, slots), worlds.transpose(1, 2, 0))
        children = (child for child in tree.children.get(row, ()) if tree.visible[child] and child not in tree.idle)
        pending += [(child, tree.local[child] @ world) for child in children]


def _local_boxes(tree: NodeTable, row: int, slots: Slots) -> Boxes:
    """A deformed mesh gets the box of its vertices. The one that it is culled by holds for a span of its clip."""
    content = tree.contents[row]
    if not content.deformed:
        return tree.local_boxes(slots, row)
    box = tree.animator.posed_box(row, content.deformed) if content.box is None else content.box
    return np.tile(box + content.padding, (len(slots), 1))


def _of_one_object(tree: NodeTable, row: int, slot: int) -> tuple[Vector, Vector]:
    """For a single box, plain Python is several times faster than numpy."""
    box = tree.objects.mesh_box(slot) if math.isnan(tree.box.item(row, 0)) else tree.box[row]
    left, bottom, back, right, top, front = box.tolist()  # the first three are negated
    x, y, z = (right - left) / 2, (top - bottom) / 2, (front - back) / 2
    margin = tree.margin.item(row)
    half_x, half_y, half_z = right - x + margin, top - y + margin, front - z + margin
    low = []
    high = []
    for a, b, c, origin in tree.world_of(row).T[:3].tolist():
        centre = x * a + y * b + z * c + origin
        extent = half_x * abs(a) + half_y * abs(b) + half_z * abs(c)
        low.append(centre - extent)
        high.append(centre + extent)
    return np.array(low), np.array(high)
