"""Times `occlude.load`, up to a built hierarchy, on large files of each format. Linux only."""

import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

import occlude
from harness.gltf import Gltf

from .bench import print_header, print_row

SIDE = 708  # vertices along a terrain of a million triangles


def write_gltf(path: Path, nodes: int) -> None:
    file = Gltf()
    meshes = [file.mesh() for _ in range(17)]
    for room in range(nodes // 18):
        children = [
            file.add("nodes", mesh=mesh, name=f"prop {room} {mesh}", translation=[mesh / 2, 1, 0]) for mesh in meshes
        ]
        file.add("nodes", children=children, name=f"room {room}", translation=[room % 100 * 10, 0, room // 100 * 10])
    file.save(path)


def terrain() -> tuple[np.ndarray, np.ndarray]:
    """Positions and quads."""
    x, z = np.indices((SIDE, SIDE)).reshape(2, -1) / 3
    firsts = np.arange(SIDE**2).reshape(SIDE, SIDE)[:-1, :-1].reshape(-1, 1)
    return np.c_[x, np.sin(x / 5) * np.cos(z / 7), z], firsts + np.array([0, 1, SIDE + 1, SIDE])


def halved(quads: np.ndarray) -> np.ndarray:
    return quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


def write_obj(path: Path, shaded: bool = False, quads: bool = False, groups: int = 1, flat: bool = False) -> None:
    """A shaded file has UVs and normals. A flat one has a normal for each face, so that no vertex is shared."""
    positions, faces = terrain()
    faces = (faces if quads else halved(faces)) + 1
    corners = faces[..., None].repeat(3 if shaded else 1, axis=2)
    if flat:
        corners[..., 2] = np.arange(len(faces))[:, None] + 1
    with path.open("w") as file:
        np.savetxt(file, positions, "v %.6f %.6f %.6f")
        if shaded:
            normals = np.random.default_rng(0).normal((0, 1, 0), 0.1, (corners[..., 2].max(), 3))
            np.savetxt(file, positions[:, ::2] / positions.max(), "vt %.6f %.6f")
            np.savetxt(file, normals, "vn %.4f %.4f %.4f")
        face = "f" + (" %d/%d/%d" if shaded else " %d") * faces.shape[1]
        for number, group in enumerate(np.array_split(corners.reshape(len(faces), -1), groups)):
            file.write(f"g part{number}\n")
            np.savetxt(file, group, face)


def write_ply(path: Path) -> None:
    """Binary, with quads and triangles in turn."""
    positions, quads = terrain()
    rows = np.zeros(len(quads) // 2, "u1, 4<u4, u1, 3<u4, u1, 3<u4")
    rows["f0"], rows["f2"], rows["f4"] = 4, 3, 3
    rows["f1"] = quads[:-1:2]
    rows["f3"], rows["f5"] = halved(quads[1::2]).reshape(-1, 2, 3).transpose(1, 0, 2)
    header = f"ply\nformat binary_little_endian 1.0\nelement vertex {len(positions)}\n"
    header += "".join(f"property float {axis}\n" for axis in "xyz")
    header += f"element face {3 * len(rows)}\nproperty list uchar uint vertex_indices\nend_header\n"
    path.write_bytes(header.encode() + positions.astype("<f4").tobytes() + rows.tobytes())


def write_stl(path: Path) -> None:
    positions, quads = terrain()
    facets = np.zeros(2 * len(quads), "3<f4, (3,3)<f4, <u2")
    facets["f1"] = positions[halved(quads)]
    path.write_bytes(bytes(80) + len(facets).to_bytes(4, "little") + facets.tobytes())


FILES = {
    "18,000 nodes.glb": partial(write_gltf, nodes=18_000),
    "180,000 nodes.glb": partial(write_gltf, nodes=180_000),
    "positions only.obj": write_obj,
    "UVs and normals.obj": partial(write_obj, shaded=True),
    "a normal for each face.obj": partial(write_obj, shaded=True, flat=True),
    "quads.obj": partial(write_obj, shaded=True, quads=True),
    "5,000 groups.obj": partial(write_obj, shaded=True, groups=5000),
    "mixed faces.ply": write_ply,
    "binary.stl": write_stl,
}


def measure(path: Path) -> tuple[str, ...]:
    start, cpu_start = time.perf_counter(), time.process_time()
    triangles = occlude.load(path).triangle_count
    seconds, cpu_seconds = time.perf_counter() - start, time.process_time() - cpu_start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    return f"{path.stat().st_size >> 20}", f"{triangles:,}", f"{seconds:.2f}", f"{cpu_seconds:.2f}", f"{peak}"


if __name__ == "__main__":
    print_header("file", "MB", "triangles", "seconds", "CPU seconds", "peak MB of the process")
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh:
        for name, write in FILES.items():
            fresh.submit(write, path := Path(folder) / name).result()
            print_row(name, *fresh.submit(measure, path).result())
            path.unlink()
