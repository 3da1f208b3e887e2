"""How surfaces look: colours, textures, materials and the scene's light."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from ..spatial.arrays import frozen, numbers
from ..spatial.types import Bytes, Floats

AlphaMode = Literal["opaque", "mask", "blend"]
Wrap = Literal["repeat", "clamp", "mirror"]
SKY = (0.62, 0.76, 0.92, 1.0)


def color_bytes(value: ArrayLike, what: str, count: int) -> Bytes:
    """(count, 4) bytes from RGB or RGBA rows: floats from 0 to 1, or a uint8 array."""
    colors = numbers(value, what, np.float32)
    if colors.shape not in ((count, 3), (count, 4), (count * 3,), (count * 4,)):
        raise ValueError(f"{what} must be {count} x RGB or RGBA, not of shape {colors.shape}")
    if getattr(value, "dtype", None) != np.uint8:
        colors = np.rint(colors * 255)
    if ((colors < 0) | (colors > 255)).any():
        raise ValueError(f"{what} must lie between 0 and 1, or be a uint8 array")
    rgba = np.full((count, 4), 255, np.uint8)
    if count:
        rgba[:, : colors.size // count] = colors.reshape(count, -1)
    return rgba


class Texture:
    """An immutable (height, width, 3 or 4) uint8 image, or a Pillow one. Row 0 is the top, at v = 0, as in glTF."""

    def __init__(self, pixels: ArrayLike, *, wrap: Wrap | tuple[Wrap, Wrap] = "repeat", smooth: bool = True) -> None:
        image = np.asarray(pixels.convert("RGBA") if hasattr(pixels, "convert") else pixels, order="C")
        if not isinstance(image.base, bytes):  # Pillow's pixels cannot change, and may be large
            image = image.copy()
        if image.dtype != np.uint8 or image.shape[2:] not in ((3,), (4,)) or not image.size:
            raise ValueError(
                f"a texture must be uint8 of shape (height, width, 3 or 4), not {image.dtype} {image.shape}"
            )
        self.pixels = frozen(image)
        self.wrap = (wrap, wrap) if isinstance(wrap, str) else tuple(wrap)
        if len(self.wrap) != 2 or not set(self.wrap) <= set(get_args(Wrap)):
            raise ValueError(f"wrap must be one of {', '.join(get_args(Wrap))}, or a pair of them, not {wrap!r}")
        self.smooth = smooth


class Shader:
    """A game's own GLSL for meshes that the library draws. `uniforms` may be changed at any time."""

    def __init__(self, vertex: str, fragment: str, uniforms: Mapping[str, Any] | None = None) -> None:
        if not (isinstance(vertex, str) and isinstance(fragment, str)):
            raise TypeError("a shader's vertex and fragment must be GLSL source, as strings")
        self.vertex = vertex
        self.fragment = fragment
        self.uniforms = dict(uniforms or {})


@dataclass(frozen=True)
class Material:
    """An immutable look. Materials that differ only in `color` are drawn in one batch.

    Without an `alpha_mode`, the material blends if its colour's alpha is below 1.
    """

    color: tuple[float, ...] = (1.0, 1.0, 1.0, 1.0)
    texture: Texture | None = None
    alpha_mode: AlphaMode | None = None
    alpha_cutoff: float = 0.5
    double_sided: bool = False
    unlit: bool = False
    point_size: float = 1.0
    shader: Shader | None = None

    def __post_init__(self) -> None:
        alpha = self.rgba[3]
        object.__setattr__(self, "color", tuple(np.ravel(self.color).tolist()))
        if self.alpha_mode is None:
            object.__setattr__(self, "alpha_mode", "opaque" if alpha == 255 else "blend")
        if self.alpha_mode not in get_args(AlphaMode):
            raise ValueError(f"alpha_mode must be one of {', '.join(get_args(AlphaMode))}, not {self.alpha_mode!r}")
        if not isinstance(self.texture, Texture | None):
            raise TypeError(f"texture must be an occlude.Texture, not {type(self.texture).__name__}")
        if not isinstance(self.shader, Shader | None):
            raise TypeError(f"shader must be an occlude.Shader, not {type(self.shader).__name__}")
        if not 0 <= self.alpha_cutoff < np.inf:
            raise ValueError(f"alpha_cutoff must be 0 or more, not {self.alpha_cutoff}")
        if not 0 < self.point_size < np.inf:
            raise ValueError(f"point_size must be above 0, not {self.point_size}")

    @cached_property
    def rgba(self) -> Bytes:
        return frozen(color_bytes(self.color, "color", 1)[0])


@dataclass(frozen=True)
class Light:
    """A sun in `direction` (towards the sun, in world space) and the share of light from the sky."""

    direction: tuple[float, float, float] = (0.35, 0.7, 0.62)
    ambient: float = 0.72

    def __post_init__(self) -> None:
        if self.packed.shape != (4,) or not 0 <= self.ambient <= 1:
            raise ValueError("a light needs a direction of three numbers, and an ambient share from 0 to 1")

    @cached_property
    def packed(self) -> Floats:
        direction = numbers(self.direction, "direction")
        if not direction.any():
            raise ValueError("the light's direction must not be zero")
        return np.append(direction / np.linalg.norm(direction), self.ambient).astype(np.float32)
