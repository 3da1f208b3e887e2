"""A grid of city blocks, walked at street level."""

import numpy as np

from ..camera import CameraPath
from ..scene.graph import Scene
from ..scene.material import Material
from ..scene.mesh import Mesh
from ..scene.texture import Texture
from ..shapes import box, merge, place
from ..spatial.types import Matrices
from . import props
from .level import Level

BLOCK, PAVEMENT, HOUSE, STOREY, KERB = 54.0, 41.0, 16.0, 3.2, 0.15
_WALLS = [
    (0.9, 0.62, 0.5),
    (0.96, 0.88, 0.72),
    (0.75, 0.8, 0.86),
    (0.8, 0.5, 0.42),
    (0.95, 0.95, 0.92),
    (0.7, 0.78, 0.7),
]
_PAINTS = [(0.85, 0.2, 0.18), (0.2, 0.42, 0.8), (0.98, 0.8, 0.2), (0.95, 0.95, 0.95), (0.25, 0.62, 0.5)]


def city(blocks: int = 24, seed: int = 0) -> Level:
    """`blocks` x `blocks` blocks, each of four houses among trees, lamps, benches and cars."""
    rng = np.random.default_rng(seed)
    scene = Scene()
    centres = (np.indices((blocks, 1, blocks)).reshape(3, -1).T - [blocks // 2, 0, blocks // 2]) * BLOCK
    centres += [BLOCK / 2, 0, BLOCK / 2]

    def around_each_block(spots: list[tuple[float, float, float]], share: float = 1.0) -> Matrices:
        """Transforms for `spots` on a block's south side, turned to all four sides."""
        sides = place(np.zeros((4, 3)), yaw=[0, 90, 180, 270])
        all_spots = (place(spots)[:, None, None] @ sides[:, None] @ place(centres)).reshape(-1, 4, 4)
        return all_spots[rng.random(len(all_spots)) < share]

    scene.add_many(_ground(), place(centres), name="streets")
    plots = around_each_block([(HOUSE / 2, KERB, HOUSE / 2)])
    storeys = rng.choice([3, 4, 5, 6, 8, 12], len(plots), p=[0.15, 0.25, 0.25, 0.2, 0.1, 0.05])
    facade = Material(texture=_facade())
    for count in np.unique(storeys):
        chosen = plots[storeys == count]
        scene.add_many(_house(count), chosen, material=facade, colors=rng.choice(_WALLS, len(chosen)), name="houses")
    trees = around_each_block([(x, KERB, 19) for x in (-13, -4, 5, 13)], 0.7)
    for chosen in np.array_split(rng.permutation(trees), 4):
        scene.add_many(props.tree(rng), chosen, name="trees")
    scene.add_many(props.lamp(), around_each_block([(0.5, KERB, 19.8), (18, KERB, 19.8)]), name="lamps")
    scene.add_many(props.bench(), around_each_block([(x, KERB, 17) for x in (-8.5, 9)], 0.6), name="benches")
    cars = place(yaw=90) @ around_each_block([(x, 0, 21.8) for x in (-13, -7, -1, 5, 11)], 0.55)
    scene.add_many(props.car(), cars, colors=rng.choice(_PAINTS, len(cars)), name="cars")
    walk = [(1.2, 1.7, 46), (1.2, 1.7, 1.2), (-BLOCK, 1.7, 1.2), (-BLOCK, 1.7, -BLOCK), (0, 1.7, -BLOCK)]
    return Level("city", scene, CameraPath.through(walk, speed=7, sway=18, near=0.3, far=blocks * BLOCK * 1.5))


def _ground() -> Mesh:
    parts = [
        (box((BLOCK, 0.2, BLOCK)), place((0, -0.1, 0)), (0.3, 0.31, 0.34)),
        (box((PAVEMENT, KERB, PAVEMENT)), place((0, KERB / 2, 0)), (0.74, 0.72, 0.68)),
    ]
    for yaw in (0, 90, 180, 270):
        marks = [((x, BLOCK / 2 - 0.04), (2.5, 0.08)) for x in (-12.0, -6.0, 0.0, 6.0, 12.0)]
        marks += [((x, z), (2.6, 0.5)) for x in (-18.5, 18.5) for z in np.arange(21.4, 27, 1.15)]
        for (x, z), (length, width) in marks:
            parts.append((box((length, 0.03, width)), place((x, 0, z)) @ place(yaw=yaw), (0.95, 0.95, 0.9)))
    return merge(parts)


def _house(storeys: int) -> Mesh:
    height = storeys * STOREY
    walls = box((HOUSE, height, HOUSE), tile=STOREY)
    ledge = box((HOUSE + 0.5, 0.35, HOUSE + 0.5), tile=1e6)  # all of it shows one plain texel
    parts = [(walls, place((0, height / 2, 0)), props.WHITE)]
    parts += [(ledge, place((0, y, 0)), (0.8, 0.8, 0.8)) for y in (0.17, STOREY, height)]
    return merge(parts)


def _facade() -> Texture:
    pixels = np.full((64, 64, 3), 250, np.uint8)
    pixels[13:51, 15:49] = 205
    pixels[49:53, 13:51] = 170
    pixels[15:48, 17:47] = np.linspace((120, 165, 215), (45, 65, 95), 33)[:, None]
    pixels[15:48, 31:33] = pixels[25:27, 17:47] = 225
    return Texture(pixels)
