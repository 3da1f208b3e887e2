"""Levels of known proportions, in metres with Y up and the ground at 0. Each is an (n, 3, 3) array of triangles."""

import numpy as np

import occlude
from occlude.shapes import box, place, sphere

TO_Z_UP = np.array([(1, 0, 0), (0, 0, 1), (0, -1, 0)])


def scene_of(triangles):
    scene = occlude.Scene()
    scene.add(occlude.Mesh(triangles.reshape(-1, 3)), material=occlude.Material(double_sided=True))
    return scene


def triangles_of(mesh):
    return mesh.positions[mesh.indices].astype(float)


def slab(low, high):
    return triangles_of(box(np.subtract(high, low))) + np.add(low, high) / 2


def turned(triangles, yaw):
    return triangles @ place(yaw=yaw)[:3, :3]


def house(side=4, room=5.0, ceiling=2.6, roof=True, ground=0):
    """Rooms with a table each, joined by doors of 0.8 by 2 m. With `ground`, it has a lawn and a front door."""
    rng, width = np.random.default_rng(side), side * room
    parts = [slab((-ground, -0.2, -ground), (width + ground, 0, width + ground))]
    if roof:
        parts.append(slab((0, ceiling, 0), (width, ceiling + 0.2, width)))
    for line, index in np.ndindex(side + 1, side):
        for axes in ([0, 1, 2], [2, 1, 0]):
            start, end, door = index * room, (index + 1) * room, index * room + rng.uniform(0.3, room - 1.1)
            has_door = 0 < line < side or (ground and line == index == 0)
            pieces = [(start, door, 0), (door, door + 0.8, 2 if has_door else 0), (door + 0.8, end, 0)]
            for left, right, bottom in pieces:
                low, high = np.array([(left, bottom, line * room - 0.08), (right, ceiling, line * room + 0.08)])
                parts.append(slab(low[axes], high[axes]))
    for x, z in (np.indices((side, side)).reshape(2, -1).T + 0.5) * room:
        parts.append(slab((x - 0.4, 0.72, z - 0.4), (x + 0.4, 0.76, z + 0.4)))
    return np.concatenate(parts)


def tunnels(side=15, width=3.0, ceiling=3.5):
    """A maze with only the faces that a player sees, as a compiled Quake map has."""
    is_open = np.random.default_rng(1).random((side, side)) < 0.3
    is_open[::4] = is_open[:, 1::6] = True
    is_open = np.pad(is_open, 1)
    cell = slab((0, 0, 0), (width, ceiling, width))[:, ::-1]
    inwards = np.sign(np.cross(cell[:, 1] - cell[:, 0], cell[:, 2] - cell[:, 0])).astype(int)
    parts = []
    for x, z in np.argwhere(is_open):
        is_seen = (inwards[:, 1] != 0) | ~is_open[x - inwards[:, 0], z - inwards[:, 2]]
        parts.append(cell[is_seen] + np.array([x, 0, z]) * width)
    return np.concatenate(parts)


def town(side=7, lowest=6, highest=20, ground=True):
    """Solid buildings with eaves, on ground that reaches far beyond them."""
    rng = np.random.default_rng(0)
    parts = [slab((-900, -1, -900), (900, 0, 900))] if ground else []
    for x, z in np.indices((side, side)).reshape(2, -1).T * 22:
        height = rng.uniform(lowest, highest)
        parts += [slab((x, 0, z), (x + 14, height, z + 14))]
        parts += [slab((x - 0.5, height, z - 0.5), (x + 14.5, height + 0.3, z + 14.5))]
    return np.concatenate(parts)


def tower(storeys=8):
    return np.concatenate([house(3) + np.array([0, 3 * storey, 0]) for storey in range(storeys)])


def under_sky(triangles, is_round):
    sky = triangles_of(sphere(2000, 32) if is_round else box(4000))
    return np.concatenate([triangles, sky[:, ::-1]])


def sheets(side=5, room=6.0, ceiling=3.0):
    """Rooms of single sheets that all face +X, +Y or +Z, as a script with no care for winding writes them."""

    def sheet(low, high, axis):
        sides = slab(low, np.add(high, np.eye(3)[axis]))
        return sides[(sides[..., axis] > high[axis]).all(axis=1)] - np.eye(3)[axis]

    width = side * room
    parts = [sheet((0, y, 0), (width, y, width), 1) for y in (0, ceiling)]
    for at, start in np.indices((side + 1, side)).reshape(2, -1).T * room:
        end = start + room - (1.5 if 0 < at < width else 0)
        parts += [sheet((at, 0, start), (at, ceiling, end), 0), sheet((start, 0, at), (end, ceiling, at), 2)]
    return np.concatenate(parts)
