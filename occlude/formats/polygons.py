"""From polygons, as OBJ, PLY and STL have them, to meshes of triangles."""

from collections.abc import Callable
from typing import NamedTuple

import mapbox_earcut
import numpy as np

from ..scene.material import Material
from ..scene.mesh import Mesh
from ..shapes import place
from ..spatial.arrays import distinct, ranges, run_starts
from ..spatial.types import Array, Floats, Integers, Points, Vector
from .flaws import Flaws

# These formats do not say which side of a face is its front, and exporters differ.
PLAIN_MATERIAL = Material((0.8, 0.8, 0.8), double_sided=True)
MOST_CORNERS = 20_000  # of one concave polygon; the time to fill it can grow with the square
_CORNERS_AT_ONCE = 2**16  # bounds the memory


class Attribute(NamedTuple):
    """A table of values, and an index into it for each corner of each polygon."""

    values: Array
    indices: Integers


def triangulate(positions: Attribute, sizes: Integers, flaws: Flaws) -> tuple[Integers, Integers]:
    """(n, 3) corners, and the polygon of each triangle, in order. `sizes` are 3 or more.

    A fan over a concave polygon would cover what is not there, and so hide what lies behind it.
    """
    firsts = sizes.cumsum() - sizes
    counts = sizes - 2
    slots = counts.cumsum() - counts
    polygons = np.arange(len(sizes), dtype=np.int32).repeat(counts)
    triangles = np.empty((len(polygons), 3), np.int32)
    triangles[:, 0] = firsts[polygons]
    triangles[:, 1] = ranges(firsts + 1, counts)
    triangles[:, 2] = triangles[:, 1] + 1
    is_used = np.ones(len(triangles), bool)
    for size in distinct(sizes[sizes > 3]):
        alike = (sizes == size).nonzero()[0]
        for chosen in np.array_split(alike, 1 + len(alike) * size // _CORNERS_AT_ONCE):
            points = positions.values[positions.indices[firsts[chosen, None] + np.arange(size)]].astype(float)
            points -= points[:, :1]
            fans = np.cross(points[:, 1:-1], points[:, 2:])
            normals = fans.sum(axis=1)
            is_concave = (np.einsum("pci,pi->pc", fans, normals) < 0).any(axis=1)  # some of the fan lies outside
            if size == 4:  # the other diagonal is inside
                quads = chosen[is_concave, None]
                triangles[slots[quads] + [0, 1]] = firsts[quads, None] + [[1, 2, 3], [1, 3, 0]]
                continue
            for index in is_concave.nonzero()[0]:
                ears = _clip_ears(points[index], normals[index], flaws)[: size - 2]
                slot = slots[chosen[index]]
                triangles[slot : slot + len(ears)] = firsts[chosen[index]] + ears
                is_used[slot + len(ears) : slot + size - 2] = False
    return (triangles, polygons) if is_used.all() else (triangles[is_used], polygons[is_used])


def _clip_ears(points: Points, normal: Vector, flaws: Flaws) -> Integers:
    if len(points) > MOST_CORNERS:
        cause = f"it has {len(points):,} corners, and the limit is {MOST_CORNERS:,}"
        flaws.leave_out("a concave polygon", cause, is_geometry=True)
        return np.zeros((0, 3), np.intp)
    flat = np.ascontiguousarray(np.delete(points, np.abs(normal).argmax(), axis=1), float)
    triangles = mapbox_earcut.triangulate_float64(flat, np.array([len(flat)], np.uint32)).reshape(-1, 3).astype(np.intp)
    a, b, c = points[triangles.T]
    return triangles if np.cross(b - a, c - a).sum(axis=0) @ normal >= 0 else triangles[:, ::-1]


def having_any(is_marked: Array, sizes: Integers) -> Array:
    """For each polygon, whether any of its corners is marked."""
    has_any = np.zeros(len(sizes), bool)
    has_any[sizes.cumsum().searchsorted(is_marked.nonzero()[0], "right")] = True
    return has_any


def usable_normals(normals: Attribute) -> Attribute:
    """With -1 for a normal that points nowhere, as exporters leave them on degenerate faces or on all."""
    is_usable = np.isfinite(normals.values).all(axis=1) & normals.values.any(axis=1)
    if is_usable.all():
        return normals
    return Attribute(normals.values, np.where(np.append(is_usable, False)[normals.indices], normals.indices, -1))


def welded(
    triangles: Integers,
    positions: Attribute,
    normals: Attribute | None,
    uvs: Attribute | None,
    colors: Attribute | None,
    map_uvs: Callable[[Floats], Floats],
) -> Mesh:
    """A mesh in which corners that agree in everything share a vertex. A normal's index may be -1, for none."""
    corners = triangles.ravel()
    is_flat = np.ones(len(corners), bool) if normals is None else normals.indices[corners] < 0
    if is_flat.all():
        normals = None
    first_use, vertices = _numbered(corners, [each for each in (positions, normals, uvs, colors) if each])
    if normals is not None and is_flat.any():  # these corners take their face's normal, so they share nothing
        vertices[is_flat] = len(first_use) + np.arange(is_flat.sum())
        used, vertices = np.unique(vertices, return_inverse=True)
        first_use = np.concatenate([first_use, corners[is_flat]])[used]

    def of_vertices(attribute: Attribute) -> Array:
        return attribute.values.take(attribute.indices[first_use], axis=0)

    points = of_vertices(positions)
    directions = normals and of_vertices(normals)
    if directions is not None and is_flat.any():
        a, b, c = points[vertices.reshape(-1, 3)[is_flat.nonzero()[0] // 3].T]
        across = np.cross(b - a, c - a)
        directions[vertices[is_flat]] = np.nan_to_num(across / np.linalg.norm(across, axis=1, keepdims=True), posinf=0)
    return Mesh(points, vertices, directions, uvs and map_uvs(of_vertices(uvs)), colors and of_vertices(colors))


def _numbered(corners: Integers, attributes: list[Attribute]) -> tuple[Integers, Integers]:
    """A corner for each distinct set of indices, and the number of each corner's set."""
    keys = np.zeros(len(corners), np.int64)
    for values, indices in attributes:
        if (int(keys.max()) + 2) * (len(values) + 1) >= 2**63:
            keys = np.unique(keys, return_inverse=True)[1]
        keys *= len(values) + 1
        keys += indices[corners]
    # `np.unique` would take twice the memory.
    order = keys.argsort()
    keys.sort()
    starts = run_starts(keys)
    keys[:] = 0
    keys[starts[1:]] = 1
    numbers = np.empty(len(corners), np.int32)
    numbers[order] = keys.cumsum(out=keys)
    return corners[order[starts]], numbers


def recentred(positions: Points) -> tuple[Points, Points]:
    """Float32 positions around a nearby origin, and the transform back. Map coordinates are too large for float32."""
    sound = positions[is_placeable(positions)]
    origin = np.zeros(3)
    if len(sound):
        low = sound.min(axis=0)
        high = sound.max(axis=0)
        centre = (low + high) / 2
        origin = np.where(np.abs(centre) > np.maximum(4 * (high - low), 1000), centre.round(), 0)
    return (positions - origin).astype(np.float32), place(origin)


def is_placeable(positions: Points) -> Array:
    """False for NaN, infinity, and the largest float, which exporters write for a vertex that was never set."""
    x, y, z = np.abs(positions.T) < 1e30
    return x & y & z
