"""What the game has lately asked about. Engines keep the answers for those objects fresh."""

import numpy as np

from .. import tuning
from ..spatial.arrays import grown
from ..spatial.types import Integers, Mask, Slots


class Watchlist:
    """An object is watched for some frames after each question about it."""

    def __init__(self) -> None:
        self._frame = 0
        self._period = tuning.WATCH_FRAMES
        self._until: Integers = np.zeros(0, np.int32)  # per slot
        self._any_until = self._all_until = 0

    @property
    def is_active(self) -> bool:
        return self._frame < self._any_until

    @property
    def wants_all(self) -> bool:
        """Whether the game asks for the set of all visible nodes."""
        return self._frame < self._all_until

    def begin_frame(self) -> None:
        self._frame += 1

    def add(self, slots: Slots | int, capacity: int, wants_all: bool = False) -> None:
        if len(self._until) < capacity:
            self._until = grown(self._until, capacity)
        if self._any_until and not self.is_active:  # this game asks seldom, and should get answers all the same
            since_question = self._frame - self._any_until + self._period
            self._period = min(2 * since_question, tuning.MOST_WATCH_FRAMES)
        self._until[slots] = self._any_until = self._frame + self._period
        if wants_all:
            self._all_until = self._any_until

    def holds(self, slots: Slots) -> Mask:
        """Call it only while the list is active."""
        return (self._until.take(slots, mode="clip") > self._frame) & (slots < len(self._until))
