"""A headless target, the timing of one frame, and what the benchmarks' command lines share."""

import argparse
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import moderngl
import numpy as np

from harness.late import LateDriver

from .cameras import SIZE
from .workloads import WORKLOADS, Workload, godot_rooms

ENGINES = ("queries", "indirect")


class Bench:
    """`late` holds query results back by that many frames. Use `with` to change between several."""

    def __init__(self, late: int = 0, size: tuple[int, int] = SIZE) -> None:
        self.driver = LateDriver(late) if late else None
        self.ctx = self.driver.ctx if self.driver else moderngl.create_context(standalone=True, backend="egl")
        self._scope = self.driver.backend if self.driver else self.ctx
        self.target = self.ctx.framebuffer(self.ctx.texture(size, 4), self.ctx.depth_renderbuffer(size))

    def __enter__(self) -> None:
        self._scope.__enter__()

    def __exit__(self, *error: object) -> None:
        self._scope.__exit__(*error)

    def frame(self, draw: Callable, *arguments) -> float:
        """Milliseconds from the clear to the end of the GPU's work. `cpu_ms` is then this thread's share."""
        self.target.use()
        start, thread_start = time.perf_counter(), time.thread_time()
        self.target.clear()
        self.result = draw(*arguments)
        self.cpu_ms = (time.thread_time() - thread_start) * 1e3
        self.ctx.finish()
        if self.driver:
            self.driver.end_frame()
        return (time.perf_counter() - start) * 1e3

    def depth(self) -> np.ndarray:
        return np.frombuffer(self.target.read(attachment=-1, components=1, dtype="f4"), "f4")


def parser_for(description: str | None, workloads: Sequence[str] | None = None) -> argparse.ArgumentParser:
    """`workloads` are those that are run unless others are named."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    if workloads:
        names = ", ".join([*WORKLOADS, "rooms"])
        parser.add_argument("workloads", nargs="*", type=_workload, default=workloads, help=f"any of {names}")
    parser.add_argument("--late", type=int, default=0, metavar="FRAMES", help="holds answers back, and counts stalls")
    parser.add_argument("--godot-rooms", type=Path, metavar="GLB", help="Godot's demo level, which 'rooms' needs")
    parser.add_argument(
        "--no-peer", action="store_true", help="skips OpenSceneGraph, which needs g++, xvfb and libopenscenegraph-dev"
    )
    return parser


def _workload(name: str) -> str:
    if name not in (*WORKLOADS, "rooms"):
        raise argparse.ArgumentTypeError(f"{name} is not one of {', '.join(WORKLOADS)}, rooms")
    return name


def chosen_workloads(options: argparse.Namespace) -> Iterator[tuple[str, Workload]]:
    for name in options.workloads:
        if name in WORKLOADS:
            yield name, WORKLOADS[name]()
        elif options.godot_rooms:
            yield name, godot_rooms(options.godot_rooms)
        else:
            print("rooms is left out: it needs --godot-rooms", file=sys.stderr)


def both(times: Sequence[float]) -> str:
    """A cell of frame milliseconds / CPU milliseconds."""
    frame, cpu = times
    return f"{frame:,.{1 if frame < 100 else 0}f} / {cpu:,.{2 if cpu < 10 else 0}f}"


def print_header(*titles: str) -> None:
    """Starts a Markdown table."""
    print()
    print_row(*titles)
    print("|---" + "|--:" * (len(titles) - 1) + "|")


def print_row(*cells: object) -> None:
    texts = [f"{cell:,.{1 if cell < 100 else 0}f}" if isinstance(cell, float) else str(cell) for cell in cells]
    print("| " + " | ".join(texts) + " |", flush=True)
