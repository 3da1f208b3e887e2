"""A scene's triangles in world space: all of some objects', or a fair sample of the whole."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..scene.objects import ObjectTable
from ..scene.states import is_mirrored
from ..spatial.arrays import run_starts
from ..spatial.types import Floats, Integers, Mask, Points, Slots

SAMPLED_OBJECTS = 2000
SAMPLED_TRIANGLES = 100_000


class Faces(NamedTuple):
    """A sample of a scene's triangles."""

    corners: Points  # (n, 3, 3)
    normals: Points  # of unit length, on the side from which the corners run anticlockwise
    areas: Floats  # how much of the scene's surface each stands for

    def where(self, chosen: Mask) -> "Faces":
        return Faces(*(column[chosen] for column in self))


def world_triangles(objects: ObjectTable, slots: Slots, most_each: int | None = None) -> Iterator[Points]:
    """(n, 3, 3) corners, a mesh at a time in order of their ids; with `most_each`, a sample of each object's."""
    slots = slots[objects.mesh[slots].argsort(kind="stable")]
    for same_mesh in np.split(slots, run_starts(objects.mesh[slots])[1:]) if len(slots) else ():
        mesh = objects.mesh_of(same_mesh.item(0))
        if mesh.mode == "triangles":
            indices = mesh.indices
            if most_each and len(indices) > most_each:
                indices = np.random.default_rng(0).choice(indices, most_each, replace=False)
            columns = objects.records[same_mesh, :3].astype(float).transpose(0, 2, 1)
            yield (mesh.positions[indices.ravel()] @ columns[:, :3] + columns[:, 3:]).reshape(-1, 3, 3)


def sampled_faces(objects: ObjectTable) -> Faces:
    slots = np.sort(objects.bvh.leaves(objects.bvh.roots))  # the sample must not depend on the hierarchy
    slots = slots[objects.triangles_of_meshes(objects.mesh[slots]) > 0]
    slots = slots[objects.mesh[slots].argsort(kind="stable")]
    stands_for = np.ones(len(slots))
    if len(slots) > SAMPLED_OBJECTS:
        boxes = objects.bvh.boxes[slots].astype(float)
        sizes = (boxes[:, :3] + boxes[:, 3:]).max(axis=1)
        picks, times = np.unique(picked_by_weight(sizes, SAMPLED_OBJECTS), return_counts=True)
        slots = slots[picks]
        stands_for = times * sizes.sum() / (sizes[picks] * SAMPLED_OBJECTS)
    counts = objects.triangles_of_meshes(objects.mesh[slots]).astype(int)
    most_each = _fair_share(counts, SAMPLED_TRIANGLES)
    taken = np.minimum(counts, most_each)
    corners = np.concatenate([np.zeros((0, 3, 3)), *world_triangles(objects, slots, most_each)])
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    normals[is_mirrored(objects.state[slots]).repeat(taken)] *= -1
    lengths = np.linalg.norm(normals, axis=1)
    faces = Faces(corners, normals, lengths / 2 * (stands_for * counts / taken).repeat(taken)).where(lengths > 0)
    return faces._replace(normals=faces.normals / lengths[lengths > 0, None])


def picked_by_weight(weights: Floats, count: int) -> Integers:
    """Each index comes up about as often as its share of the weights."""
    running = weights.cumsum()
    steps = np.arange(count) + np.random.default_rng(0).random(count)  # even steps could beat with a regular level
    return running.searchsorted(steps / count * running[-1])


def _fair_share(counts: Integers, total: int) -> int:
    """A limit on each of `counts` that keeps their sum within `total`."""
    limit = total
    while np.minimum(counts, limit).sum() > total:
        limit = limit * 3 // 4
    return limit
