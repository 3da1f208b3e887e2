"""What a node draws and how it is culled, checked as a whole before any of it takes effect."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import boxes
from .arrays import Array, frozen, numbers
from .clusters import may_split
from .items import NO_MESH
from .material import Material
from .mesh import Mesh
from .style import CALL, TRANSPARENT_CALL, UNDRAWN, Style, style_of

Drawable = Mesh | Callable[[Any], object]
DEFAULT_MATERIAL = Material()
ALL_LAYERS = 0xFFFFFFFF
MOST_DATA = 16  # numbers per object


@dataclass(frozen=True, slots=True, eq=False)
class Content:
    drawable: Drawable | None = None
    material: Material = DEFAULT_MATERIAL
    box: Array | None = None
    margin: float = 0.0
    transparent: bool = False
    never_cull: bool = False
    order: int = 0
    layers: int = 1

    def __post_init__(self) -> None:
        drawable = self.drawable
        if not (drawable is None or isinstance(drawable, Mesh) or callable(drawable)):
            raise TypeError(f"a node draws an occlude.Mesh or a callable, not {type(drawable).__name__}")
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
        checked_layers(self.layers)

    @property
    def is_pass(self) -> bool:
        """Whether it is a callable that runs every frame, outside the hierarchy."""
        return self.never_cull and callable(self.drawable)

    @property
    def is_splittable(self) -> bool:
        """A game's shader or bounds may rely on the mesh being whole."""
        plain = self.box is None and self.material.shader is None and not self.never_cull
        return plain and isinstance(self.drawable, Mesh) and may_split(self.drawable)

    @property
    def batch(self) -> tuple[Mesh, Style] | None:
        """What its items are made of; None if it has none."""
        if isinstance(self.drawable, Mesh):
            return self.drawable, style_of(self.drawable, self.material, self.layers, self.never_cull)
        if self.box is None or self.is_pass:
            return None
        kind = UNDRAWN if self.drawable is None else TRANSPARENT_CALL if self.transparent else CALL
        return NO_MESH, Style(kind, self.layers, self.never_cull)


def checked_layers(layers: int) -> int:
    if not (isinstance(layers, int | np.integer) and 0 <= layers <= ALL_LAYERS):
        raise ValueError(f"layers must be a mask of up to 32 bits, not {layers!r}")
    return int(layers)


def checked_box(bounds: ArrayLike | None) -> Array | None:
    if bounds is None:
        return None
    corners = numbers(bounds, "bounds")
    if corners.shape != (2, 3):
        raise ValueError(f"bounds must be (low, high), each of three numbers, not of shape {corners.shape}")
    if (corners[0] > corners[1]).any():
        raise ValueError("bounds have their low corner above their high corner")
    return frozen(boxes.from_corners(*corners))


def checked_data(data: ArrayLike | None, count: int) -> Array | None:
    if data is None:
        return None
    rows = numbers(data, "data", np.float32)
    if rows.ndim < 2:
        rows = rows.reshape(1, -1) if count == 1 else rows.reshape(-1, 1)
    if rows.ndim != 2 or len(rows) != count or rows.shape[1] > MOST_DATA:
        raise ValueError(f"data must be up to {MOST_DATA} numbers for each of {count}, not of shape {rows.shape}")
    return frozen(rows)
