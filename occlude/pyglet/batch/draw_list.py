"""The entries that are shown, in a Batch's order. An edit inserts or deletes one, and sorts nothing."""

from array import array
from bisect import bisect_left, bisect_right
from functools import cached_property
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from ...spatial.arrays import run_starts
from ...spatial.types import Integers, Mask
from .entries import Entry

_KEY = attrgetter("key")


class Step(NamedTuple):
    """Neighbouring entries: the fixed ones of one group, or a stretch of others that have the same base."""

    start: int
    end: int
    is_fixed: bool


class Columns:
    """The list as arrays, until it next changes."""

    def __init__(self, rows: Integers) -> None:
        numbers, step_ids, orders, is_fixed, is_cullable, is_model = rows.T
        self.numbers: Integers = numbers
        self.orders: Integers = orders  # equal for entries whose orders are equal
        self.is_cullable: Mask = is_cullable > 0
        self.needs_base: Mask = is_cullable > is_model
        starts = run_starts(2 * step_ids + is_fixed)
        bounds = pairwise([*starts.tolist(), len(rows)])
        self.steps = [Step(*each, bool(is_fixed[each[0]])) for each in bounds]
        cullable = self.is_cullable.nonzero()[0]
        self.cullable_count = len(cullable)
        self.last_cullable = int(cullable.max(initial=-1))
        is_between = (cullable.min(initial=len(rows)) < starts) & (starts < self.last_cullable)
        self.interruptions = int(np.count_nonzero(is_fixed[starts[is_between]]))  # fixed steps among cullable ones

    @cached_property
    def positions(self) -> Integers:
        """Each entry's place in the list, by its number."""
        positions = np.zeros(self.numbers.max(initial=0) + 1, np.int64)
        positions[self.numbers] = np.arange(len(self.numbers))
        return positions

    def steps_from(self, position: int) -> list[Step]:
        first = bisect_right(self.steps, position, key=attrgetter("end"))
        return [self.steps[first]._replace(start=position), *self.steps[first + 1 :]]


class DrawList:
    """Call `remove` before an entry's key changes, and `put` after anything else about it has."""

    _WIDTH = 6  # the columns that `Columns` unpacks

    def __init__(self) -> None:
        self.entries: list[Entry] = []
        self._rows = array("q")
        self._columns: Columns | None = None

    @property
    def columns(self) -> Columns:
        if self._columns is None:
            self._columns = Columns(np.array(self._rows, np.int64).reshape(-1, self._WIDTH))
        return self._columns

    def put(self, entry: Entry) -> None:
        position, count = self._find(entry)
        owner = entry.node if entry.is_fixed else entry.base[-1] if entry.base else None  # of its step
        orders = hash(repr(entry.orders))  # not of the numbers, since -1 and -2 have the same
        row = [entry.number, id(owner), orders, entry.is_fixed, entry.placement is not None, entry.is_model]
        self._replace(position, count, [entry], row)

    def remove(self, entry: Entry) -> None:
        self._replace(*self._find(entry), [], [])

    def clear(self) -> None:
        self._replace(0, len(self.entries), [], [])

    def _find(self, entry: Entry) -> tuple[int, int]:
        """Where it belongs, and 1 if it is there."""
        position = bisect_left(self.entries, entry.key, key=_KEY)
        return position, int(position < len(self.entries) and self.entries[position] is entry)

    def _replace(self, position: int, count: int, entries: list[Entry], rows: list[int]) -> None:
        self.entries[position : position + count] = entries
        self._rows[position * self._WIDTH : (position + count) * self._WIDTH] = array("q", rows)
        self._columns = None
