"""Follows the vertex lists in one of pyglet's vertex domains.

pyglet keeps no list of them, so this listens to the domain's allocator and buffers instead.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from pyglet.graphics.allocation import Allocator

from ... import tuning
from ...spatial import boxes
from ...spatial.types import Box, Integers, Points
from .internals import require
from .parts import Parts


@dataclass(slots=True, eq=False)
class Region:
    """One vertex list's range of indices, or of vertices in a domain that has none."""

    start: int
    size: int
    declared: Box | None = None  # the box that the game gave for it
    box: Box | None = None  # None if it has no known bounds
    has_moved: bool = False  # whether the latest measurement changed the box
    vertices: tuple[int, int] = (0, 0)  # the range that `box` was measured from
    parts: Parts | None = None

    @property
    def is_worth_splitting(self) -> bool:
        is_whole = self.parts is None and self.declared is None and self.box is not None
        return is_whole and self.size >= 3 * tuning.SMALLEST_SPLIT_LIST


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
                tracker.declare(tracker.allocated(new_start, new_size), declared)
        return new_start


class Tracker:
    """Made while the domain is still empty. It puts itself into `changed` whenever it has news."""

    def __init__(self, domain: Any, changed: set["Tracker"]) -> None:
        require(domain, "allocator", "buffer_attributes", "attrib_name_buffers", "attribute_meta", "vao")
        self.domain = domain
        self.vertex_array: int = domain.vao.id
        self.indexed = hasattr(domain, "index_buffer")
        self.buffers = [buffer for buffer, _ in domain.buffer_attributes]
        self.regions: dict[int, Region] = {}
        self.has_declared_bounds = False
        self._misaligned = 0
        self._corners = 0
        self._changed = changed
        self._has_changed_kind = False
        self._position: str | None = None
        self._freed: list[Region] = []
        self._unmeasured: set[Region] = set()
        self._edits: set[tuple[int, int]] = set()
        self._listened: set[str] = set()
        name = "index_allocator" if self.indexed else "allocator"
        setattr(domain, name, _ReportingAllocator(getattr(domain, name).capacity, self))
        if self.indexed:
            self.buffers.append(domain.index_buffer)
            _listen(domain.index_buffer, self._note_new_indices)

    @property
    def triangles(self) -> int:
        return self._corners // 3

    @property
    def is_misaligned(self) -> bool:
        """pyglet makes triangles across the ends of lists that are no multiple of three."""
        return self._misaligned > 0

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
        self._corners += size
        self._count_misaligned(region, 1)
        self._outdate(region)
        return region

    def freed(self, start: int) -> Region:
        region = self.regions.pop(start)
        self._corners -= region.size
        self._unmeasured.discard(region)
        self._freed.append(region)
        self._count_misaligned(region, -1)
        self._changed.add(self)
        return region

    def declare(self, region: Region, box: Box | None) -> None:
        region.declared = box
        if box is not None and not self.has_declared_bounds:
            self.has_declared_bounds = self._has_changed_kind = True
        self._outdate(region)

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
            self._outdate(region)

    def take_change_of_kind(self) -> bool:
        """Whether `has_declared_bounds` or `is_misaligned` may have changed."""
        has_changed = self._has_changed_kind
        self._has_changed_kind = False
        return has_changed

    def take_news(self) -> tuple[list[Region], set[Region]]:
        """Brings the boxes up to date. Returns the regions that have gone, and those whose box may have changed."""
        if self._edits:
            starts, ends = np.array(sorted(self._edits)).T
            regions = list(self.regions.values())
            lows, highs = np.array([region.vertices for region in regions]).reshape(-1, 2).T
            reach = np.append(0, np.maximum.accumulate(ends))[starts.searchsorted(highs)]
            self._unmeasured.update(regions[index] for index in (reach > lows).nonzero()[0])
            self._edits.clear()
        news = self._freed, self._unmeasured
        self._freed = []
        self._unmeasured = set()
        for region in news[1]:
            self._measure(region)
        return news

    def split(self, region: Region) -> None:
        region.parts = Parts(self._points(0, region.vertices[1]), self._indices(region))

    def _count_misaligned(self, region: Region, change: int) -> None:
        if region.size % 3:
            self._misaligned += change
            self._has_changed_kind = True

    def _outdate(self, region: Region) -> None:
        self._unmeasured.add(region)
        self._changed.add(self)

    def _note_edit(self, start: int, count: int) -> None:
        self._edits.add((start, start + count))
        self._changed.add(self)

    def _note_new_indices(self, start: int, _: int) -> None:
        if region := self.regions.get(start):
            region.parts = None
            self._outdate(region)

    def _measure(self, region: Region) -> None:
        old = region.box
        region.box = self._box(region) if region.declared is None else region.declared
        region.has_moved = old is None or region.box is None or bool((old != region.box).any())
        may_keep_parts = region.box is not None and region.declared is None
        if region.parts and not (may_keep_parts and region.parts.refit(self._points(0, region.vertices[1]))):
            region.parts = None

    def _box(self, region: Region) -> Box | None:
        if self._position is None:
            return None
        region.vertices = region.start, region.start + region.size
        if self.indexed:
            indices = self._indices(region)
            region.vertices = int(indices.min()), int(indices.max()) + 1
        points = self._points(*region.vertices)
        if len(points) < region.vertices[1] - region.vertices[0]:  # an index lies past the buffer
            return None
        box = boxes.from_corners(points.min(axis=0), points.max(axis=0))
        return box if np.isfinite(box).all() else None

    def _indices(self, region: Region) -> Integers:
        if not self.indexed:
            return np.arange(region.start, region.start + region.size)
        indices = np.frombuffer(self.domain.index_buffer.data, self.domain.index_c_type)
        return indices[region.start : region.start + region.size]

    def _points(self, start: int, end: int) -> Points:
        buffer = self.domain.attrib_name_buffers[self._position]
        positions = np.frombuffer(buffer.data, buffer.c_type).reshape(-1, buffer.count)[start:end, :3]
        points = np.zeros((3, len(positions)))  # numpy is several times faster along the long axis
        points[: positions.shape[1]] = positions.T
        if "n" in self.domain.attribute_meta[self._position]["format"] and positions.dtype.kind != "f":
            points /= np.iinfo(positions.dtype).max
        return points.T


def _listen(buffer: Any, listener: Callable[[int, int], None]) -> None:
    """Every edit through a vertex list ends in one of these two methods."""

    def reporting(method: Callable[..., None]) -> Callable[..., None]:
        def call(start: int, count: int, *data: Any) -> None:
            method(start, count, *data)
            listener(start, count)

        return call

    require(buffer, "set_region", "invalidate_region", "commit", "data", "c_type", "count")
    buffer.set_region = reporting(buffer.set_region)
    buffer.invalidate_region = reporting(buffer.invalidate_region)
