"""Parents, children and their transforms, and the passing of changes down to the objects."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import numpy as np

from .. import tuning
from ..spatial.arrays import NOTHING, distinct, grown, joined_columns
from ..spatial.matrices import IDENTITY
from ..spatial.types import Box, Boxes, Floats, Integers, Mask, Matrices, Matrix, Slots
from .objects import ObjectTable


class TransformTree:
    """A node is a row here. Row 0 is the root. Edits take effect on the objects at `update`."""

    def __init__(self) -> None:
        self.objects = ObjectTable()
        self.local: Matrices = IDENTITY[None].copy()
        self.world: Matrices = IDENTITY[None].copy()
        self.parent: Integers = np.zeros(1, np.intp)
        self.visible: Mask = np.ones(1, bool)
        self.shown: Mask = np.ones(1, bool)  # visible, as are all its ancestors
        self.box: Boxes = np.zeros((1, 6))  # in place of its mesh's, unless NaN
        self.margin: Floats = np.zeros(1)
        self._readers = 0  # frames being drawn, during which edits must wait
        self.depth = [0]
        self.slots = [NOTHING]
        self.children: defaultdict[int, dict[int, None]] = defaultdict(dict)
        self.instances: dict[int, Matrices] = {}  # (n, 4, 3) local matrices
        self.dirty: set[int] = set()
        self._moved_instances: defaultdict[int, list[Integers]] = defaultdict(list)
        self._dropped_slots: list[Slots] = []
        self._dropped_count = 0
        self._free: list[int] = []

    def add(self, parent: int, local: Matrix, visible: bool) -> int:
        if self._free and not self._readers:  # a frame being drawn may still refer to a removed row
            row = self._free.pop()
        else:
            row = len(self.depth)
            self.depth.append(0)
            self.slots.append(NOTHING)
            if row == len(self.parent):
                for name in ("local", "world", "parent", "visible", "shown", "box", "margin"):
                    setattr(self, name, grown(getattr(self, name), 2 * row))
        self.local[row] = local
        self.visible[row] = visible
        self._link(row, parent)
        return row

    def reparent(self, row: int, parent: int) -> None:
        ancestor = parent
        while ancestor:
            if ancestor == row:
                raise ValueError("that parent is the node itself or lies below it, which would make a cycle")
            ancestor = self.parent[ancestor]
        del self.children[self.parent[row]][row]
        self._link(row, parent)
        for below in self.subtree([row]):
            self.depth[below] = self.depth[self.parent[below]] + 1

    def remove(self, row: int) -> list[int]:
        """Removes the row and all below it, and returns them."""
        del self.children[self.parent[row]][row]
        rows = list(self.subtree([row]))
        for below in rows:
            self.set_slots(below, NOTHING)
            self.dirty.discard(below)
            for table in (self.children, self.instances, self._moved_instances):
                table.pop(below, None)
        self._free += rows
        return rows

    def set_slots(self, row: int, slots: Slots) -> None:
        if len(self.slots[row]):
            self._dropped_slots.append(self.slots[row])
            self._dropped_count += len(self.slots[row])
            if self._dropped_count > max(self.objects.used // 2, tuning.FEW_DROPPED_SLOTS) and not self._readers:
                self._free_dropped()  # or a scene that is edited but not drawn would grow without end
                self.objects.bvh.commit()
        self.slots[row] = slots
        self.dirty.add(row)

    def set_local(self, row: int, local: Matrix) -> None:
        self.local[row] = local
        self.dirty.add(row)

    def set_visible(self, row: int, visible: bool) -> None:
        if visible != self.visible[row]:
            self.visible[row] = visible
            self.dirty.add(row)

    def set_instances(self, row: int, transforms: Matrices) -> None:
        """The row then needs new slots."""
        self.instances[row] = transforms

    def set_box(self, row: int, box: Box | None, margin: float) -> None:
        self.box[row] = np.nan if box is None else box
        self.margin[row] = margin
        self.dirty.add(row)

    def move_instances(self, row: int, indices: Integers, transforms: Matrices) -> None:
        if transforms.dtype.itemsize > self.instances[row].dtype.itemsize:
            self.instances[row] = self.instances[row].astype(transforms.dtype)
        self.instances[row][indices] = transforms
        moves = self._moved_instances[row]
        moves.append(indices)
        if len(moves) > tuning.FEW_PENDING_MOVES + len(self.instances[row]) // max(len(indices), 1):
            moves[:] = [distinct(np.concatenate(moves))]

    def subtree(self, rows: Iterable[int]) -> Iterator[int]:
        """The rows and all below them, each once."""
        pending = list(rows)
        found = set(pending)
        while pending:
            row = pending.pop()
            yield row
            if row in self.children:
                below = [child for child in self.children[row] if child not in found]
                found.update(below)
                pending += reversed(below)

    def slots_below(self, row: int) -> Slots:
        if row not in self.children:
            return self.slots[row]
        return np.concatenate([self.slots[below] for below in self.subtree([row])])

    def copies(self, row: int) -> int:
        """A row's slots are this many for each part of its mesh in turn."""
        return len(self.instances[row]) if row in self.instances else 1

    def copy_of(self, row: int, slot: int) -> int:
        """Which of the row's instances a slot belongs to."""
        return int((self.slots[row] == slot).argmax()) % self.copies(row)

    def is_shown(self, row: int) -> bool:
        """Like `shown`, but up to date without an `update`."""
        while row and self.visible[row]:
            row = self.parent[row]
        return not row

    def world_of(self, row: int) -> Matrix:
        """Up to date without the cost of an `update`."""
        world = self.local[row].copy()
        while row := self.parent[row]:
            world = world @ self.local[row]
        return world

    @contextmanager
    def edits_paused(self) -> Iterator[None]:
        """Updates the objects, and then keeps them as they are while a frame is drawn."""
        self.update()
        self._readers += 1
        try:
            yield
        finally:
            self._readers -= 1

    def update(self) -> None:
        if self._readers:
            return
        self._free_dropped()
        if self.dirty:
            rows = list(self.subtree(self.dirty))
            self._propagate(rows)
            self._place([row for row in rows if row not in self.instances])
            crowds = self.instances.keys() & rows
            self._place_instances(((row, np.arange(self.copies(row))) for row in crowds), self.objects.place)
            for row in crowds:
                self._moved_instances.pop(row, None)
            self.dirty.clear()
        if self._moved_instances:
            moves = ((row, distinct(np.concatenate(indices))) for row, indices in self._moved_instances.items())
            self._place_instances(moves, self.objects.move)
            self._moved_instances.clear()
        self.objects.bvh.commit()

    def _free_dropped(self) -> None:
        if self._dropped_slots:
            self.objects.free(np.concatenate(self._dropped_slots))
            self._dropped_slots = []
            self._dropped_count = 0

    def _link(self, row: int, parent: int) -> None:
        self.parent[row] = parent
        self.depth[row] = self.depth[parent] + 1
        self.children[parent][row] = None
        self.dirty.add(row)

    def _propagate(self, rows: list[int]) -> None:
        by_depth = defaultdict(list)
        for row in rows:
            by_depth[self.depth[row]].append(row)
        for depth in sorted(by_depth):
            level = np.array(by_depth[depth])
            parents = self.parent[level]
            self.world[level] = self.local[level] @ self.world[parents]
            self.shown[level] = self.visible[level] & self.shown[parents]

    def _place(self, rows: list[int]) -> None:
        if not rows:
            return
        slots_of = [self.slots[row] for row in rows]
        all_slots = np.concatenate(slots_of)
        all_owners = np.repeat(rows, [len(each) for each in slots_of])
        shown = self.shown[all_owners]
        for part in _chunks(shown.nonzero()[0]):
            slots = all_slots[part]
            owners = all_owners[part]
            self.objects.place(slots, self.world[owners, :, :3], self._local_boxes(slots, owners))
        if not shown.all():
            self.objects.bvh.hide(all_slots[~shown])

    def _place_instances(
        self, chosen: Iterable[tuple[int, Integers]], place: Callable[[Slots, Matrices, Boxes], None]
    ) -> None:
        """Takes rows, each with some of its instances. Small crowds are placed together."""
        pending = []
        count = 0
        for row, instances in chosen:
            if not self.shown[row]:
                self.objects.bvh.hide(self.slots[row])
                continue
            by_part = self.slots[row].reshape(-1, max(self.copies(row), 1))
            world = self.world[row]
            for which in _chunks(instances, len(by_part)):
                worlds = (self.instances[row].take(which, axis=0).reshape(-1, 3) @ world[:3, :3]).reshape(-1, 4, 3)
                worlds[:, 3] += world[3, :3]
                worlds = worlds if len(by_part) == 1 else np.tile(worlds, (len(by_part), 1, 1))
                slots = by_part.take(which, axis=1).ravel()
                pending.append((slots, worlds, self._local_boxes(slots, row)))
                if (count := count + len(slots)) > tuning.OBJECTS_PER_CHUNK // 2:
                    place(*joined_columns(*pending))
                    pending = []
                    count = 0
        if pending:
            place(*joined_columns(*pending))

    def _local_boxes(self, slots: Slots, rows: Integers | int) -> Boxes:
        given = self.box[rows]
        margin = self.margin[rows, None]
        found = self.objects.mesh_boxes(slots)
        found = found if np.isnan(given).all() else np.where(np.isnan(given), found, given)
        return found + margin if margin.any() else found


def _chunks(indices: Integers, weight: int = 1) -> Iterator[Integers]:
    size = max(tuning.OBJECTS_PER_CHUNK // max(weight, 1), 1)
    return (indices[first : first + size] for first in range(0, len(indices), size))
