"""A museum of rooms joined by doorways, with exhibits under glass."""

import numpy as np

from ..camera import CameraPath
from ..scene.graph import Scene
from ..scene.material import Material
from ..scene.mesh import Mesh
from ..scene.texture import Texture
from ..shapes import box, merge, place
from . import props
from .level import Level

ROOM, HEIGHT, WALL, DOOR_WIDTH, DOOR_HEIGHT = 12.0, 4.5, 0.4, 2.4, 3.2
_WALLS = [(0.93, 0.6, 0.5), (0.55, 0.76, 0.8), (0.97, 0.86, 0.6), (0.66, 0.8, 0.62), (0.78, 0.7, 0.88)]
_GLAZES = [(0.2, 0.4, 0.85), (0.9, 0.35, 0.2), (0.98, 0.8, 0.3), (0.2, 0.65, 0.55), (0.97, 0.97, 0.95)]


def rooms(side: int = 20, seed: int = 0) -> Level:
    """`side` x `side` rooms, open to the sky."""
    rng = np.random.default_rng(seed)
    scene = Scene()
    centres = place((np.indices((side, 1, side)).reshape(3, -1).T - [side // 2, 0, side // 2]) * ROOM)
    sides = place(np.zeros((4, 3)), yaw=[0, 90, 180, 270])
    facing = (sides @ centres[:, None]).reshape(-1, 4, 4)

    def on_each_side(*spots: tuple[float, float, float]) -> np.ndarray:
        return (place(spots)[:, None] @ facing).reshape(-1, 4, 4)

    floors = place((0, -0.1, 0)) @ centres
    scene.add_many(box((ROOM, 0.2, ROOM), tile=2.0), floors, material=Material(texture=_tiles()), name="floors")
    scene.add_many(_wall(), facing, colors=rng.choice(_WALLS, len(centres)).repeat(4, axis=0), name="walls")
    stone = Material((0.96, 0.94, 0.88))
    scene.add_many(props.column(HEIGHT), on_each_side((4.9, 0, 4.9)), material=stone, name="columns")
    stands = on_each_side((-3, 0, 4.8), (3, 0, 4.8), (2.4, 0, 2.4))
    scene.add_many(box((0.8, 1, 0.8)), place((0, 0.5, 0)) @ stands, material=stone, name="plinths")
    for chosen in np.array_split(rng.permutation(place((0, 1, 0)) @ stands), 8):
        scene.add_many(props.vase(rng), chosen, colors=rng.choice(_GLAZES, len(chosen)), name="vases")
    glass = Material((0.7, 0.9, 1.0, 0.25))
    scene.add_many(box((0.78, 1.2, 0.78)), on_each_side((2.4, 1.6, 2.4)), material=glass, name="cases")
    turns = np.array([(0, 0.42), (0, -2), (2, -2), (2, -4), (-1, -4), (-1, 0)]) * ROOM
    walk = np.insert(turns, 1, 1.7, axis=1)
    return Level("rooms", scene, CameraPath.through(walk, speed=4, sway=25, near=0.2, far=side * ROOM * 1.5))


def _wall() -> Mesh:
    """The inner half of a room's south wall."""
    z = ROOM / 2 - WALL / 4
    length = (ROOM - DOOR_WIDTH) / 2
    lintel = place((0, (HEIGHT + DOOR_HEIGHT) / 2, z))
    parts = [(box((DOOR_WIDTH, HEIGHT - DOOR_HEIGHT, WALL / 2)), lintel, props.WHITE)]
    trim = (0.62, 0.58, 0.55)
    parts.append((box((DOOR_WIDTH + 0.5, 0.25, WALL / 2)), place((0, DOOR_HEIGHT + 0.1, z - 0.06)), trim))
    for sign in (-1, 1):
        x = sign * (DOOR_WIDTH + length) / 2
        parts.append((box((length, HEIGHT, WALL / 2)), place((x, HEIGHT / 2, z)), props.WHITE))
        parts.append((box((length - 0.1, 0.3, 0.1)), place((x, 0.15, z - 0.1)), trim))
        jamb = place((sign * (DOOR_WIDTH / 2 + 0.1), DOOR_HEIGHT / 2, z - 0.05))
        parts.append((box((0.24, DOOR_HEIGHT, WALL / 2)), jamb, trim))
    return merge(parts)


def _tiles() -> Texture:
    pixels = np.full((64, 64, 3), (232, 226, 212), np.uint8)
    pixels[:32, :32] = pixels[32:, 32:] = (120, 124, 132)
    return Texture(pixels)
