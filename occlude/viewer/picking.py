"""Finds the object under the mouse."""

import numpy as np

from ..inspector import Inspector
from ..scene.content import ALL_LAYERS
from ..scene.graph import Scene
from ..scene.raycast import pick
from ..spatial.types import Matrix

MOST_PASSED = 32  # culled surfaces that a ray goes through in search of a drawn one


def object_at(
    scene: Scene, inspector: Inspector, x: int, y: int, eye: tuple[Matrix, Matrix], size: tuple[int, int]
) -> int:
    """Its slot, or 0. One that is drawn comes first, but a frozen view's culled objects can be picked too."""
    view, projection = eye
    to_pixel = np.diag([*size, 1.0, 1.0])
    to_pixel[3, :2] = size[0] - 2 * x - 1, size[1] - 2 * y - 1
    narrowed = projection @ to_pixel
    ends = np.array([(0, 0, -1, 1), (0, 0, 0, 1)]) @ np.linalg.inv(view @ narrowed)
    origin, farther = ends[:, :3] / ends[:, 3:]
    direction = farther - origin
    kept = inspector.kept()
    first = 0
    for _ in range(MOST_PASSED):
        hit, slot = pick(scene.table, origin, direction, np.inf, ALL_LAYERS)
        if not hit:
            break
        if slot in kept:
            return slot
        first = first or slot
        origin = hit.point + 0.01 * direction
    return int(inspector.owners(kept, view, narrowed, (1, 1))[0, 0]) or first  # rays pass through lines and points
