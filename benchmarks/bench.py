"""A headless target, and the timing of one frame."""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import moderngl
import numpy as np
from workloads import SIZE

sys.path.append(str(Path(__file__).parents[1] / "tests"))


class Bench:
    """`late` holds query results back by that many frames, as a busy GPU does."""

    def __init__(self, late: int = 0, size: tuple[int, int] = SIZE) -> None:
        from support.driver import Driver

        self.driver = Driver(late) if late else None
        self.ctx = self.driver.ctx if self.driver else moderngl.create_context(standalone=True, backend="egl")
        self.target = self.ctx.framebuffer(self.ctx.texture(size, 4), self.ctx.depth_renderbuffer(size))

    def frame(self, draw: Callable, *arguments) -> float:
        """Milliseconds from the clear to the end of the GPU's work."""
        self.target.use()
        start = time.perf_counter()
        self.target.clear()
        self.result = draw(*arguments)
        self.ctx.finish()
        if self.driver:
            self.driver.end_frame()
        return (time.perf_counter() - start) * 1e3

    def depth(self) -> np.ndarray:
        return np.frombuffer(self.target.read(attachment=-1, components=1, dtype="f4"), "f4")


def print_row(*cells: object) -> None:
    """A row of a Markdown table."""
    texts = [f"{cell:.{1 if cell < 100 else 0}f}" if isinstance(cell, float) else str(cell) for cell in cells]
    print("| " + " | ".join(texts) + " |", flush=True)
