"""Each model's time in its clip, in arrays, so that advancing a thousand costs little more than one."""

import numpy as np

from ...spatial.arrays import grown
from ...spatial.free_ranges import FreeRanges
from ...spatial.types import Floats, Mask


class Clocks:
    """A model's number is its index in the arrays."""

    def __init__(self) -> None:
        self.time: Floats = np.zeros(0)
        self.speed: Floats = np.zeros(0)
        self.duration: Floats = np.zeros(0)
        self.loops: Mask = np.zeros(0, bool)
        self._numbers = FreeRanges()

    def take(self) -> int:
        number = self._numbers.take(1)
        if number == len(self.time):
            for name in ("time", "speed", "duration", "loops"):
                setattr(self, name, grown(getattr(self, name), 2 * number + 1))
        return number

    def give_back(self, number: int) -> None:
        self.set(number, 0, 0, 0, False)
        self._numbers.give_back(number, 1)

    def set(self, number: int, time: float, speed: float, duration: float, loops: bool) -> None:
        """A time outside the clip is wrapped into it or held at its end."""
        is_outside = not 0 <= time <= duration
        self.time[number] = time % duration if is_outside and loops and duration else min(max(time, 0), duration)
        self.speed[number] = speed
        self.duration[number] = duration
        self.loops[number] = loops and duration > 0

    def read(self, number: int) -> tuple[float, float, bool]:
        """Its time, its speed, and whether it loops."""
        return self.time.item(number), self.speed.item(number), self.loops.item(number)

    def has_ended(self, number: int) -> bool:
        end = 0 if self.speed[number] < 0 else self.duration[number]
        return bool(not self.loops[number] and self.time[number] == end)

    def advance(self, seconds: float) -> bool:
        """Returns whether any has moved."""
        time = self.time + seconds * self.speed
        np.remainder(time, self.duration, out=time, where=self.loops & (time != self.time))
        np.clip(time, 0, self.duration, out=time)
        has_moved = not np.array_equal(time, self.time)
        self.time = time
        return has_moved
