"""How each object is drawn in a view that shows some layers only."""

import numpy as np

from ..scene.objects import ObjectTable
from ..scene.states import state_of
from ..scene.style import Kind, is_call
from ..spatial.arrays import NOTHING
from ..spatial.types import Integers, Slots


class DrawnKinds:
    """Objects on other layers count as volumes, which draw nothing. With `meshes_alone`, all but opaque meshes do."""

    def __init__(self, objects: ObjectTable, layers: int, meshes_alone: bool) -> None:
        self._objects = objects
        is_drawn = (objects.layers & layers != 0) & ((objects.kinds == Kind.MESH) | (not meshes_alone))
        self.by_state: Integers = np.where(is_drawn, objects.kinds, Kind.VOLUME)
        self.key = layers, meshes_alone
        in_use = self.by_state[[state_of(style_id) for style_id in objects.styles.values]]
        self.only_meshes = bool((in_use == Kind.MESH).all())
        self.has_calls = bool(is_call(in_use).any())
        self._others = (-1, NOTHING)  # with the BVH's membership version

    def of(self, slots: Slots) -> Integers:
        return self.by_state[self._objects.state[slots]]

    def all_but_opaque_meshes(self) -> Slots:
        """The shown objects that draw something else."""
        bvh = self._objects.bvh
        if self._others[0] != bvh.membership_version:
            kinds = self.by_state[self._objects.state[: self._objects.used]]
            self._others = (
                bvh.membership_version,
                bvh.occupied(((kinds != Kind.MESH) & (kinds != Kind.VOLUME)).nonzero()[0]),
            )
        return self._others[1]
