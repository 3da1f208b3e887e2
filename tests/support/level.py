"""A mesh that is split into clusters: a wall, and many cubes behind it."""

import numpy as np

from harness.stage import CUBE
from occlude.shapes import merge, place

SPOTS = np.random.default_rng(0).uniform((-9, -6, -20), (9, 6, 0), (300, 3))
LEVEL = merge(
    [(CUBE, place((0, 0, 5), (6, 6, 0.2)), (0, 0, 1)), *((CUBE, place(spot, 0.3), (1, 0, 0)) for spot in SPOTS)]
)
