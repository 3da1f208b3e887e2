"""The vertex lists of a stretch of a batch, kept as objects that can be culled."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import repeat
from operator import is_
from typing import Any

import numpy as np

from ... import tuning
from ...scene.objects import NO_MESH, ObjectTable
from ...scene.style import Kind, Style
from ...spatial.arrays import grown
from ...spatial.matrices import IDENTITY
from ...spatial.types import Integers, Matrices
from .domains import Region, Tracker
from .groups import Chain, Placement

_NO_MATRIX = tuple(IDENTITY.ravel().tolist())
_NO_BOX = np.zeros(6)


@dataclass(slots=True, eq=False)
class Member:
    """A domain of triangles, with the groups that are set for it."""

    tracker: Tracker
    chain: Chain  # from the segment's base down
    group: Any  # the domain's own
    placement: Placement
    is_model: bool  # whether the chain is just one of pyglet's material groups
    is_textured: bool


class Members:
    """An object's owner is the number of its member, which is that member's place in the batch's order."""

    def __init__(self) -> None:
        self.objects = ObjectTable()
        self.all: list[Member] = []
        self.matrices: Matrices = np.zeros((0, 4, 4), np.float32)  # per member
        self.spans: Integers = np.zeros((1, 2), np.intp)  # per slot, its region's start and size
        self._numbers: dict[Tracker, int] = {}
        self._slots: dict[Region, int] = {}
        self._stale: dict[Region, Tracker] = {}
        self._in_order = False
        self._movable: list[int] = []
        self._matrix_groups: list[Any] = []
        self._seen_matrices: list[Any] = []

    def assign(self, members: list[Member]) -> None:
        old = {
            member.tracker: (member.placement, matrix) for member, matrix in zip(self.all, self.matrices, strict=True)
        }
        self.all = members
        self._numbers = {member.tracker: number for number, member in enumerate(members)}
        present = {
            region: number for number, member in enumerate(members) for region in member.tracker.regions.values()
        }
        self._drop(self._slots.keys() - present.keys())
        self._stale = {region: tracker for region, tracker in self._stale.items() if region in present}
        self.objects.owner[list(self._slots.values())] = [present[region] for region in self._slots]
        self.matrices = np.tile(IDENTITY.astype(np.float32), (len(members), 1, 1))
        for number, member in enumerate(members):
            placement, matrix = old.get(member.tracker, (None, None))
            if placement == member.placement:
                self.matrices[number] = matrix
            else:
                self._outdate(member.tracker, member.tracker.regions.values())
        self._movable = [number for number, member in enumerate(members) if member.placement.matrix_group is not None]
        self._matrix_groups = [members[number].placement.matrix_group for number in self._movable]
        self._seen_matrices = [None] * len(self._movable)

    def note(self, tracker: Tracker, freed: list[Region], measured: set[Region]) -> None:
        if tracker in self._numbers:
            self._drop(freed)
            self._outdate(tracker, measured)

    def update(self, in_order: bool) -> None:
        if in_order != self._in_order:
            self._in_order = in_order
            self._drop(list(self._slots))
            for member in self.all:
                self._outdate(member.tracker, member.tracker.regions.values())
        self._follow_matrices()
        if self._stale:
            self._place(list(self._stale), [self._numbers[tracker] for tracker in self._stale.values()])
            self._stale.clear()
        self.objects.bvh.commit()

    def _outdate(self, tracker: Tracker, regions: Iterable[Region]) -> None:
        self._stale.update(dict.fromkeys(regions, tracker))

    def _drop(self, regions: Iterable[Region]) -> None:
        slots = []
        for region in regions:
            self._stale.pop(region, None)
            if region in self._slots:
                slots.append(self._slots.pop(region))
        if slots:
            self.objects.free(np.array(slots))
            self.objects.bvh.commit()  # before a slot is taken again

    def _follow_matrices(self) -> None:
        """A Mat4 is a tuple, so the same object is the same matrix. Any other is compared each frame."""
        current = list(map(getattr, self._matrix_groups, repeat("matrix"), repeat(_NO_MATRIX)))
        if all(map(is_, current, self._seen_matrices)):
            return
        others = [index for index, same in enumerate(map(is_, current, self._seen_matrices)) if not same]
        numbers = np.array(self._movable)[others]
        matrices = np.array(
            [np.ravel(current[i]) if not isinstance(current[i], tuple) else current[i] for i in others], np.float32
        )
        matrices = matrices.reshape(-1, 4, 4)
        for number in numbers[(matrices != self.matrices[numbers]).any(axis=(1, 2))].tolist():
            self._outdate(self.all[number].tracker, self.all[number].tracker.regions.values())
        self.matrices[numbers] = matrices
        for index in others:
            self._seen_matrices[index] = current[index] if isinstance(current[index], tuple) else None

    def _place(self, regions: list[Region], numbers: list[int]) -> None:
        objects = self.objects
        worlds = self.matrices[numbers].astype(float)
        bounded = np.isfinite(worlds).all(axis=(1, 2)) & (worlds[:, :, 3] == IDENTITY[3]).all(axis=1)
        bounded &= [region.box is not None for region in regions]
        worlds[~bounded] = IDENTITY
        slots = np.array([self._slots.get(region, 0) for region in regions])
        misfiled = ((slots > 0) & (objects.bvh.unculled[slots] == bounded)).nonzero()[0]
        self._drop([regions[index] for index in misfiled])
        slots[misfiled] = 0
        for never_cull in (False, True):
            new = ((slots == 0) & (bounded != never_cull)).nonzero()[0]
            style = Style(Kind.TRANSPARENT_CALL if self._in_order else Kind.CALL, never_cull=never_cull)
            slots[new] = objects.take(len(new), [(NO_MESH, style)], 0)
        self._slots.update(zip(regions, slots.tolist(), strict=True))
        objects.owner[slots] = numbers
        if len(self.spans) < len(objects.owner):
            self.spans = grown(self.spans, len(objects.owner))
        self.spans[slots] = [(region.start, region.size) for region in regions]

        members = [self.all[number] for number in numbers]
        local_boxes = np.array([_NO_BOX if region.box is None else region.box for region in regions])
        local_boxes += np.c_[[member.placement.trust.margin for member in members]]
        # Lists that share a domain share its calls too.
        calls = 1 / np.array([len(member.tracker.regions) for member in members])
        triangles = self.spans[slots, 1] // 3
        cost = triangles + tuning.OBJECT_COST + tuning.CALL_COST * calls
        objects.place(slots, worlds[:, :, :3], local_boxes, np.c_[np.ones(len(slots)), triangles, cost, calls])
