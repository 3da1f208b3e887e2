"""Walks through an endless voxel world for 5,000 frames, with one chunk in and one out in each.

It prints the slowest frame over the median of all, and over that of the ten around it (the spike), and the process's
memory as the walk goes on.
"""

import argparse
import queue
import threading
from collections import deque
from collections.abc import Iterator
from itertools import count

import numpy as np

import occlude
from occlude.shapes import place

from .bench import ENGINES, Bench, both, print_header, print_row
from .cameras import facing, perspective
from .large import resident_bytes
from .meshes import columns
from .scenes import spike
from .workloads import hills

CHUNK, ACROSS, RESIDENT = 16, 63, 4000
SIZE = (640, 360)
SETTLING = 100  # frames


def chunks() -> Iterator[tuple[occlude.Mesh, np.ndarray]]:
    """Row by row along z."""
    for number in count():
        z, x = np.multiply(divmod(number, ACROSS), CHUNK)
        positions, normals, indices = columns(np.rint(hills(*np.indices((CHUNK + 1,) * 2) + np.c_[[x, z]][:, None])))
        yield occlude.Mesh(positions, indices, normals), place((x, 0, z))


def walk(bench: Bench, engine: str, frames: int, by_worker: bool) -> list[object]:
    scene, source, live = occlude.Scene(), chunks(), deque()

    def add() -> None:
        mesh, transform = next(source)
        live.append(scene.add(mesh, transform=transform))

    def swap() -> None:
        add()
        live.popleft().remove()

    def work() -> None:
        while orders.get():
            swap()

    for _ in range(RESIDENT):
        add()
    orders, times, memory = queue.Queue(), [], []
    worker = threading.Thread(target=work)
    worker.start()
    with occlude.Renderer(scene, bench.ctx, engine) as renderer:
        for number in range(frames):
            x, z = ACROSS * CHUNK / 2, (RESIDENT * 0.75 + number) / ACROSS * CHUNK
            view = facing((x, hills(x, z) + 3.2, z), 0.6 * np.sin(number / 50))

            def frame(view: np.ndarray = view) -> None:
                orders.put(True) if by_worker else swap()
                renderer.draw(view, perspective(SIZE))

            times.append((bench.frame(frame), bench.cpu_ms))
            memory.append(resident_bytes() / 1e6)
    orders.put(False)
    worker.join()
    frame_ms, cpu_ms = np.array(times[SETTLING:]).T
    ratios = (frame_ms.max() / np.median(frame_ms), spike(frame_ms), cpu_ms.max() / np.median(cpu_ms))
    fifths = " / ".join(f"{memory[frames * fifth // 5 - 1]:.0f}" for fifth in range(1, 6))
    return [both(np.median([frame_ms, cpu_ms], axis=1)), *(f"{ratio:.1f}x" for ratio in ratios), fifths]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=5000)
    parser.add_argument("--worker", action="store_true", help="makes and adds the chunks in another thread")
    parser.add_argument("--engines", nargs="+", choices=ENGINES, default=ENGINES)
    options = parser.parse_args()
    bench = Bench(size=SIZE)
    print_header("engine", "median", "worst over median", "spike", "worst CPU over its median", "MB at each fifth")
    for engine in options.engines:
        print_row(engine, *walk(bench, engine, options.frames, options.worker))


if __name__ == "__main__":
    main()
