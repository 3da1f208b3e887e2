"""A GL context and a framebuffer that need no display."""

import sys
from typing import Any, Self

import moderngl
import numpy as np

from ..errors import ContextError
from ..scene.arrays import Array
from ..scene.material import SKY


class Offscreen:
    def __init__(self, size: tuple[int, int]) -> None:
        settings: dict[str, Any] = {"backend": "egl"} if sys.platform == "linux" else {}
        try:
            self.ctx = moderngl.create_context(330, standalone=True, **settings)
        except Exception as error:  # glcontext raises nothing more specific
            hint = " (on Debian and Ubuntu, install libegl1, libgl1 and libgl1-mesa-dri)" if settings else ""
            raise ContextError(f"no OpenGL 3.3 context could be made: {error}{hint}") from error
        if max(size) > (limit := self.ctx.info["GL_MAX_RENDERBUFFER_SIZE"]):
            raise ContextError(f"{size[0]}x{size[1]} pixels is over this driver's limit of {limit} a side")
        self.size = size
        self.driver = f"{self.ctx.info['GL_RENDERER']}, OpenGL {self.ctx.info['GL_VERSION']}"
        self._target = self.ctx.simple_framebuffer(size)

    @property
    def aspect(self) -> float:
        return self.size[0] / self.size[1]

    def clear(self) -> None:
        self._target.use()
        self._target.clear(*SKY)

    def pixels(self) -> Array:
        """(height, width, 3), top row first."""
        return np.frombuffer(self._target.read(), np.uint8).reshape(self.size[1], self.size[0], 3)[::-1]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.ctx.release()
