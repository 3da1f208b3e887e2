"""Parents, children and their transforms, and the passing of changes down to the items."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from .arrays import NOTHING, Array, distinct, grown
from .items import Items
from .matrices import IDENTITY


class Hierarchy:
    """A node is a row here. Row 0 is the root. Edits take effect on the items at `update`."""

    def __init__(self) -> None:
        self.items = Items()
        self.local: Array = IDENTITY[None].copy()
        self.world: Array = IDENTITY[None].copy()
        self.parent: Array = np.zeros(1, np.intp)
        self.visible: Array = np.ones(1, bool)
        self.shown: Array = np.ones(1, bool)  # visible, as are all its ancestors
        self.box: Array = np.zeros((1, 6))  # in place of its mesh's, unless NaN
        self.margin: Array = np.zeros(1)
        self.readers = 0  # frames being drawn, during which edits must wait
        self.depth = [0]
        self.slots = [NOTHING]
        self.children: defaultdict[int, dict[int, None]] = defaultdict(dict)
        self.instances: dict[int, Array] = {}  # a local matrix for each of the row's slots
        self.dirty: set[int] = set()
        self._moved_instances: defaultdict[int, list[Array]] = defaultdict(list)
        self._dropped_slots: list[Array] = []
        self._dropped_count = 0
        self._free: list[int] = []

    def add(self, parent: int, local: Array, visible: bool) -> int:
        if self._free and not self.readers:  # a frame being drawn may still refer to a removed row
            row = self._free.pop()
        else:
            row = len(self.depth)
            self.depth.append(0)
            self.slots.append(NOTHING)
            if row == len(self.parent):
                for name in ("local", "world", "parent", "visible", "shown", "box", "margin"):
                    setattr(self, name, grown(getattr(self, name), 2 * row))
        self.local[row], self.visible[row] = local, visible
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

    def set_slots(self, row: int, slots: Array) -> None:
        if len(self.slots[row]):
            self._dropped_slots.append(self.slots[row])
            self._dropped_count += len(self.slots[row])
            if self._dropped_count > max(self.items.used // 2, 1024) and not self.readers:
                self._free_dropped()  # or a scene that is edited but not drawn would grow without end
                self.items.bvh.commit()
        self.slots[row] = slots
        self.dirty.add(row)

    def set_box(self, row: int, box: Array | None, margin: float) -> None:
        self.box[row], self.margin[row] = np.nan if box is None else box, margin
        self.dirty.add(row)

    def move_instances(self, row: int, indices: Array, transforms: Array) -> None:
        if transforms.dtype.itemsize > self.instances[row].dtype.itemsize:
            self.instances[row] = self.instances[row].astype(transforms.dtype)
        self.instances[row][indices] = transforms
        moves = self._moved_instances[row]
        moves.append(indices)
        if len(moves) > 16 + len(self.instances[row]) // max(len(indices), 1):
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

    def slots_below(self, row: int) -> Array:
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

    def world_of(self, row: int) -> Array:
        """Up to date without the cost of an `update`."""
        world = self.local[row].copy()
        while row := self.parent[row]:
            world = world @ self.local[row]
        return world

    def update(self) -> None:
        if self.readers:
            return
        self._free_dropped()
        if self.dirty:
            rows = list(self.subtree(self.dirty))
            self._propagate(rows)
            self._place([row for row in rows if row not in self.instances])
            for row in self.instances.keys() & rows:
                self._place_instances(row, slice(None))
                self._moved_instances.pop(row, None)
            self.dirty.clear()
        while self._moved_instances:
            row, indices = self._moved_instances.popitem()
            self._place_instances(row, distinct(np.concatenate(indices)))
        self.items.bvh.commit()

    def _free_dropped(self) -> None:
        if self._dropped_slots:
            self.items.free(np.concatenate(self._dropped_slots))
            self._dropped_slots, self._dropped_count = [], 0

    def _link(self, row: int, parent: int) -> None:
        self.parent[row], self.depth[row] = parent, self.depth[parent] + 1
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
        if rows:
            slots_of = [self.slots[row] for row in rows]
            slots, owners = np.concatenate(slots_of), np.repeat(rows, [len(each) for each in slots_of])
            shown = self.shown[owners]
            self.items.place(slots[shown], self.world[owners[shown]], self._local_boxes(slots[shown], owners[shown]))
            self.items.hide(slots[~shown])

    def _place_instances(self, row: int, which: Array | slice) -> None:
        by_part = self.slots[row].reshape(-1, max(self.copies(row), 1))
        slots = by_part[:, which].ravel()
        if self.shown[row]:
            worlds = (self.instances[row][which].reshape(-1, 4) @ self.world[row]).reshape(-1, 4, 4)
            worlds = worlds if len(by_part) == 1 else np.tile(worlds, (len(by_part), 1, 1))
            self.items.place(slots, worlds, self._local_boxes(slots, np.array([row])))
        else:
            self.items.hide(slots)

    def _local_boxes(self, slots: Array, rows: Array) -> Array:
        given = self.box[rows]
        return np.where(np.isnan(given), self.items.mesh_boxes(slots), given) + self.margin[rows, None]
