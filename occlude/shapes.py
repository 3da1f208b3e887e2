"""Simple meshes and transforms, for prototypes, tests and the built-in levels."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from .scene.material import color_bytes
from .scene.mesh import Mesh
from .spatial.types import Floats, Matrices, Points


def place(position: ArrayLike = (0, 0, 0), scale: ArrayLike = 1.0, yaw: ArrayLike = 0.0) -> Matrices:
    """Scales, turns left about Y by `yaw` degrees, then moves. (n, 3) positions give (n, 4, 4)."""
    positions = np.asarray(position, float)
    angle = np.radians(yaw)
    if positions.shape[-1:] != (3,) or np.shape(scale) not in ((), (3,), positions.shape, (*positions.shape[:-1], 1)):
        raise ValueError("position must be (3,) or (n, 3), and scale a number or of shape (3,), (n, 1) or (n, 3)")
    matrices = np.zeros((*positions.shape[:-1], 4, 4))
    matrices[..., 0, 0] = matrices[..., 2, 2] = np.cos(angle)
    matrices[..., 2, 0] = np.sin(angle)
    matrices[..., 0, 2] = -np.sin(angle)
    matrices[..., 1, 1] = matrices[..., 3, 3] = 1
    matrices[..., :3, :3] *= np.broadcast_to(scale, positions.shape)[..., None]
    matrices[..., 3, :3] = positions
    return matrices


def box(size: ArrayLike = 1.0, *, tile: float | None = None) -> Mesh:
    """A box around the origin. A texture covers each face once, or repeats every `tile` units."""
    if np.shape(size) not in ((), (3,)):
        raise ValueError(f"size must be one number or three, not {size!r}")
    sizes = np.broadcast_to(np.asarray(size, float), 3)
    x, y, z = np.eye(3)
    corners = np.array([[0, 1], [1, 1], [1, 0], [0, 0]])
    positions = []
    normals = []
    uvs = []
    for normal, up in ((x, y), (-x, y), (z, y), (-z, y), (y, -z), (-y, z)):
        axes = np.array([np.cross(up, normal), -up])
        positions.append((normal / 2 + (corners - 0.5) @ axes) * sizes)
        normals.append([normal] * 4)
        uvs.append(corners * (np.abs(axes) @ sizes / tile if tile else 1))
    indices = np.arange(6)[:, None] * 4 + [0, 1, 2, 0, 2, 3]
    return Mesh(np.concatenate(positions), indices.ravel(), np.concatenate(normals), np.concatenate(uvs))


def quad(width: float = 1.0, height: float = 1.0) -> Mesh:
    """A rectangle around the origin that faces +Z."""
    uvs = np.array([[0, 1], [1, 1], [1, 0], [0, 0]])
    positions = np.c_[(uvs - 0.5) * [width, -height], np.zeros(4)]
    return Mesh(positions, [0, 1, 2, 0, 2, 3], [[0, 0, 1]] * 4, uvs)


def lathe(profile: ArrayLike, segments: int = 16) -> Mesh:
    """The surface swept by turning (radius, y) points, bottom to top, about Y."""
    points = np.asarray(profile, float)
    along = np.gradient(points, axis=0)
    outward = along[:, ::-1] * [1, -1] / np.linalg.norm(along, axis=1, keepdims=True)
    turns = np.linspace(0, 1, segments + 1)
    angles = 2 * np.pi * (turns % 1)

    def swept(curve: Points) -> Floats:
        radius, height = curve.T[:, :, None]
        return np.stack(np.broadcast_arrays(radius * np.sin(angles), height, radius * np.cos(angles)), -1).reshape(
            -1, 3
        )

    grid = np.arange(len(points) * len(turns)).reshape(len(points), -1)
    a = grid[:-1, :-1]
    b = grid[:-1, 1:]
    c = grid[1:, 1:]
    d = grid[1:, :-1]
    uvs = np.stack(np.meshgrid(turns, np.linspace(1, 0, len(points))), -1).reshape(-1, 2)
    return Mesh(swept(points), np.stack([a, b, c, a, c, d], -1).ravel(), swept(outward), uvs)


def sphere(radius: float = 0.5, segments: int = 16) -> Mesh:
    angles = np.linspace(0, np.pi, max(segments // 2, 2) + 1)
    return lathe(np.c_[np.sin(angles), -np.cos(angles)] * radius, segments)


def cylinder(radius: float = 0.5, height: float = 1.0, segments: int = 16) -> Mesh:
    bottom = (radius, -height / 2)
    top = (radius, height / 2)
    return lathe([(0, -height / 2), bottom, bottom, top, top, (0, height / 2)], segments)


def merge(parts: Iterable[tuple[Mesh, ArrayLike, ArrayLike]]) -> Mesh:
    """One mesh from (mesh, transform, colour) parts, which must have normals and not be mirrored."""
    positions = []
    indices = []
    normals = []
    uvs = []
    colors = []
    first = 0
    for mesh, transform, color in parts:
        matrix = np.asarray(transform, float).reshape(4, 4)
        count = len(mesh.positions)
        if mesh.normals is None:
            raise ValueError(f"{mesh!r} has no normals")
        turned = mesh.normals @ np.linalg.inv(matrix[:3, :3]).T
        positions.append(mesh.positions @ matrix[:3, :3] + matrix[3, :3])
        normals.append(turned / np.linalg.norm(turned, axis=1, keepdims=True))
        uvs.append(np.zeros((count, 2)) if mesh.uvs is None else mesh.uvs)
        colors.append(color_bytes(color, "color", 1).repeat(count, axis=0))
        indices.append(mesh.indices + first)
        first += count
    return Mesh(*(np.concatenate(column) for column in (positions, indices, normals, uvs, colors)))
