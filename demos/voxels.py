"""An endless voxel world, which a worker thread loads around you.

W, A, S, D, Q, E and the mouse fly. The left button digs, the right one builds, F3 shows the culling, and Esc quits.
"""

import queue
import threading
from collections import defaultdict
from itertools import pairwise

import numpy as np
import pyglet
from pyglet.window import mouse

import occlude
from occlude.shapes import place

SIDE, HEIGHT, RADIUS = 16, 48, 14  # a chunk's blocks across and up, and the chunks to the horizon
AIR, GRASS, EARTH, STONE, BRICK = range(5)
COLORS = np.array([(0, 0, 0), (0.36, 0.64, 0.26), (0.52, 0.38, 0.24), (0.56, 0.56, 0.58), (0.8, 0.3, 0.22)])
SHADES = (0.8, 1.0, 0.68)  # of the faces across x, y and z
REACH = 80

scene = occlude.Scene()
material = occlude.Material(unlit=True)
edits = defaultdict(dict)  # for each chunk, the blocks in and beside it that the player has changed
edited = queue.SimpleQueue()  # chunks to make again


def terrain(x, y, z):
    depth = 22 + 11 * np.sin(x / 23) * np.cos(z / 29) + 5 * np.sin(x / 9 + z / 13) + 4 * np.cos(z / 61 - x / 47) - y
    return np.select([depth < 0, depth < 1, depth < 4], [AIR, GRASS, EARTH], STONE)


def chunk_of(x, z):
    return int(x // SIDE), int(z // SIDE)


def block_at(x, y, z):
    return edits.get(chunk_of(x, z), {}).get((x, y, z), terrain(x, y, z))


def make_mesh(chunk):
    """The faces between a block of this chunk and air. The blocks take in a border of one."""
    corner = np.array([chunk[0] * SIDE, 0, chunk[1] * SIDE]) - 1
    x, y, z = np.ogrid[: SIDE + 2, : HEIGHT + 2, : SIDE + 2]
    blocks = terrain(x + corner[0], y + corner[1], z + corner[2])
    for position, kind in list(edits.get(chunk, {}).items()):
        blocks[*(position - corner)] = kind
    own = blocks[1:-1, 1:-1, 1:-1]
    points, colors = [], []
    for axis in range(3):
        for sign in (-1, 1):
            cells = np.argwhere((own != AIR) & (np.roll(blocks, -sign, axis)[1:-1, 1:-1, 1:-1] == AIR))
            square = np.roll([(sign > 0, u, v) for u, v in [(0, 0), (1, 0), (1, 1), (0, 1)][::sign]], axis, axis=1)
            speckle = 1 - (cells + corner) @ (7, 11, 13) % 5 / 60
            points.append((cells[:, None] + square).reshape(-1, 3))
            colors.append((COLORS[own[*cells.T]] * SHADES[axis] * speckle[:, None]).repeat(4, axis=0))
    points = np.concatenate(points)
    indices = np.arange(0, len(points), 4)[:, None] + [0, 1, 2, 0, 2, 3]
    return occlude.Mesh(points, indices.ravel(), colors=np.concatenate(colors))


def keep_loaded():
    """The worker. It makes edited chunks again first, and then the nearest one that is missing."""
    nodes = {}
    around = sorted(np.ndindex(2 * RADIUS + 1, 2 * RADIUS + 1), key=lambda cell: np.hypot(*np.subtract(cell, RADIUS)))
    centre, missing = None, []
    while True:
        if centre != (centre := chunk_of(*camera.position[::2])):
            wanted = [(centre[0] + x - RADIUS, centre[1] + z - RADIUS) for x, z in around]
            for chunk in nodes.keys() - set(wanted):
                nodes.pop(chunk).remove()
            missing = [chunk for chunk in reversed(wanted) if chunk not in nodes]
        try:
            meshes = {chunk: make_mesh(chunk) for chunk in edited.get(timeout=0.001 if missing else 0.05)}
        except queue.Empty:
            if missing:
                chunk = missing.pop()
                corner = place((chunk[0] * SIDE, 0, chunk[1] * SIDE))
                nodes[chunk] = scene.add(make_mesh(chunk), transform=corner, material=material)
            continue
        with scene.lock:  # so that no frame shows a gap between two of them
            for chunk in meshes.keys() & nodes.keys():
                nodes[chunk].mesh = meshes[chunk]


def set_block(x, y, z, kind):
    if 1 <= y < HEIGHT:
        chunks = {chunk_of(x + dx, z + dz) for dx, dz in ((0, 0), (1, 0), (-1, 0), (0, 1), (0, -1))}
        for chunk in chunks:
            edits[chunk][x, y, z] = kind
        edited.put(chunks)


def on_mouse_press(x, y, button, modifiers):
    cells = np.floor(camera.position + np.outer(np.arange(0, REACH, 0.05), camera.forward)).astype(int)
    cells = list(dict.fromkeys(map(tuple, cells.tolist())))
    for before, cell in pairwise(cells):
        if block_at(*cell) != AIR:
            set_block(*before, BRICK) if button == mouse.RIGHT else set_block(*cell, AIR)
            return


def on_mouse_motion(x, y, dx, dy):
    camera.turn(-0.15 * dx, 0.15 * dy)


def on_overlay():
    crosshair.position = window.width / 2, window.height / 2
    crosshair.draw()


camera = occlude.Camera((8.5, 44, 8.5), pitch=-18, far=SIDE * RADIUS * 1.5)
window = occlude.pyglet.SceneWindow(scene, camera, caption="Voxels")
window.controls.speed = 14
window.set_exclusive_mouse(True)
crosshair = pyglet.shapes.Circle(0, 0, 3)
window.push_handlers(on_mouse_press, on_mouse_motion, on_overlay)
threading.Thread(target=keep_loaded, daemon=True).start()
window.run()
