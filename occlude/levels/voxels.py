"""Which cells of a grid a scene's surfaces pass through."""

from collections.abc import Iterator

import numpy as np

from ..scene.objects import ObjectTable
from ..spatial import boxes
from ..spatial.arrays import run_starts
from ..spatial.bvh import TRIANGLES
from ..spatial.types import Mask, Points, Slots, Vector

MOST_TRIANGLES = 400_000  # past this, the smaller objects count as their boxes' corners
MOST_PIECES = 4_000_000


def world_triangles(objects: ObjectTable, slots: Slots, most_each: int | None = None) -> Iterator[Points]:
    """(n, 3, 3) corners, a mesh at a time; with `most_each`, an even sample of each object's."""
    slots = slots[objects.mesh[slots].argsort()]
    for same_mesh in np.split(slots, run_starts(objects.mesh[slots])[1:]) if len(slots) else ():
        mesh = objects.meshes.values[objects.mesh[same_mesh[0]]]
        if mesh.mode == "triangles":
            stride = -(-len(mesh.indices) // most_each) if most_each else 1
            corners = mesh.positions[mesh.indices[::stride].ravel()]
            columns = objects.records[same_mesh, :3].astype(float).transpose(0, 2, 1)
            yield (corners @ columns[:, :3] + columns[:, 3:]).reshape(-1, 3, 3)


def solid_cells(objects: ObjectTable, low: Vector, shape: tuple[int, ...], cell: float) -> Mask:
    """A bool for each cell of the grid whose corner is `low`."""
    bvh = objects.bvh
    solid = np.zeros(shape, bool)

    def mark(points: Points) -> None:
        cells = np.floor(points).astype(np.intp)
        solid[*cells[((cells >= 0) & (cells < shape)).all(axis=1)].T] = True

    slots = bvh.leaves(bvh.roots)
    lows, highs = ((corner - low) / cell for corner in boxes.to_corners(bvh.boxes[slots]))
    inside = np.flatnonzero(((highs >= 0) & (lows <= shape)).all(axis=1))
    inside = inside[(lows - highs)[inside].min(axis=1).argsort()]
    detailed = bvh.load[slots[inside], TRIANGLES].cumsum() <= MOST_TRIANGLES
    detailed[:1] = True
    small = inside[~detailed]
    for corner in np.ndindex(3, 3, 3):
        mark(lows[small] + (highs - lows)[small] * np.divide(corner, 2))

    pieces = [(found - low) / cell for found in world_triangles(objects, slots[inside[detailed]])]
    triangles = np.concatenate([np.zeros((0, 3, 3)), *pieces]).astype(np.float32)
    while 0 < len(triangles) < MOST_PIECES:
        mark(triangles.mean(axis=1))
        triangles = _halved(triangles, shape)
    return solid


def _halved(triangles: Points, shape: tuple[int, ...]) -> Points:
    """Splits along the longest edge those that are in the grid and longer than a cell."""
    a, b, c = triangles.transpose(1, 2, 0)
    lengths = np.array([((p - q) ** 2).sum(axis=0) for p, q in ((a, b), (b, c), (c, a))])
    in_grid = (np.maximum(np.maximum(a, b), c) >= 0) & (np.minimum(np.minimum(a, b), c) <= np.c_[list(shape)])
    long = (in_grid.all(axis=0) & (lengths.max(axis=0) > 1.5)).nonzero()[0]
    first = lengths[:, long].argmax(axis=0)
    a, b, c = (triangles[long, (first + step) % 3] for step in range(3))
    middle = (a + b) / 2
    return np.concatenate([np.stack([a, middle, c], axis=1), np.stack([middle, b, c], axis=1)])
