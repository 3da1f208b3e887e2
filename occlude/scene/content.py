"""What a node draws and how it is culled, checked as a whole before any of it takes effect."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import pairwise
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..spatial import boxes
from ..spatial.arrays import frozen, numbers
from ..spatial.types import Box, Floats
from .animation.deformed import DeformedMesh
from .clusters import may_split
from .material import Material
from .mesh import Mesh
from .objects import NO_MESH
from .style import Kind, Style, style_of

Drawable = Mesh | Callable[[Any], object]
DEFAULT_MATERIAL = Material()
ALL_LAYERS = 0xFFFFFFFF
_FARTHEST = 1e18  # its square fits float32
MOST_DATA = 16  # numbers per object


@dataclass(frozen=True, slots=True, eq=False)
class Content:
    """The options of `Scene.add` that say what a node is. A change makes a new one."""

    drawable: Drawable | None = None
    material: Material = DEFAULT_MATERIAL
    box: Box | None = None
    margin: float = 0.0
    transparent: bool = False
    never_cull: bool = False
    order: int = 0
    layers: int = 1
    lods: tuple[tuple[float, Mesh], ...] = ()
    draw_distance: float | None = None
    deformed: DeformedMesh | None = None  # is drawn in place of `drawable`, which shows it in the file's own pose

    def __post_init__(self) -> None:
        drawable = self.drawable
        if not (drawable is None or isinstance(drawable, Mesh) or callable(drawable)):
            raise TypeError(
                f"a node draws an occlude.Mesh or a callable, not {type(drawable).__name__}. "
                "A model goes in with scene.add(occlude.load(file)), once for each copy"
            )
        if not isinstance(self.material, Material):
            raise TypeError(f"material must be an occlude.Material, not {type(self.material).__name__}")
        if callable(drawable) and self.box is None and not self.never_cull:
            raise ValueError("a callable needs bounds=(low, high), or never_cull=True")
        if self.transparent and isinstance(drawable, Mesh):
            raise ValueError("transparent is for callables; give a mesh a material with alpha_mode='blend'")
        if self.margin != 0 and not (isinstance(self.margin, Real) and 0 <= self.margin < math.inf):
            raise ValueError(f"margin must be a number, 0 or more, not {self.margin!r}")
        if self.order != 0 and not (isinstance(self.order, Integral) and self.is_pass):
            raise ValueError("order must be a whole number, and is for callables with never_cull=True")
        if self.lods and not isinstance(drawable, Mesh):
            raise ValueError("lods are for nodes that draw a mesh")
        distance = self.draw_distance
        if distance is not None and not (isinstance(distance, Real) and 0 < distance < _FARTHEST):
            raise ValueError(f"draw_distance must be above 0, or None, not {distance!r}")
        checked_layers(self.layers)

    @property
    def is_pass(self) -> bool:
        """Whether it is a callable that runs every frame, outside the hierarchy."""
        return self.never_cull and callable(self.drawable)

    @property
    def is_splittable(self) -> bool:
        return self.is_splittable_but_for_shader and not self.has_unbounded_shader

    @property
    def is_splittable_but_for_shader(self) -> bool:
        """Whether its mesh could be split if its shader allowed. Given bounds, or a pose, are for the whole mesh."""
        plain = self.box is None and not self.never_cull and self.deformed is None
        return plain and isinstance(self.drawable, Mesh) and may_split(self.drawable)

    @property
    def has_unbounded_shader(self) -> bool:
        """Whether its shader may draw a triangle anywhere in the whole mesh's bounds."""
        shader = self.material.shader
        return shader is not None and (shader.displacement is None or shader.needs_whole_mesh)

    @property
    def rest_box(self) -> Box | None:
        """That of its deformed mesh in the file's own pose; None if it has none."""
        return self.drawable.box if self.deformed and isinstance(self.drawable, Mesh) else None

    @property
    def padding(self) -> float:
        """What is added to every side of its objects' boxes."""
        shader = self.material.shader
        return self.margin + (shader.displacement or 0.0) if shader else self.margin

    @property
    def levels(self) -> list[tuple[Mesh, Style]]:
        """What its objects are made of, for each level of detail; nothing if it has no objects."""
        if isinstance(self.drawable, Mesh):
            meshes = map(self._as_drawn, (self.deformed or self.drawable, *(mesh for _, mesh in self.lods)))
            made = [(mesh, style_of(mesh, self.material, self.layers, self.never_cull)) for mesh in meshes]
        elif self.box is None or self.is_pass:
            return []
        else:
            kind = Kind.VOLUME if self.drawable is None else Kind.TRANSPARENT_CALL if self.transparent else Kind.CALL
            made = [(NO_MESH, Style(kind, self.layers, self.never_cull))]
        if not self.lods and self.draw_distance is None:
            return made
        limit = math.inf if self.draw_distance is None else self.draw_distance
        edges = [0.0, *(min(distance, limit) for distance, _ in self.lods), limit]
        return [
            (mesh, style._replace(distances=span)) for (mesh, style), span in zip(made, pairwise(edges), strict=True)
        ]

    def _as_drawn(self, mesh: Mesh) -> Mesh:
        shader = self.material.shader
        lacks_normals = shader and shader.wants_normals and mesh.normals is None and mesh.mode == "triangles"
        return mesh.faceted if lacks_normals else mesh


def checked_lods(lods: Iterable[tuple[float, Mesh]] | None) -> tuple[tuple[float, Mesh], ...]:
    try:
        levels = tuple((float(distance), mesh) for distance, mesh in lods or ())
    except (TypeError, ValueError):
        raise TypeError("lods must be pairs of a distance and an occlude.Mesh") from None
    if not all(isinstance(mesh, Mesh) for _, mesh in levels):
        raise TypeError("lods must be pairs of a distance and an occlude.Mesh")
    if levels and not all(near < far for near, far in pairwise([0, *(distance for distance, _ in levels), _FARTHEST])):
        raise ValueError("the distances of lods must rise, from above 0")
    return levels


def checked_layers(layers: int) -> int:
    if not (isinstance(layers, int | np.integer) and 0 <= layers <= ALL_LAYERS):
        raise ValueError(f"layers must be a mask of up to 32 bits, not {layers!r}")
    return int(layers)


def checked_box(bounds: ArrayLike | None) -> Box | None:
    if bounds is None:
        return None
    corners = numbers(bounds, "bounds")
    if corners.shape != (2, 3):
        raise ValueError(f"bounds must be (low, high), each of three numbers, not of shape {corners.shape}")
    if (corners[0] > corners[1]).any():
        raise ValueError("bounds have their low corner above their high corner")
    return frozen(boxes.from_corners(*corners))


def checked_data(data: ArrayLike | None, count: int) -> Floats | None:
    if data is None:
        return None
    rows = numbers(data, "data", np.float32)
    if rows.ndim < 2:
        rows = rows.reshape(1, -1) if count == 1 else rows.reshape(-1, 1)
    if rows.ndim != 2 or len(rows) != count or rows.shape[1] > MOST_DATA:
        raise ValueError(f"data must be up to {MOST_DATA} numbers for each of {count}, not of shape {rows.shape}")
    return frozen(rows)


NO_CONTENT = Content()
