"""How each object is drawn in a view that shows some layers only."""

import numpy as np

from ..scene.objects import ObjectTable
from ..scene.states import state_of
from ..scene.style import Kind
from ..spatial.types import Integers, Slots


class DrawnKinds:
    """Objects on other layers count as volumes, which draw nothing."""

    def __init__(self, objects: ObjectTable, layers: int) -> None:
        self._objects = objects
        self.layers = layers
        self.by_state: Integers = np.where(objects.layers & layers != 0, objects.kinds, Kind.VOLUME)
        self.only_meshes = all(self.by_state[state_of(style_id)] == Kind.MESH for style_id in objects.styles.values)

    def of(self, slots: Slots) -> Integers:
        return self.by_state[self._objects.state[slots]]
