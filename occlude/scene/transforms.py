"""Parents, children and their transforms, and the passing of changes down to the objects."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from .. import tuning
from ..spatial.arrays import NOTHING, distinct, grown, joined_columns, run_starts
from ..spatial.matrices import IDENTITY
from ..spatial.types import Box, Boxes, Floats, Integers, Mask, Matrices, Matrix, Slots
from .crowd import Crowd
from .mesh import Mesh
from .objects import ObjectTable
from .style import Style


class TransformTree:
    """A node is a row here. Row 0 is the root. Edits take effect on the objects at `update`."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.objects = ObjectTable()
        self.local: Matrices = IDENTITY[None].copy()
        self.world: Matrices = IDENTITY[None].copy()
        self.parent: Integers = np.zeros(1, np.intp)
        self.visible: Mask = np.ones(1, bool)
        self.shown: Mask = np.ones(1, bool)  # visible, as are all its ancestors
        self.box: Boxes = np.zeros((1, 6))  # in place of its mesh's, unless NaN
        self.margin: Floats = np.zeros(1)
        self._frames_in_progress = 0  # edits must wait for them
        self.depth = [0]
        self._slots = [NOTHING]  # of the rows without a crowd
        self.children: defaultdict[int, dict[int, None]] = defaultdict(dict)
        self.crowds: dict[int, Crowd] = {}
        self.dirty: set[int] = set()
        self.idle: set[int] = set()  # rows with no content at or below them. `world` and `shown` are stale for these
        self._has_content = [False]
        self._added_instances: defaultdict[int, list[Integers]] = defaultdict(list)  # by row: places in its crowd
        self._moved_instances: defaultdict[int, list[Integers]] = defaultdict(list)  # likewise
        self._dropped_slots: list[Slots] = []
        self._dropped_count = 0
        self._free: list[int] = []
        self._free_after_frame: list[int] = []  # the frame in progress may still refer to these rows

    def add(self, parent: int, local: Matrix, visible: bool) -> int:
        if self._free:
            row = self._free.pop()
        else:
            row = len(self.depth)
            self.depth.append(0)
            self._has_content.append(False)
            self._slots.append(NOTHING)
            if row == len(self.parent):
                for name in ("local", "world", "parent", "visible", "shown", "box", "margin"):
                    setattr(self, name, grown(getattr(self, name), 2 * row))
        self.local[row] = local
        self.visible[row] = visible
        self._has_content[row] = False
        self.idle.add(row)
        self._link(row, parent)
        return row

    def reparent(self, row: int, parent: int) -> None:
        ancestor = parent
        while ancestor:
            if ancestor == row:
                raise ValueError("that parent is the node itself or lies below it, which would make a cycle")
            ancestor = self.parent[ancestor]
        self._unlink(row)
        self._link(row, parent)
        for below in self.subtree([row]):
            self.depth[below] = self.depth[self.parent[below]] + 1

    def remove(self, row: int) -> list[int]:
        """Removes the row and all below it, and returns them."""
        self._unlink(row)
        rows = list(self.subtree([row]))
        for below in rows:
            self._drop(self.slots_of(below))
            self._slots[below] = NOTHING
            self.dirty.discard(below)
            self.idle.discard(below)
            for table in (self.children, self.crowds, self._added_instances, self._moved_instances):
                table.pop(below, None)
        (self._free_after_frame if self._frames_in_progress else self._free).extend(rows)
        return rows

    @property
    def has_edits(self) -> bool:
        """Whether any have not reached the objects yet."""
        return bool(self.dirty or self._added_instances or self._moved_instances)

    def slots_of(self, row: int) -> Slots:
        return self.crowds[row].all_slots() if row in self.crowds else self._slots[row]

    def set_parts(self, row: int, parts: Sequence[tuple[Mesh, Style]]) -> None:
        """Gives the row new objects: one for each part, and for each instance."""
        old = self.slots_of(row)
        slots = self.objects.take(self.copies(row), parts, row) if parts else NOTHING
        if row in self.crowds:
            self.crowds[row].set_parts(parts, slots)
        else:
            self._slots[row] = slots
        self._drop(old)
        self.dirty.add(row)

    def set_local(self, row: int, local: Matrix) -> None:
        self.local[row] = local
        self.dirty.add(row)

    def set_locals(self, rows: Integers, locals_: Matrices) -> None:
        self.local[rows] = locals_
        self.dirty |= set(rows.tolist()) - self.idle

    def set_has_content(self, row: int, has_content: bool) -> None:
        self._has_content[row] = has_content
        (self._wake if has_content else self._let_idle)(row)

    def set_visible(self, row: int, visible: bool) -> None:
        if visible != self.visible[row]:
            self.visible[row] = visible
            self.dirty.add(row)

    def set_crowd(self, row: int, crowd: Crowd) -> None:
        """The row then needs new parts."""
        self._drop(self.slots_of(row))
        self._added_instances.pop(row, None)
        self._moved_instances.pop(row, None)
        self.crowds[row] = crowd

    def set_box(self, row: int, box: Box | None, margin: float) -> None:
        self.box[row] = np.nan if box is None else box
        self.margin[row] = margin
        self.dirty.add(row)

    def add_instances(self, row: int, transforms: Matrices) -> Integers:
        """Returns their places in the crowd."""
        crowd = self.crowds[row]
        places = crowd.add(transforms)
        crowd.set_slots(places, self.objects.take(len(places), crowd.parts, row))
        _note(self._added_instances[row], places, crowd)
        return places

    def remove_instances(self, row: int, indices: Integers) -> None:
        self._drop(self.crowds[row].remove(indices))

    def move_instances(self, row: int, places: Integers, transforms: Matrices) -> None:
        self.crowds[row].set_transforms(places, transforms)
        _note(self._moved_instances[row], places, self.crowds[row])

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
        return np.concatenate([self.slots_of(below) for below in self.subtree([row])])

    def copies(self, row: int) -> int:
        """A row's slots are this many for each part of its mesh in turn."""
        return self.crowds[row].count if row in self.crowds else 1

    def copy_of(self, row: int, slot: int) -> int:
        """Which of the row's instances a slot belongs to."""
        return int((self.slots_of(row) == slot).argmax()) % self.copies(row)

    def is_shown(self, row: int) -> bool:
        """Like `shown`, but up to date without an `update`."""
        while row and self.visible.item(row):
            row = self.parent.item(row)
        return not row

    def world_of(self, row: int) -> Matrix:
        """Up to date without the cost of an `update`. It may be a view of `local`."""
        world = self.local[row]
        while row := self.parent.item(row):
            world = world.dot(self.local[row])
        return world

    @contextmanager
    def edits_paused(self) -> Iterator[None]:
        """Updates the objects, and then keeps them as they are while a frame is drawn."""
        self.update()
        self._frames_in_progress += 1
        try:
            yield
        finally:
            self._frames_in_progress -= 1

    def update(self) -> None:
        if self._frames_in_progress:
            return
        self._free += self._free_after_frame
        self._free_after_frame.clear()
        self._free_dropped()
        self._before_placing()
        if self.dirty:
            rows = self._rows_to_update()
            self._propagate(rows)
            self._place([row for row in rows if len(self._slots[row])])
            for row in self.crowds.keys() & rows:
                self._added_instances[row] = [self.crowds[row].places]
                self._moved_instances.pop(row, None)
            self.dirty.clear()
        self._place_instances(self._added_instances, self.objects.place)
        self._place_instances(self._moved_instances, self.objects.move)
        self.objects.bvh.commit()

    def placed_instances(self, crowd: Crowd, places: Integers, world: Matrix) -> tuple[Slots, Matrices]:
        """The objects of those instances, and their (n, 4, 3) world matrices."""
        worlds = (crowd.transforms.take(places, axis=0).reshape(-1, 3) @ world[:3, :3]).reshape(-1, 4, 3)
        worlds[:, 3] += world[3, :3]
        parts = len(crowd.parts)
        return crowd.slots_at(places), worlds if parts == 1 else np.tile(worlds, (parts, 1, 1))

    def local_boxes(self, slots: Slots, rows: Integers | int) -> Boxes:
        given = self.box[rows]
        margin = self.margin[rows, None]
        found = self.objects.mesh_boxes(slots)
        found = found if np.isnan(given).all() else np.where(np.isnan(given), found, given)
        return found + margin if margin.any() else found

    def _drop(self, slots: Slots) -> None:
        if len(slots):
            self._dropped_slots.append(slots)
            self._dropped_count += len(slots)
            if (
                self._dropped_count > max(self.objects.used // 2, tuning.FEW_DROPPED_SLOTS)
                and not self._frames_in_progress
            ):
                self._free_dropped()  # or a scene that is edited but not drawn would grow without end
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
        if row not in self.idle:
            self._wake(parent)

    def _unlink(self, row: int) -> None:
        parent = self.parent.item(row)
        del self.children[parent][row]
        if row not in self.idle:
            self._let_idle(parent)

    def _wake(self, row: int) -> None:
        while row in self.idle:
            self.idle.remove(row)
            self.dirty.add(row)
            self._idleness_changed(row)
            row = self.parent.item(row)

    def _let_idle(self, row: int) -> None:
        while row and row not in self.idle:
            if self._has_content[row] or any(child not in self.idle for child in self.children.get(row, ())):
                return
            self.idle.add(row)
            self._idleness_changed(row)
            row = self.parent.item(row)

    def _idleness_changed(self, row: int) -> None:
        """For a subclass."""

    def _before_placing(self) -> None:
        """For a subclass, which may still edit rows."""

    def _rows_to_update(self) -> list[int]:
        """The dirty ones and all below them, but for those that are idle."""
        found = level = self.dirty - self.idle
        while level:
            below = {child for row in level if row in self.children for child in self.children[row]}
            level = below - self.idle - found
            found |= level
        return sorted(found)

    def _propagate(self, rows: list[int]) -> None:
        depths = np.array([self.depth[row] for row in rows], np.intp)
        order = depths.argsort()
        for level in np.split(np.array(rows, np.intp)[order], run_starts(depths[order])[1:]):
            parents = self.parent[level]
            self.world[level] = self.local[level] @ self.world[parents]
            self.shown[level] = self.visible[level] & self.shown[parents]

    def _place(self, rows: list[int]) -> None:
        if not rows:
            return
        slots_of = [self._slots[row] for row in rows]
        all_slots = np.concatenate(slots_of)
        all_owners = np.repeat(rows, [len(each) for each in slots_of])
        shown = self.shown[all_owners]
        for part in _chunks(shown.nonzero()[0]):
            slots = all_slots[part]
            owners = all_owners[part]
            self.objects.place(slots, self.world[owners, :, :3], self.local_boxes(slots, owners))
        if not shown.all():
            self.objects.bvh.hide(all_slots[~shown])

    def _place_instances(
        self, noted: dict[int, list[Integers]], place: Callable[[Slots, Matrices, Boxes], None]
    ) -> None:
        """`noted` lists instances by row, and is emptied. Small crowds are placed together."""
        pending = []
        count = 0
        for row, lists in noted.items():
            crowd = self.crowds[row]
            places = crowd.living(distinct(np.concatenate(lists)))
            if not self.shown[row]:
                self.objects.bvh.hide(crowd.slots[places].ravel())
                continue
            for some in _chunks(places, len(crowd.parts)):
                slots, worlds = self.placed_instances(crowd, some, self.world[row])
                pending.append((slots, worlds, self.local_boxes(slots, row)))
                if (count := count + len(slots)) > tuning.OBJECTS_PER_CHUNK // 2:
                    place(*joined_columns(*pending))
                    pending = []
                    count = 0
        if pending:
            place(*joined_columns(*pending))
        noted.clear()


def _note(lists: list[Integers], places: Integers, crowd: Crowd) -> None:
    """They are merged now and then, or a crowd that is edited but not drawn would grow without end."""
    lists.append(places)
    if len(lists) > tuning.FEW_PENDING_MOVES + crowd.count // max(len(places), 1):
        lists[:] = [distinct(np.concatenate(lists))]


def _chunks(indices: Integers, weight: int = 1) -> Iterator[Integers]:
    size = max(tuning.OBJECTS_PER_CHUNK // max(weight, 1), 1)
    return (indices[first : first + size] for first in range(0, len(indices), size))
