"""The small things that furnish the built-in levels. Each stands on y = 0."""

import numpy as np

from ..scene.mesh import Mesh
from ..shapes import box, cylinder, lathe, merge, place, sphere

WHITE, IRON, WOOD = (1.0, 1.0, 1.0), (0.2, 0.22, 0.25), (0.55, 0.38, 0.24)
_ON_ITS_SIDE = np.array([[0, 1, 0, 0], [-1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]])


def tree(rng: np.random.Generator) -> Mesh:
    parts = [(cylinder(0.16, 3.0, 8), place((0, 1.5, 0)), (0.42, 0.3, 0.2))]
    for _ in range(6):
        centre = rng.uniform((-0.9, 3.2, -0.9), (0.9, 4.8, 0.9))
        green = np.array([0.33, 0.6, 0.27]) * rng.uniform(0.85, 1.25)
        parts.append((sphere(rng.uniform(0.8, 1.25), 12), place(centre), tuple(green)))
    return merge(parts)


def lamp() -> Mesh:
    post = lathe([(0.16, 0), (0.16, 0.5), (0.07, 0.7), (0.05, 4.4), (0.14, 4.5)], 10)
    return merge([(post, place(), IRON), (sphere(0.28, 12), place((0, 4.7, 0)), (1.0, 0.97, 0.8))])


def bench() -> Mesh:
    parts = [(box((0.08, 0.45, 0.5)), place((x, 0.22, 0)), IRON) for x in (-0.7, 0.7)]
    parts += [(box((1.8, 0.05, 0.13)), place((0, 0.47, z)), WOOD) for z in (-0.17, 0, 0.17)]
    parts += [(box((1.8, 0.12, 0.05)), place((0, y, -0.26)), WOOD) for y in (0.65, 0.83)]
    return merge(parts)


def car() -> Mesh:
    """White where an instance's colour is to show. It is long along Z."""
    parts = [
        (box((1.75, 0.55, 4.2)), place((0, 0.6, 0)), WHITE),
        (box((1.55, 0.48, 2.1)), place((0, 1.11, 0.2)), (0.16, 0.2, 0.26)),
        (box((1.6, 0.07, 2.15)), place((0, 1.38, 0.2)), WHITE),
    ]
    for x in (-0.8, 0.8):
        for z in (-1.35, 1.35):
            parts.append((cylinder(0.35, 0.26, 14), _ON_ITS_SIDE @ place((x, 0.35, z)), (0.1, 0.1, 0.1)))
            parts.append((box((0.06, 0.5, 0.1)), place((x * 0.97, 1.11, 0.2 + z * 0.76)), WHITE))
            parts.append((box((0.35, 0.12, 0.04)), place((x * 0.75, 0.7, z * 1.56)), (0.55, 0.55, 0.5)))
    return merge(parts)


def vase(rng: np.random.Generator) -> Mesh:
    heights = np.linspace(0, 1, 28)
    swell = np.sin(np.pi * heights * rng.uniform(1.3, 2.4) + rng.uniform(0, 0.6))
    return lathe([*np.c_[0.2 + 0.11 * swell, heights * rng.uniform(0.7, 1.0)], (0, 0.6)], 28)


def column(height: float) -> Mesh:
    foot = [(0.45, 0), (0.45, 0.2), (0.45, 0.2), (0.33, 0.3), (0.36, 0.38), (0.28, 0.5)]
    return lathe(foot + [(radius, height - y) for radius, y in reversed(foot)], 24)
