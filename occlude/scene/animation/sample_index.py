"""The tracks that a scene uses, laid end to end in time, so that one search finds the samples of every object."""

import math
from typing import NamedTuple

import numpy as np

from ...spatial.free_ranges import FreeRanges
from ...spatial.types import Floats, Integers
from .poses import PoseTable
from .tracks import Track


class Placed(NamedTuple):
    """Where a track lies."""

    first_second: int
    first_texel: int


class SampleIndex:
    """It also keeps the tracks' texels in the pose table."""

    def __init__(self, poses: PoseTable) -> None:
        self._poses = poses
        self._seconds = FreeRanges()
        self._placed: dict[Track, Placed] = {}
        self._times: Floats = np.zeros(0)
        self._texels: Integers = np.zeros(0, np.intp)  # where the sample at each of those times starts

    def acquire(self, track: Track) -> Placed:
        first_texel = self._poses.acquire(track, lambda: track.texels)
        if track not in self._placed:
            placed = self._placed[track] = Placed(self._seconds.take(_seconds_of(track)), first_texel)
            at = self._times.searchsorted(placed.first_second)
            starts = first_texel + track.texels.shape[1] * np.arange(len(track.times))
            self._times = np.insert(self._times, at, placed.first_second + track.times)
            self._texels = np.insert(self._texels, at, starts)
        return self._placed[track]

    def release(self, track: Track) -> None:
        if self._poses.release(track):
            first_second = self._placed.pop(track).first_second
            self._seconds.give_back(first_second, _seconds_of(track))
            samples = self._times.searchsorted(first_second) + np.arange(len(track.times))
            self._times, self._texels = np.delete(self._times, samples), np.delete(self._texels, samples)

    def find(self, times: Floats) -> tuple[Integers, Integers, Floats]:
        """Takes times in clips plus their tracks' first seconds. Returns the columns of the entries."""
        later = self._times.searchsorted(times, "right")
        start = self._times[later - 1]
        return self._texels[later - 1], self._texels[later], (times - start) / (self._times[later] - start)


def _seconds_of(track: Track) -> int:
    return math.floor(track.times[-1]) + 1
