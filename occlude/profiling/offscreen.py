"""A GL context and a framebuffer that need no display."""

import sys
from collections import deque
from typing import Any, Self

import moderngl
import numpy as np

from ..errors import ContextError
from ..gl.capabilities import GL_VERSIONS
from ..gl.context import Context
from ..gl.fences import Fence
from ..scene.material import SKY
from ..spatial.types import Bytes, Floats


class Offscreen:
    """A context of its own, with a framebuffer of that size."""

    def __init__(self, size: tuple[int, int]) -> None:
        self.ctx = _highest_context()
        if max(size) > (limit := self.ctx.info["GL_MAX_RENDERBUFFER_SIZE"]):
            raise ContextError(f"{size[0]}x{size[1]} pixels is over this driver's limit of {limit} a side")
        self.size = size
        self.context = Context.attach(self.ctx)
        self._fences: deque[Fence] = deque()
        self.driver = self.context.can.driver
        self.timer_doubt = self.context.can.timer_doubt
        self._targets = [self.ctx.simple_framebuffer(size)]
        self._target = self._targets[0]

    @property
    def aspect(self) -> float:
        return self.size[0] / self.size[1]

    def choose(self, index: int) -> None:
        """Several framebuffers let frames be drawn in a row, and read only afterwards."""
        self._targets += [self.ctx.simple_framebuffer(self.size) for _ in range(index + 1 - len(self._targets))]
        self._target = self._targets[index]

    def clear(self, depth: float = 1.0) -> None:
        self._target.use()
        self._target.clear(*SKY, depth=depth)

    def pixels(self) -> Bytes:
        """(height, width, 3), top row first."""
        self.ctx.finish()  # without it, zink's reads are sometimes wholly wrong
        return np.frombuffer(self._target.read(), np.uint8).reshape(self.size[1], self.size[0], 3)[::-1]

    def depth(self) -> Floats:
        self.ctx.finish()
        depth = np.frombuffer(self._target.read(attachment=-1, components=1, dtype="f4"), "f4")
        return depth.reshape(self.size[::-1])[::-1]

    def wait(self, frames_in_flight: int = 0) -> None:
        """Ends a frame, and waits until at most that many are unfinished, as swapping buffers would."""
        self._fences.append(Fence(self.context))
        while len(self._fences) > frames_in_flight:
            fence = self._fences.popleft()
            fence.wait()
            fence.release()

    def capabilities(self) -> dict[str, object]:
        can = self.context.can
        supported = {
            "occlusion queries": can.query,
            "multi-draw indirect": can.multi_draw,
            "compute shaders": can.compute,
            "clip control": can.clip_control,
            "debug groups": can.debug_groups,
        }
        return {
            "driver": self.driver,
            "vendor": self.ctx.info["GL_VENDOR"],
            **{name: "yes" if has else "no" for name, has in supported.items()},
            "GPU timers": f"no: {self.timer_doubt}" if self.timer_doubt else "yes",
            "largest texture": can.largest_texture,
            "most objects": f"{can.most_buffer_texels // 4 - 1:,}",
        }

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.context.detach(self._fences.clear)
        self.ctx.release()


def _highest_context() -> moderngl.Context:
    settings: dict[str, Any] = {"backend": "egl"} if sys.platform == "linux" else {}
    for major, minor in GL_VERSIONS:
        try:
            return moderngl.create_context(100 * major + 10 * minor, standalone=True, **settings)
        except Exception as error:  # glcontext raises nothing more specific
            failure = error
    hint = " (on Debian and Ubuntu, install libegl1, libgl1 and libgl1-mesa-dri)" if settings else ""
    raise ContextError(f"no OpenGL 3.3 context could be made: {failure}{hint}") from failure
