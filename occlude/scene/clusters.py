"""Splits a large mesh into compact parts, so that a level exported as one mesh can be culled."""

import copy
from functools import partial
from itertools import pairwise

import numpy as np

from .. import tuning
from ..spatial.triangles import cluster_triangles
from ..spatial.types import Box, Integers, Matrices
from .mesh import Mesh


class Cluster(Mesh):
    """Some of a mesh's triangles. It shares that mesh's vertices, on the GPU too."""

    def __init__(self, whole: Mesh, indices: Integers, box: Box) -> None:
        vars(self).update(vars(whole), indices=indices, box=box, triangle_count=len(indices))
        self._whole = whole

    @property
    def whole(self) -> Mesh:
        return self._whole


def may_split(mesh: Mesh) -> bool:
    return mesh.triangle_count >= 2 * tuning.FINEST_CLUSTER


def would_split(mesh: Mesh, worlds: Matrices, other_objects: int) -> bool:
    triangles = mesh.triangle_count
    if not len(worlds) or triangles < tuning.FEWEST_CLUSTERS * _cluster_size(len(worlds) * triangles, other_objects):
        return False
    if triangles >= tuning.ALWAYS_SPLIT_TRIANGLES:
        return True
    return bool(((mesh.box[:3] + mesh.box[3:]) @ np.abs(worlds[:, :3, :3])).max() >= tuning.SPRAWLING_SIZE)


def parts_of(mesh: Mesh, worlds: Matrices, other_objects: int) -> tuple[Mesh, ...]:
    """What to draw in place of `mesh` at each of these world matrices."""
    if not would_split(mesh, worlds, other_objects):
        return (mesh,)
    size = _cluster_size(len(worlds) * mesh.triangle_count, other_objects)
    if size not in mesh.clusters:
        mesh.clusters[size] = _split(mesh, size)
    return mesh.clusters[size]


def _cluster_size(triangles: int, other_objects: int) -> int:
    """The more objects a node or its scene has, the larger its clusters are."""
    scale = 1
    while True:
        own_objects = triangles / (scale * tuning.FINEST_CLUSTER)
        budget = scale * tuning.OBJECTS_AT_FINEST
        if own_objects <= budget and own_objects + other_objects <= scale * budget:
            return scale * tuning.FINEST_CLUSTER
        scale *= 2


def _split(mesh: Mesh, size: int) -> tuple[Mesh, ...]:
    triangles, starts, cluster_boxes = cluster_triangles(mesh.positions, mesh.indices, size)
    whole = copy.copy(mesh)  # it lists no clusters, so that no cycle keeps a dropped mesh in memory
    whole.clusters = {}
    indices = (triangles[start:end] for start, end in pairwise([*starts.tolist(), None]))
    return tuple(map(partial(Cluster, whole), indices, cluster_boxes))
