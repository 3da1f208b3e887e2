"""Hands out ranges of a long array, and takes them back, each at a cost that does not depend on the others."""

from bisect import bisect_left, insort


class FreeRanges:
    """A request takes the smallest gap that fits, or else goes at the end. Neighbouring gaps are joined."""

    def __init__(self) -> None:
        self.end = 0  # nothing is in use from here on
        self._by_size: list[tuple[int, int]] = []  # the gaps' sizes and starts, sorted
        self._size_at: dict[int, int] = {}
        self._start_before: dict[int, int] = {}  # by the gaps' ends

    def take(self, size: int) -> int:
        index = bisect_left(self._by_size, (size, 0))
        if index == len(self._by_size):
            self.end += size
            return self.end - size
        start = self._by_size[index][1]
        if left := self._remove_gap(start) - size:
            self._add_gap(start + size, left)
        return start

    def give_back(self, start: int, size: int) -> None:
        if start + size in self._size_at:
            size += self._remove_gap(start + size)
        if start in self._start_before:
            start = self._start_before[start]
            size += self._remove_gap(start)
        if start + size == self.end:
            self.end = start
        else:
            self._add_gap(start, size)

    def _add_gap(self, start: int, size: int) -> None:
        insort(self._by_size, (size, start))
        self._size_at[start] = size
        self._start_before[start + size] = start

    def _remove_gap(self, start: int) -> int:
        """Returns its size."""
        size = self._size_at.pop(start)
        del self._start_before[start + size]
        del self._by_size[bisect_left(self._by_size, (size, start))]
        return size
