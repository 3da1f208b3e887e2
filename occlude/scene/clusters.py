"""Splits a large mesh into compact parts, so that a level exported as one mesh can be culled."""

from weakref import WeakKeyDictionary

import numpy as np

from . import boxes, sah
from .arrays import Array
from .mesh import Mesh

FINEST = 256  # triangles in a cluster
# A lighter mesh is split only if it is this many units across: a prop is seen whole or not at all.
ALWAYS_SPLIT, SPRAWLING = 8192, 10.0
OBJECTS_AT_FINEST = 4096  # a scene with four times as many gets clusters four times as large

_known: WeakKeyDictionary[Mesh, dict[int, tuple[Mesh, ...]]] = WeakKeyDictionary()


def may_split(mesh: Mesh) -> bool:
    return mesh.triangle_count >= 2 * FINEST


def parts_of(mesh: Mesh, worlds: Array, other_objects: int) -> tuple[Mesh, ...]:
    """What to draw in place of `mesh` at each of these world matrices."""
    triangles, size = mesh.triangle_count, FINEST
    while other_objects + len(worlds) * triangles / size > OBJECTS_AT_FINEST * size / FINEST:
        size *= 4
    if triangles < 2 * size or not len(worlds):
        return (mesh,)
    if triangles < ALWAYS_SPLIT and ((mesh.box[:3] + mesh.box[3:]) @ np.abs(worlds[:, :3, :3])).max() < SPRAWLING:
        return (mesh,)
    by_size = _known.setdefault(mesh, {})
    if size not in by_size:
        a, b, c = mesh.positions[mesh.indices.T]
        triangle_boxes = boxes.from_corners(np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c))
        by_size[size] = tuple(
            mesh.part(np.sort(chosen)) for chosen in sah.partition(triangle_boxes.astype(float), size)
        )
    return by_size[size]
