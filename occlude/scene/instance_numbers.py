"""Tells which of a node's instances an object is, without a search through them all each time."""

from weakref import WeakKeyDictionary

import numpy as np

from ..spatial.arrays import grown
from ..spatial.types import Integers, Slots
from .transforms import TransformTree

NO_INSTANCE = -1

# By slot: where in its crowd's `all_slots` it was last found. Edits outdate it, so it is checked on each use.
_LAST_FOUND: WeakKeyDictionary[TransformTree, Integers] = WeakKeyDictionary()


def instance_numbers(tree: TransformTree, row: int, slots: Slots) -> Integers:
    """For objects of one row. A frame in progress keeps the objects of removed instances: they get `NO_INSTANCE`."""
    crowd = tree.crowds.get(row)
    if crowd is None or not crowd.count:
        return np.full(len(slots), NO_INSTANCE)
    last_found = _LAST_FOUND.get(tree)
    if last_found is None or len(last_found) < tree.objects.used:
        last_found = _LAST_FOUND[tree] = grown(np.zeros(0, np.int32), len(tree.objects.mesh))

    def look_up() -> Integers:
        parts, numbers = np.divmod(last_found.take(slots), crowd.count)
        found = crowd.slots[crowd.places.take(numbers), parts % len(crowd.parts)]
        return np.where(found == slots, numbers, NO_INSTANCE)

    numbers = look_up()
    if NO_INSTANCE in numbers:
        all_slots = crowd.all_slots()
        last_found[all_slots] = np.arange(len(all_slots))
        numbers = look_up()
    return numbers
