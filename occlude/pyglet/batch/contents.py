"""All that is known about what a batch holds, kept up to date as the game edits it."""

from collections import defaultdict
from typing import Any

import pyglet

from ... import tuning
from .domains import Region, Tracker
from .entries import Entry
from .matrices import ModelMatrices
from .members import Holders
from .observer import Observer
from .tree import GroupTree


class Contents:
    """Passes each edit on to those who depend on it: the tree, the observer, the matrices and the runs."""

    def __init__(self, batch: Any, check: bool) -> None:
        self.tree = GroupTree(batch, self)
        self.observer = Observer(check)
        self.matrices = ModelMatrices()
        self.holders: Holders = defaultdict(list)
        self.trackers: dict[Any, Tracker | None] = {}  # by domain
        self._changed: set[Tracker] = set()
        self._placements: dict[Entry, object] = {}  # as the runs know them
        self._unsplit: dict[Region, tuple[Entry, int]] = {}  # large lists, with the frame in which to split them
        self._frame = 0

    def note_domain(self, group: Any, domain: Any, mode: int, is_instanced: bool) -> None:
        if domain not in self.trackers:
            # Strips join up when pyglet merges them, and lines and points have a width.
            is_plain = mode == pyglet.gl.GL_TRIANGLES and not is_instanced
            self.trackers[domain] = Tracker(domain, self._changed) if is_plain else None
            self.tree.note_domain(group, domain, mode, self.trackers[domain])

    def entry_changed(self, entry: Entry) -> None:
        self.observer.entry_changed(entry)
        self.matrices.entry_changed(entry)
        if self._placements.get(entry) != entry.placement:
            self._placements[entry] = entry.placement
            self._leave_runs(entry)
            if entry.tracker:
                entry.tracker.measure_from(entry.placement.trust.positions if entry.placement else ())

    def entry_removed(self, entry: Entry) -> None:
        self.observer.entry_removed(entry)
        self.matrices.entry_removed(entry)
        self._leave_runs(entry)
        self._placements.pop(entry, None)
        self.trackers.pop(entry.domain, None)

    def prune(self) -> None:
        """Drops empty domains and groups now."""
        self.tree.is_dirty = True
        self._follow_structure()

    def begin_frame(self) -> None:
        self._frame += 1
        self._follow_structure()
        self.observer.begin_frame()
        self.matrices.poll()
        self.matrices.note_assigned(self.tree.take_new_matrices())
        self.observer.note_assigned(self.tree.take_assigned())
        self._follow_lists()
        self.follow_matrices()
        self._split_large_lists()

    def follow_matrices(self) -> None:
        """It leaves the draw list as it is, so it may be called in the middle of a frame."""
        self.matrices.note_assigned(self.tree.take_new_matrices())
        for entry in self.matrices.take_moved():
            for members in self.holders.get(entry, ()):
                members.outdate(entry)

    def _follow_structure(self) -> None:
        self.tree.add_new_domains()
        self._follow_lists()
        self.tree.catch_up()

    def _leave_runs(self, entry: Entry) -> None:
        for members in list(self.holders.get(entry, ())):
            members.remove(entry)

    def _follow_lists(self) -> None:
        while self._changed:
            tracker = self._changed.pop()
            entry = self.tree.entry_of.get(tracker.domain)
            if entry is None:
                continue
            if tracker.take_change_of_kind():
                self.tree.refresh(entry.node)
            freed, measured = tracker.take_news()
            if not tracker.regions:
                self.tree.note_freed_list(tracker.domain)
            for members in self.holders.get(entry, ()):
                members.drop(entry, freed)
                members.outdate(entry, measured)
            for region in freed:
                self._unsplit.pop(region, None)
            for region in measured:
                if region.is_worth_splitting and (region.has_moved or region not in self._unsplit):
                    self._unsplit[region] = entry, self._frame + tuning.STILL_FRAMES_BEFORE_SPLIT

    def _split_large_lists(self) -> None:
        """One that is rewritten in every frame is never split."""
        for region, (entry, frame) in list(self._unsplit.items()):
            if frame <= self._frame:
                del self._unsplit[region]
                if entry.tracker and region.is_worth_splitting:
                    entry.tracker.split(region)
                    for members in self.holders.get(entry, ()):
                        members.outdate(entry, [region])
