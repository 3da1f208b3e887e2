"""The workloads' meshes, as plain arrays."""

import numpy as np

Geometry = tuple[np.ndarray, np.ndarray, np.ndarray]  # positions, normals, (n, 3) indices


def placed(positions, scales=1.0) -> np.ndarray:
    """(n, 4, 4) transforms."""
    transforms = np.tile(np.eye(4, dtype="f4"), (len(positions), 1, 1))
    transforms[:, [0, 1, 2], [0, 1, 2]], transforms[:, 3, :3] = scales, positions
    return transforms


def cube() -> Geometry:
    positions, normals = [], []
    for axis in range(3):
        for side in (-1, 1):
            for u, v in [(-1, -1), (1, -1), (1, 1), (-1, 1)][::side]:
                positions.append(np.roll([side, u, v], axis))
                normals.append(np.roll([side, 0, 0], axis))
    indices = (np.arange(6)[:, None] * 4 + [0, 1, 2, 0, 2, 3]).reshape(-1, 3)
    return np.array(positions, "f4"), np.array(normals, "f4"), indices.astype("u4")


def blob(steps: int, rng: np.random.Generator) -> Geometry:
    """A bumpy unit sphere of 2 * steps**2 triangles."""
    a, b = np.meshgrid(*(np.linspace(0, end, steps + 1) for end in (np.pi, 2 * np.pi)), indexing="ij")
    normals = np.stack([np.sin(a) * np.cos(b), np.cos(a), np.sin(a) * np.sin(b)], -1)
    radius = 0.85 + 0.15 * np.sin(rng.integers(2, 6) * a) * np.cos(rng.integers(2, 6) * b)
    grid = np.arange(a.size).reshape(a.shape)
    p, q, r, s = grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]
    return (
        (normals * radius[..., None]).reshape(-1, 3).astype("f4"),
        normals.reshape(-1, 3).astype("f4"),
        np.stack([p, q, r, p, r, s], -1).reshape(-1, 3).astype("u4"),
    )


def quads(corners: np.ndarray) -> Geometry:
    """From (n, 4, 3) corners."""
    normals = np.cross(corners[:, 2] - corners[:, 0], corners[:, 3] - corners[:, 1])
    normals = (normals / np.linalg.norm(normals, axis=1, keepdims=True)).repeat(4, axis=0)
    indices = (np.arange(len(corners))[:, None] * 4 + [0, 1, 2, 0, 2, 3]).reshape(-1, 3)
    return corners.reshape(-1, 3).astype("f4"), normals.astype("f4"), indices.astype("u4")


def columns(heights: np.ndarray) -> Geometry:
    """The tops and sides of voxel columns. The last row and column of `heights` are the neighbours'."""
    x, z = np.indices(np.subtract(heights.shape, 1)).reshape(2, -1)
    y, east, south = heights[x, z], heights[x + 1, z], heights[x, z + 1]
    faces = [
        [(x, y, z), (x, y, z + 1), (x + 1, y, z + 1), (x + 1, y, z)],
        [(x + 1, y, z), (x + 1, y, z + 1), (x + 1, east, z + 1), (x + 1, east, z)],
        [(x + 1, y, z + 1), (x, y, z + 1), (x, south, z + 1), (x + 1, south, z + 1)],
    ]
    return quads(np.array(faces).transpose(0, 3, 1, 2)[np.array([y == y, y != east, y != south])])


def tree(rng: np.random.Generator) -> Geometry:
    """A trunk and three crowns: about 600 triangles."""
    parts = [(cube(), (0.25, 2.5, 0.25), (0, 2, 0))]
    parts += [(blob(10, rng), rng.uniform(1.5, 2.4), rng.uniform((-1, 4, -1), (1, 8, 1))) for _ in range(3)]
    firsts = np.cumsum([0, *(len(mesh[0]) for mesh, _, _ in parts)])
    return (
        np.concatenate([mesh[0] * scale + offset for mesh, scale, offset in parts]).astype("f4"),
        np.concatenate([mesh[1] for mesh, _, _ in parts]),
        np.concatenate([mesh[2] + first for (mesh, _, _), first in zip(parts, firsts, strict=False)]).astype("u4"),
    )
