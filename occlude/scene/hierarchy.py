"""Parents, children and their transforms, and the passing of changes down to the items."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from .arrays import NOTHING, Array, distinct, grown
from .items import Items
from .matrices import IDENTITY

_CHUNK = 4096  # items whose temporary arrays fit the cache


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
        self.instances: dict[int, Array] = {}  # (n, 4, 3) local matrices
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
            crowds = self.instances.keys() & rows
            self._place_instances(((row, np.arange(self.copies(row))) for row in crowds), self.items.place)
            for row in crowds:
                self._moved_instances.pop(row, None)
            self.dirty.clear()
        if self._moved_instances:
            moves = ((row, distinct(np.concatenate(indices))) for row, indices in self._moved_instances.items())
            self._place_instances(moves, self.items.move)
            self._moved_instances.clear()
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
        if not rows:
            return
        slots_of = [self.slots[row] for row in rows]
        all_slots, all_owners = np.concatenate(slots_of), np.repeat(rows, [len(each) for each in slots_of])
        shown = self.shown[all_owners]
        for part in _chunks(shown.nonzero()[0]):
            slots, owners = all_slots[part], all_owners[part]
            self.items.place(slots, self.world[owners, :, :3], self._local_boxes(slots, owners))
        if not shown.all():
            self.items.bvh.hide(all_slots[~shown])

    def _place_instances(
        self, chosen: Iterable[tuple[int, Array]], place: Callable[[Array, Array, Array], None]
    ) -> None:
        """Takes rows, each with some of its instances. Small crowds are placed together."""
        pending, count = [], 0
        for row, instances in chosen:
            if not self.shown[row]:
                self.items.bvh.hide(self.slots[row])
                continue
            by_part, world = self.slots[row].reshape(-1, max(self.copies(row), 1)), self.world[row]
            for which in _chunks(instances, len(by_part)):
                worlds = (self.instances[row].take(which, axis=0).reshape(-1, 3) @ world[:3, :3]).reshape(-1, 4, 3)
                worlds[:, 3] += world[3, :3]
                worlds = worlds if len(by_part) == 1 else np.tile(worlds, (len(by_part), 1, 1))
                slots = by_part.take(which, axis=1).ravel()
                pending.append((slots, worlds, self._local_boxes(slots, row)))
                if (count := count + len(slots)) > _CHUNK // 2:
                    place(*_joined(pending))
                    pending, count = [], 0
        if pending:
            place(*_joined(pending))

    def _local_boxes(self, slots: Array, rows: Array | int) -> Array:
        given, margin, found = self.box[rows], self.margin[rows, None], self.items.mesh_boxes(slots)
        found = found if np.isnan(given).all() else np.where(np.isnan(given), found, given)
        return found + margin if margin.any() else found


def _chunks(indices: Array, weight: int = 1) -> Iterator[Array]:
    size = max(_CHUNK // max(weight, 1), 1)
    return (indices[first : first + size] for first in range(0, len(indices), size))


def _joined(parts: list[tuple[Array, Array, Array]]) -> Iterable[Array]:
    return parts[0] if len(parts) == 1 else map(np.concatenate, zip(*parts, strict=True))
