"""How each object is drawn in a view that shows some layers only."""

import numpy as np

from ..scene.states import state_of
from ..scene.style import Kind, is_call
from ..spatial.arrays import NOTHING
from ..spatial.types import Integers, Slots
from .batching import Batching


class DrawnKinds:
    """Objects on other layers count as volumes, which draw nothing. With `meshes_alone`, all but opaque meshes do."""

    def __init__(self, batching: Batching, layers: int, meshes_alone: bool) -> None:
        self._objects = objects = batching.objects
        self.key = layers, meshes_alone

        def drawn(kinds: Integers, their_layers: Integers) -> Integers:
            return np.where(
                (their_layers & layers != 0) & ((kinds == Kind.MESH) | (not meshes_alone)), kinds, Kind.VOLUME
            )

        self.by_state = drawn(objects.kinds, objects.layers)
        self.by_batch_state = drawn(batching.kinds, batching.layers)
        in_use = self.by_batch_state[state_of(np.fromiter(batching.styles.values, np.intp))]
        self.only_meshes = bool((in_use == Kind.MESH).all())
        self.has_calls = bool(is_call(in_use).any())
        self._others = (-1, NOTHING)  # with the BVH's membership version

    def of(self, slots: Slots) -> Integers:
        return self.by_state[self._objects.state[slots]]

    def all_but_opaque_meshes(self) -> Slots:
        """The shown objects that draw something else."""
        bvh = self._objects.bvh
        if self._others[0] != bvh.membership_version:
            kinds = self.by_state.take(self._objects.state[: self._objects.used], mode="clip")
            self._others = (
                bvh.membership_version,
                bvh.occupied(((kinds != Kind.MESH) & (kinds != Kind.VOLUME)).nonzero()[0]),
            )
        return self._others[1]
