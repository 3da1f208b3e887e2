"""From polygons, as OBJ and PLY have them, to a mesh of triangles."""

import mapbox_earcut
import numpy as np

from ..scene.mesh import Mesh
from ..shapes import place
from ..spatial.arrays import distinct, ranges
from ..spatial.types import Array, Integers, Points, Vector

MOST_CORNERS = 20_000  # of one concave polygon; the time to fill it can grow with the square


def triangulate(corners: Points, sizes: Integers) -> Integers:
    """(n, 3) indices into `corners`, which are the positions around each polygon in turn.

    A fan over a concave polygon would cover what is not there, and so hide what lies behind it.
    """
    firsts = sizes.cumsum() - sizes
    concave = np.zeros(len(sizes), bool)
    normals = np.zeros((len(sizes), 3))
    for size in distinct(sizes[sizes > 3]):
        chosen = (sizes == size).nonzero()[0]
        points = corners[firsts[chosen, None] + np.arange(size)].astype(float)
        points -= points[:, :1]
        following = np.roll(points, -1, axis=1)
        normals[chosen] = np.cross(points, following).sum(axis=1)
        turns = np.cross(points - np.roll(points, 1, axis=1), following - points)
        fans = np.cross(points, following)  # these also catch a turn hidden by a repeated corner
        concave[chosen] = (np.einsum("pci,pi->pc", np.hstack([turns, fans]), normals[chosen]) < 0).any(axis=1)
    counts = np.where(concave, 0, np.maximum(sizes - 2, 0))
    seconds = ranges(firsts + 1, counts)
    triangles = [np.c_[firsts.repeat(counts), seconds, seconds + 1]]
    for index in concave.nonzero()[0]:
        triangles.append(firsts[index] + _clip_ears(corners[firsts[index] :][: sizes[index]], normals[index]))
    return np.concatenate(triangles)


def _clip_ears(points: Points, normal: Vector) -> Integers:
    if len(points) > MOST_CORNERS:
        raise ValueError(f"a concave polygon has {len(points):,} corners, and the limit is {MOST_CORNERS:,}")
    flat = np.ascontiguousarray(np.delete(points, np.abs(normal).argmax(), axis=1), float)
    triangles = mapbox_earcut.triangulate_float64(flat, np.array([len(flat)], np.uint32)).reshape(-1, 3).astype(np.intp)
    a, b, c = points[triangles.T]
    return triangles if np.cross(b - a, c - a).sum(axis=0) @ normal >= 0 else triangles[:, ::-1]


def welded(triangles: Integers, *attributes: tuple[Array, Array] | None) -> Mesh:
    """A mesh in which corners that agree in everything share a vertex.

    The attributes are positions, normals, uvs and colours: each its values, and an index into them
    for each corner. `triangles` index the corners.
    """
    vertex = np.zeros(triangles.size, np.int64)
    for values, indices in filter(None, attributes):
        _, first_use, vertex = np.unique(
            vertex * len(values) + indices[triangles.ravel()], return_index=True, return_inverse=True
        )
    corner = triangles.ravel()[first_use]
    positions, *rest = (None if each is None else each[0][each[1][corner]] for each in attributes)
    return Mesh(positions, vertex, *rest)  # type: ignore[arg-type]


def recentred(positions: Points) -> tuple[Points, Points]:
    """Positions around a nearby origin, and the transform back. Map coordinates are too large for float32."""
    low = positions.min(axis=0)
    high = positions.max(axis=0)
    centre = (low + high) / 2
    origin = np.where(np.abs(centre) > np.maximum(4 * (high - low), 1000), centre.round(), 0)
    return positions - origin, place(origin)
