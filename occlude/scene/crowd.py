"""The instances of one node. Adding or removing some moves no others."""

from collections.abc import Sequence

import numpy as np

from ..spatial.arrays import NOTHING, distinct, grown
from ..spatial.types import Bytes, Floats, Integers, Matrices, Slots
from .mesh import Mesh
from .style import Style


class Crowd:
    """Each instance has a place in the arrays here for as long as it lives. `places` lists them in the user's order."""

    def __init__(self, transforms: Matrices) -> None:
        self.count = len(transforms)
        self.transforms = transforms  # (places, 4, 3)
        self.tints: Bytes | None = None
        self.data: Floats | None = None
        self.parts: Sequence[tuple[Mesh, Style]] = ()  # what each instance is made of
        self.slots: Slots = np.zeros((self.count, 0), np.int32)  # (places, parts)
        self._places = np.arange(self.count, dtype=np.int32)  # those in use, and then the free ones

    @property
    def places(self) -> Integers:
        return self._places[: self.count]

    def copy(self) -> "Crowd":
        """The same instances, without slots."""
        other = Crowd(self.transforms[self.places])
        other.replace_tints(None if self.tints is None else self.tints[self.places])
        other.replace_data(None if self.data is None else self.data[self.places])
        return other

    def all_slots(self) -> Slots:
        return self.slots_at(self.places)

    def slots_at(self, places: Integers) -> Slots:
        """The slots of those instances: all of the first part, then all of the second, and so on."""
        return self.slots.take(places, axis=0).T.ravel()

    def set_parts(self, parts: Sequence[tuple[Mesh, Style]], slots: Slots) -> None:
        self.parts = parts
        self.slots = np.zeros((len(self._places), len(parts)), np.int32)
        self.set_slots(self.places, slots)

    def set_slots(self, places: Integers, slots: Slots) -> None:
        self.slots[places] = slots.reshape(len(self.parts), len(places)).T

    def set_transforms(self, places: Integers, transforms: Matrices) -> None:
        if transforms.dtype.itemsize > self.transforms.dtype.itemsize:
            self.transforms = self.transforms.astype(transforms.dtype)
        self.transforms[places] = transforms

    def set_tints(self, places: Integers, tints: Bytes) -> None:
        if self.tints is None:
            self.tints = np.full((len(self._places), 4), 255, np.uint8)
        self.tints[places] = tints

    def set_data(self, places: Integers, data: Floats) -> None:
        if self.data is None:
            self.data = np.zeros((len(self._places), data.shape[1]), np.float32)
        self.data[places] = data

    def replace_tints(self, tints: Bytes | None) -> None:
        self.tints = None
        if tints is not None:
            self.set_tints(self.places, tints)

    def replace_data(self, data: Floats | None) -> None:
        self.data = None
        if data is not None:
            self.set_data(self.places, data)

    def add(self, transforms: Matrices) -> Integers:
        """Returns their places. They are white, have data of zeros, and have no slots yet."""
        end = self.count + len(transforms)
        if end > len(self._places):
            self._reserve(end + end // 2)
        places = self._places[self.count : end].copy()
        self.count = end
        self.set_transforms(places, transforms)
        if self.tints is not None:
            self.tints[places] = 255
        if self.data is not None:
            self.data[places] = 0
        return places

    def remove(self, indices: Integers) -> Slots:
        """The later ones move up in the user's order. Returns the slots that they had."""
        indices = distinct(indices)
        if not len(indices):
            return NOTHING
        places = self._places[indices]
        later = self._places[indices[0] : self.count]
        later[: -len(indices)] = np.delete(later, indices - indices[0])
        later[-len(indices) :] = places
        self.count -= len(indices)
        slots = self.slots[places].ravel()
        self.slots[places] = 0
        return slots

    def living(self, places: Integers) -> Integers:
        return places[self.slots[places, 0] != 0]

    def _reserve(self, capacity: int) -> None:
        self._places = np.append(self._places, np.arange(len(self._places), capacity, dtype=np.int32))
        for name in ("transforms", "tints", "data", "slots"):
            if getattr(self, name) is not None:
                setattr(self, name, grown(getattr(self, name), capacity))
