"""Geometry that the library draws."""

from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from ..spatial import boxes
from ..spatial.arrays import frozen, numbers
from ..spatial.types import Floats, Integers, Vector
from .material import color_bytes

Mode = Literal["triangles", "lines", "points"]
CORNERS: dict[str, int] = {"triangles": 3, "lines": 2, "points": 1}


class Mesh:
    """Immutable indexed geometry, which any number of nodes and scenes may share.

    Front faces wind counter-clockwise. Without `indices` the vertices are taken in order, and
    without `normals` triangles are shaded flat.
    """

    is_deformed = False  # for the library: whether a pose places its vertices

    def __init__(
        self,
        positions: ArrayLike,
        indices: ArrayLike | None = None,
        normals: ArrayLike | None = None,
        uvs: ArrayLike | None = None,
        colors: ArrayLike | None = None,
        *,
        mode: Mode = "triangles",
    ) -> None:
        if mode not in CORNERS:
            raise ValueError(f"mode must be one of {', '.join(CORNERS)}, not {mode!r}")
        self.mode = mode
        self.positions = _attribute(positions, "positions", 3)
        count = len(self.positions)
        self.indices = _indices(np.arange(count) if indices is None else indices, count, mode)
        self.normals = None if normals is None else _attribute(normals, "normals", 3, count)
        self.uvs = None if uvs is None else _attribute(uvs, "uvs", 2, count)
        self.colors = None if colors is None else frozen(color_bytes(colors, "colors", count))
        self.triangle_count = len(self.indices) if mode == "triangles" else 0
        self.clusters: dict[int, tuple[Mesh, ...]] = {}  # for the library, by their size
        is_used = np.zeros(count, bool)
        is_used[self.indices] = True
        used = self.positions if is_used.all() else self.positions[is_used]
        used = np.ascontiguousarray(used.T)  # numpy is several times faster along the long axis
        self.box = frozen(boxes.from_corners(used.min(axis=1), used.max(axis=1)).astype(np.float64))

    @property
    def bounds(self) -> tuple[Vector, Vector]:
        """The low and high corner of the vertices that are drawn."""
        return boxes.to_corners(self.box)

    @property
    def whole(self) -> "Mesh":
        """For the library: the mesh whose vertices this one uses."""
        return self

    @cached_property
    def faceted(self) -> "Mesh":
        """For the library: the same triangles, each with corners of its own that have its normal."""
        corners = self.positions[self.indices].astype(float)
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-300)
        return self._from_vertices(self.indices.ravel(), normals.repeat(3, axis=0))

    def _from_vertices(self, vertices: Integers, normals: Floats) -> "Mesh":
        uvs, colors = (None if rows is None else rows[vertices] for rows in (self.uvs, self.colors))
        return Mesh(self.positions[vertices], None, normals, uvs, colors)

    def __repr__(self) -> str:
        return f"<Mesh of {len(self.indices)} {self.mode}>"


def _attribute(value: ArrayLike, what: str, width: int, count: int | None = None) -> Floats:
    array = numbers(value, what, np.float32)
    if array.ndim == 1 and array.size % width == 0:
        array = array.reshape(-1, width)
    if array.shape[1:] != (width,):
        raise ValueError(f"{what} must have the shape (n, {width}), not {array.shape}")
    if count is not None and len(array) != count:
        raise ValueError(f"{what} has {len(array)} rows, but there are {count} positions")
    return frozen(array)


def _indices(value: ArrayLike, vertex_count: int, mode: str) -> Integers:
    indices = np.asarray(value)
    corners = CORNERS[mode]
    if not indices.size:
        raise ValueError("the mesh is empty: it has no indices or no positions")
    if indices.dtype.kind not in "iu":
        raise ValueError(f"indices must be integers, not {indices.dtype}")
    if indices.size % corners or indices.shape[1:] not in ((), (1,), (corners,)):
        raise ValueError(f"{mode} take {corners} indices each, which the shape {indices.shape} does not give")
    for index in (indices.min(), indices.max()):
        if not 0 <= index < vertex_count:
            raise ValueError(f"index {index} is out of range for {vertex_count} positions")
    return frozen(np.array(indices.reshape(-1, corners), np.uint32, order="C"))
