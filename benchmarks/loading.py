"""Times `occlude.load`, up to a built hierarchy, on glTF files of many nodes. Linux only."""

import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import occlude
from harness.gltf import Gltf

from .bench import print_header, print_row


def write(path: Path, nodes: int) -> None:
    file = Gltf()
    meshes = [file.mesh() for _ in range(17)]
    for room in range(nodes // 18):
        children = [
            file.add("nodes", mesh=mesh, name=f"prop {room} {mesh}", translation=[mesh / 2, 1, 0]) for mesh in meshes
        ]
        file.add("nodes", children=children, name=f"room {room}", translation=[room % 100 * 10, 0, room // 100 * 10])
    file.save(path)


def measure(path: Path) -> tuple[str, int]:
    before, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.perf_counter()
    _ = occlude.load(path).bounds
    return f"{time.perf_counter() - start:.2f}", (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) >> 10


if __name__ == "__main__":
    print_header("nodes", "seconds", "peak MB added")
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh:
        for count in (18_000, 180_000):
            fresh.submit(write, path := Path(folder) / "level.glb", count).result()
            print_row(f"{count:,}", *fresh.submit(measure, path).result())
