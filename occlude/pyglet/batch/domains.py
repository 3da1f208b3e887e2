"""Follows the vertex lists in one of pyglet's vertex domains.

pyglet keeps no list of them, so this listens to the domain's allocator and buffers instead.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from pyglet.graphics.allocation import Allocator

from ...spatial import boxes
from ...spatial.types import Box


@dataclass(slots=True, eq=False)
class Region:
    """One vertex list's range of indices, or of vertices in a domain that has none."""

    start: int
    size: int
    declared: Box | None = None  # the box that the game gave for it
    box: Box | None = None  # None if it has no known bounds
    measured: bool = False
    vertices: tuple[int, int] = (0, 0)  # the range that `box` was measured from


class _ReportingAllocator(Allocator):  # type: ignore[misc]
    """pyglet's allocator, which also tells a tracker what it does."""

    def __init__(self, capacity: int, tracker: "Tracker") -> None:
        super().__init__(capacity)
        self._tracker: Tracker | None = tracker

    def alloc(self, size: int) -> int:
        start: int = super().alloc(size)
        if self._tracker and size:
            self._tracker.allocated(start, size)
        return start

    def dealloc(self, start: int, size: int) -> None:
        super().dealloc(start, size)
        if self._tracker and size:
            self._tracker.freed(start)

    def realloc(self, start: int, size: int, new_size: int) -> int:
        tracker = self._tracker
        self._tracker = None  # pyglet calls the two above for parts of the region
        try:
            new_start: int = super().realloc(start, size, new_size)
        finally:
            self._tracker = tracker
        if tracker:
            declared = tracker.freed(start).declared if size else None
            if new_size:
                tracker.allocated(new_start, new_size).declared = declared
        return new_start


class Tracker:
    """Made while the domain is still empty. It puts itself into `changed` whenever it has news."""

    def __init__(self, domain: Any, changed: set["Tracker"]) -> None:
        self.domain = domain
        self.indexed = hasattr(domain, "index_buffer")
        self.buffers = [buffer for buffer, _ in domain.buffer_attributes]
        self.regions: dict[int, Region] = {}
        self.freed_regions: list[Region] = []
        self._changed = changed
        self._position: str | None = None
        self._unmeasured: set[Region] = set()
        self._edits: set[tuple[int, int]] = set()
        self._listened: set[str] = set()
        name = "index_allocator" if self.indexed else "allocator"
        setattr(domain, name, _ReportingAllocator(getattr(domain, name).capacity, self))
        if self.indexed:
            self.buffers.append(domain.index_buffer)
            _listen(domain.index_buffer, lambda start, _: self.outdate(self.regions.get(start)))

    @property
    def has_declared_bounds(self) -> bool:
        return any(region.declared is not None for region in self.regions.values())

    def region_of(self, vertex_list: Any) -> Region | None:
        start, size = (
            (vertex_list.index_start, vertex_list.index_count)
            if self.indexed
            else (vertex_list.start, vertex_list.count)
        )
        region = self.regions.get(start)
        return region if region and region.size == size else None  # an empty list starts at 0 too

    def allocated(self, start: int, size: int) -> Region:
        self.regions[start] = region = Region(start, size)
        self.outdate(region)
        return region

    def freed(self, start: int) -> Region:
        region = self.regions.pop(start)
        self._unmeasured.discard(region)
        if region.measured:
            self.freed_regions.append(region)
        self._changed.add(self)
        return region

    def outdate(self, region: Region | None) -> None:
        if region:
            self._unmeasured.add(region)
            self._changed.add(self)

    def measure_from(self, names: tuple[str, ...]) -> None:
        """Takes the positions from the first of these attributes that the domain has."""
        position = next((name for name in names if name in self.domain.attrib_name_buffers), None)
        if position == self._position:
            return
        self._position = position
        if position and position not in self._listened:
            self._listened.add(position)
            _listen(self.domain.attrib_name_buffers[position], self._note_edit)
        for region in self.regions.values():
            self.outdate(region)

    def measure(self) -> set[Region]:
        """Brings the boxes up to date, and returns the regions whose box may have changed."""
        if self._edits:
            starts, ends = np.array(sorted(self._edits)).T
            regions = list(self.regions.values())
            lows, highs = np.array([region.vertices for region in regions]).reshape(-1, 2).T
            reach = np.append(0, np.maximum.accumulate(ends))[starts.searchsorted(highs)]
            self._unmeasured.update(regions[index] for index in (reach > lows).nonzero()[0])
            self._edits.clear()
        measured = self._unmeasured
        self._unmeasured = set()
        for region in measured:
            region.measured = True
            region.box = self._box(region) if region.declared is None else region.declared
        return measured

    def _note_edit(self, start: int, count: int) -> None:
        self._edits.add((start, start + count))
        self._changed.add(self)

    def _box(self, region: Region) -> Box | None:
        if self._position is None:
            return None
        buffer = self.domain.attrib_name_buffers[self._position]
        positions = np.frombuffer(buffer.data, buffer.c_type).reshape(-1, buffer.count)[:, :3]
        region.vertices = region.start, region.start + region.size
        if self.indexed:
            indices = np.frombuffer(self.domain.index_buffer.data, self.domain.index_c_type)[slice(*region.vertices)]
            region.vertices = int(indices.min()), int(indices.max()) + 1
        if region.vertices[1] > len(positions):
            return None
        points = np.zeros((3, region.vertices[1] - region.vertices[0]))
        points[: positions.shape[1]] = positions[slice(*region.vertices)].T
        if "n" in self.domain.attribute_meta[self._position]["format"] and positions.dtype.kind != "f":
            points /= np.iinfo(positions.dtype).max
        box = boxes.from_corners(points.min(axis=1), points.max(axis=1))
        return box if np.isfinite(box).all() else None


def _listen(buffer: Any, listener: Callable[[int, int], None]) -> None:
    """Every edit through a vertex list ends in one of these two methods."""

    def reporting(method: Callable[..., None]) -> Callable[..., None]:
        def call(start: int, count: int, *data: Any) -> None:
            method(start, count, *data)
            listener(start, count)

        return call

    buffer.set_region = reporting(buffer.set_region)
    buffer.invalidate_region = reporting(buffer.invalidate_region)
