"""Lines over the scene: boxes coloured by state, the culling frustum, and the selection."""

from collections.abc import Sequence

import numpy as np

from ...frame import FramePipeline
from ...renderer import Renderer
from ...scene.graph import Scene
from ...scene.material import Material
from ...scene.mesh import Mesh
from ...shapes import place
from ...spatial import boxes
from ...spatial.types import Boxes, Matrices, Matrix

STATE_COLORS = {
    "visible": (0.25, 0.95, 0.35),
    "occluded": (1.0, 0.25, 0.25),
    "outside the frustum": (0.55, 0.55, 0.65),
    "in flight": (1.0, 0.85, 0.1),
    "predicated": (0.2, 0.8, 1.0),
}
MOST_BOXES = 5000  # of each state
_CORNERS = np.indices((2, 2, 2)).reshape(3, -1).T
_EDGES = [(corner, corner | bit) for corner in range(8) for bit in (1, 2, 4) if not corner & bit]


class Gizmos:
    """A small scene of lines, with a renderer of its own."""

    def __init__(self) -> None:
        scene = Scene()
        cube = Mesh(_CORNERS, _EDGES, mode="lines")
        self._boxes = {
            state: scene.add_many(cube, [], material=Material(color), never_cull=True, layers=1)
            for state, color in STATE_COLORS.items()
        }
        self._frustum = scene.add(never_cull=True, layers=2)
        self._selection = scene.add_many(cube, [], material=Material((1, 0.2, 1)), never_cull=True, layers=4)
        self._frustum_of: Matrix = np.zeros((4, 4))
        self._renderer = Renderer(scene, engine="none")

    def show_states(self, pipelines: Sequence[FramePipeline]) -> None:
        found: dict[str, list[Boxes]] = {state: [np.zeros((0, 6))] for state in STATE_COLORS}
        for pipeline in pipelines:
            for state, nodes in pipeline.engine.states(pipeline.frustum).items() if pipeline.frustum else ():
                found[state].append(pipeline.objects.bvh.boxes[nodes[:MOST_BOXES]])
        for name, node in self._boxes.items():
            node.transforms = _onto(np.concatenate(found[name]))

    def show_frustum(self, view: Matrix, projection: Matrix, reach: float) -> None:
        """It is drawn up to `reach` long."""
        matrix = view @ projection
        if not np.array_equal(matrix, self._frustum_of):
            ends = np.c_[_CORNERS * [2, 2, 1.9999] - 1, np.ones(8)] @ np.linalg.inv(matrix)
            near, far = (ends[:, :3] / ends[:, 3:]).reshape(4, 2, 3).transpose(1, 0, 2)
            far = near + (far - near) * min(1, reach / np.linalg.norm((far - near).mean(axis=0)))
            self._frustum.mesh = Mesh((np.stack([near, far], axis=1) - near[0]).reshape(8, 3), _EDGES, mode="lines")
            self._frustum.transform = place(near[0])
            self._frustum_of = matrix

    def show_selection(self, selected: Boxes) -> None:
        self._selection.transforms = _onto(selected)

    def draw(self, view: Matrix, projection: Matrix, states: bool, frustum: bool) -> None:
        self._renderer.layers = states | frustum << 1 | 4
        self._renderer.draw(view, projection)

    def release(self) -> None:
        self._renderer.release()


def _onto(chosen: Boxes) -> Matrices:
    low, high = boxes.to_corners(chosen)
    return place(low, high - low)
