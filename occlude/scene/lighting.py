"""The scene's light and fog."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real

import numpy as np

from ..spatial.arrays import numbers
from .material import color_bytes

BRIGHTEST = 16  # More is a colour in bytes.


@dataclass(frozen=True)
class Light:
    """A sun in `direction` (towards the sun, in world space) and the share of light from the sky, each with a colour.

    `dimming` is how much darker the farthest lit surfaces are than the nearest, which shows depth.
    """

    direction: tuple[float, float, float] = (0.35, 0.7, 0.62)
    ambient: float = 0.72
    color: tuple[float, float, float] = (1.0, 1.0, 1.0)
    ambient_color: tuple[float, float, float] = (1.0, 1.0, 1.0)
    dimming: float = 0.25

    def __post_init__(self) -> None:
        direction = numbers(self.direction, "direction")
        if direction.shape != (3,) or not 0 <= self.ambient <= 1:
            raise ValueError("a light needs a direction of three numbers, and an ambient share from 0 to 1")
        if not direction.any():
            raise ValueError("the light's direction must not be zero")
        if not 0 <= self.dimming <= 1:
            raise ValueError(f"dimming must be from 0 to 1, not {self.dimming!r}")
        for name in ("color", "ambient_color"):
            color = numbers(getattr(self, name), name)
            if color.shape != (3,) or color.min() < 0 or color.max() > BRIGHTEST:
                raise ValueError(f"{name} must be three factors from 0 to {BRIGHTEST}, not {color.tolist()}")

    @cached_property
    def packed(self) -> bytes:
        """For the library: `occlude_light` in light.glsl."""
        rows = np.zeros((3, 4), np.float32)
        rows[0] = *np.divide(self.direction, np.linalg.norm(self.direction)), self.dimming
        rows[1, :3] = np.multiply(self.color, 1 - self.ambient)
        rows[2, :3] = np.multiply(self.ambient_color, self.ambient)
        return rows.tobytes()

    @cached_property
    def undimmed(self) -> "Light":
        """For the library: an orthographic view has no distance to dim by."""
        return replace(self, dimming=0.0)


@dataclass(frozen=True)
class Fog:
    """Surfaces fade to `color` between these two distances from the camera."""

    color: tuple[float, ...]
    start: float
    end: float

    def __post_init__(self) -> None:
        object.__setattr__(self, "color", tuple((color_bytes(self.color, "color", 1)[0, :3] / 255).tolist()))
        if not (isinstance(self.start, Real) and isinstance(self.end, Real) and 0 <= self.start < self.end < math.inf):
            raise ValueError(f"fog needs distances with 0 <= start < end, not {self.start!r} and {self.end!r}")

    @cached_property
    def packed(self) -> bytes:
        """For the library: `occlude_fog` in surface.frag."""
        return np.array([*self.color, 0, self.start, 1 / (self.end - self.start), 0, 0], np.float32).tobytes()
