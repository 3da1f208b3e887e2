"""The vertex lists of one run, kept as objects that can be culled."""

from collections import defaultdict
from collections.abc import Iterable, ValuesView
from itertools import accumulate, pairwise

import numpy as np

from ... import tuning
from ...scene.objects import NO_MESH, ObjectTable
from ...scene.style import Kind, Style
from ...spatial.arrays import NOTHING, grown
from ...spatial.matrices import IDENTITY
from ...spatial.types import Integers, Matrices
from .domains import Region
from .entries import Entry

_NO_BOX = np.zeros(6)

Holders = defaultdict[Entry, list["Members"]]  # the runs that each entry is in: one for each view, as a rule


class Members:
    """An object is a list or a part of one. Its owner is the number of its entry."""

    def __init__(self, holders: Holders) -> None:
        self.objects = ObjectTable()
        self.entries: dict[int, Entry] = {}  # by number
        self.spans: Integers = np.zeros((1, 3), np.intp)  # per slot: start, size, and index buffer or 0
        self._holders = holders
        self._numbers = NOTHING  # as they were last assigned
        self._regions: dict[Entry, dict[Region, list[int]]] = {}  # with their slots
        self._stale: dict[Region, Entry] = {}
        self._freed: list[int] = []
        self._in_order = False

    def assign(self, entries: list[Entry], positions: Integers, numbers: Integers, in_order: bool) -> None:
        """It is to hold the `entries` at those positions, which have those numbers."""
        if in_order != self._in_order:
            self._in_order = in_order
            self.clear()
        if np.array_equal(numbers, self._numbers):
            return
        held = np.fromiter(self.entries, np.intp, len(self.entries))
        for number in held[~np.isin(held, numbers, kind="table")].tolist():
            self.remove(self.entries[number])
        for position in positions[~np.isin(numbers, held, kind="table")].tolist():
            entry = entries[position]
            self.entries[entry.number] = entry
            self._regions[entry] = {}
            self._holders[entry].append(self)
            self.outdate(entry)
        self._numbers = numbers

    def remove(self, entry: Entry) -> None:
        self.drop(entry, [*self._regions[entry], *_regions_of(entry)])
        del self._regions[entry], self.entries[entry.number]
        self._numbers = NOTHING
        self._holders[entry].remove(self)
        if not self._holders[entry]:
            del self._holders[entry]

    def clear(self) -> None:
        for entry in list(self.entries.values()):
            self.remove(entry)

    def outdate(self, entry: Entry, regions: Iterable[Region] | None = None) -> None:
        self._stale.update(dict.fromkeys(_regions_of(entry) if regions is None else regions, entry))

    def drop(self, entry: Entry, regions: Iterable[Region]) -> None:
        for region in regions:
            self._stale.pop(region, None)
            self._freed += self._regions[entry].pop(region, ())

    def update(self, matrices: Matrices) -> None:
        """`matrices` are by the entries' numbers."""
        if self._stale:
            self._place(matrices)
            self._stale.clear()
        self._free_slots()
        self.objects.bvh.commit()

    def _free_slots(self) -> None:
        if self._freed:
            self.objects.free(np.array(self._freed))
            self._freed = []
            self.objects.bvh.commit()  # before a slot is taken again

    def _place(self, matrices: Matrices) -> None:
        regions = list(self._stale)
        entries = list(self._stale.values())
        numbers = np.array([entry.number for entry in entries])
        worlds = matrices[numbers].astype(float)
        bounded = np.isfinite(worlds).all(axis=(1, 2)) & (worlds[:, :, 3] == IDENTITY[3]).all(axis=1)
        bounded &= [region.box is not None for region in regions]
        worlds[~bounded] = IDENTITY

        spans: list[tuple[int, int, int]] = []
        local_boxes = []
        counts = []
        for region in regions:
            parts = None if self._in_order else region.parts  # they are not in the list's order
            spans += parts.spans if parts else [(region.start, region.size, 0)]
            local_boxes += list(parts.boxes) if parts else [_NO_BOX if region.box is None else region.box]
            counts.append(len(parts.spans) if parts else 1)
        slots = self._slots_for(counts, bounded.tolist())
        self.objects.owner[slots] = numbers.repeat(counts)
        if len(self.spans) < len(self.objects.owner):
            self.spans = grown(self.spans, len(self.objects.owner))
        self.spans[slots] = spans

        margins = np.repeat([entry.placement.trust.margin if entry.placement else 0 for entry in entries], counts)
        # Objects that share a domain share its calls too.
        calls = np.repeat(1 / np.multiply([len(_regions_of(entry)) for entry in entries], counts), counts)
        triangles = self.spans[slots, 1] // 3
        cost = triangles + tuning.OBJECT_COST + tuning.CALL_COST * calls
        load = np.c_[np.ones(len(slots)), triangles, cost, calls]
        self.objects.place(slots, worlds[:, :, :3].repeat(counts, axis=0), local_boxes + margins[:, None], load)

    def _slots_for(self, counts: list[int], bounded: list[bool]) -> Integers:
        """For each stale region in turn. It keeps its slots if they are as many, and of the right kind."""
        unculled = self.objects.bvh.unculled
        wanted: dict[bool, list[tuple[Entry, Region, int]]] = {False: [], True: []}
        for (region, entry), count, is_bounded in zip(self._stale.items(), counts, bounded, strict=True):
            slots = self._regions[entry].get(region, [])
            if len(slots) != count or unculled[slots[0]] == is_bounded:
                self._freed += slots
                wanted[not is_bounded].append((entry, region, count))
        self._free_slots()
        for never_cull, new in wanted.items():
            if new:
                ends = list(accumulate((count for _, _, count in new), initial=0))
                style = Style(Kind.TRANSPARENT_CALL if self._in_order else Kind.CALL, never_cull=never_cull)
                taken = self.objects.take(ends[-1], [(NO_MESH, style)], 0).tolist()
                for (entry, region, _), (start, end) in zip(new, pairwise(ends), strict=True):
                    self._regions[entry][region] = taken[start:end]
        return np.array([slot for region, entry in self._stale.items() for slot in self._regions[entry][region]])


def _regions_of(entry: Entry) -> ValuesView[Region]:
    assert entry.tracker is not None
    return entry.tracker.regions.values()
