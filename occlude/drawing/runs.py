"""Sorts objects into runs. No GL here.

A run is some objects of one batch whose slots lie side by side in a buffer: one instanced draw.
"""

from typing import NamedTuple

import numpy as np

from ..spatial.arrays import run_lengths, run_starts
from ..spatial.types import Integers, Mask, Slots
from .batching import Batching

_RANK_BITS = 14  # ranks are below 2 to this power


class Runs(NamedTuple):
    """One entry for each run in every array."""

    group: Integers  # the number of the group whose query decides about the run
    state: Integers
    mesh: Integers
    first: Integers  # where it starts in the buffer of slots
    length: Integers

    def take(self, which: Mask | Integers) -> "Runs":
        return Runs(*(column[which] for column in self))


def batch_order(batching: Batching, slots: Slots, rank: Integers) -> Integers:
    """The order that sorts objects by state, then by `rank`, then by mesh.

    The order of two objects does not depend on the others, so surfaces that tie in depth look the
    same whatever else is culled.
    """
    objects = batching.objects
    key = (batching.states(slots).astype(np.int64) << _RANK_BITS) + rank
    return ((key * objects.meshes.limit + objects.mesh[slots]) * objects.used + slots).argsort()


def runs_of(batching: Batching, slots: Slots, groups: Integers) -> Runs:
    """Joins neighbours that share a batch and a group."""
    objects = batching.objects
    state = batching.states(slots)
    mesh = objects.mesh[slots]
    first = run_starts((groups * len(batching.kinds) + state) * objects.meshes.limit + mesh)
    return Runs(groups[first], state[first], mesh[first], first, run_lengths(first, len(slots)))
