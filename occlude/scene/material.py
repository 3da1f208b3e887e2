"""How surfaces look: colours and materials."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from ..spatial.arrays import frozen, numbers
from ..spatial.types import Bytes
from .shader import Shader
from .texture import Texture

AlphaMode = Literal["opaque", "mask", "blend"]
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
        _ = self.premultiplied_texture  # it is made now, while no scene's lock is held

    @cached_property
    def rgba(self) -> Bytes:
        return frozen(color_bytes(self.color, "color", 1)[0])

    @cached_property
    def premultiplied_texture(self) -> Texture | None:
        """For the library: what the stock shading samples in place of `texture`, where alpha counts."""
        shader = self.shader
        if not self.texture or self.alpha_mode == "opaque":
            return None
        if shader and (shader.reads_texture or not shader.uses_stock_shading):  # it gets the pixels as they were given
            return None
        if self.alpha_mode == "blend":
            return self.texture.premultiplied(None)
        return self.texture.premultiplied(self.alpha_cutoff * 255 / max(int(self.rgba[3]), 1))
