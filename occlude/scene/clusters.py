"""Splits a large mesh into compact parts, so that a level exported as one mesh can be culled."""

from weakref import WeakKeyDictionary

import numpy as np

from .. import tuning
from ..spatial import boxes, sah
from ..spatial.types import Matrices
from .mesh import Mesh

_known: WeakKeyDictionary[Mesh, dict[int, tuple[Mesh, ...]]] = WeakKeyDictionary()


def may_split(mesh: Mesh) -> bool:
    return mesh.triangle_count >= 2 * tuning.FINEST_CLUSTER


def parts_of(mesh: Mesh, worlds: Matrices, other_objects: int) -> tuple[Mesh, ...]:
    """What to draw in place of `mesh` at each of these world matrices."""
    triangles = mesh.triangle_count
    size = tuning.FINEST_CLUSTER
    while other_objects + len(worlds) * triangles / size > tuning.OBJECTS_AT_FINEST * size / tuning.FINEST_CLUSTER:
        size *= 4
    if triangles < 2 * size or not len(worlds):
        return (mesh,)
    if (
        triangles < tuning.ALWAYS_SPLIT_TRIANGLES
        and ((mesh.box[:3] + mesh.box[3:]) @ np.abs(worlds[:, :3, :3])).max() < tuning.SPRAWLING_SIZE
    ):
        return (mesh,)
    by_size = _known.setdefault(mesh, {})
    if size not in by_size:
        a, b, c = mesh.positions[mesh.indices.T]
        triangle_boxes = boxes.from_corners(np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c))
        by_size[size] = tuple(
            mesh.part(np.sort(chosen)) for chosen in sah.partition(triangle_boxes.astype(float), size)
        )
    return by_size[size]
