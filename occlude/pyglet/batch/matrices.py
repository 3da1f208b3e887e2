"""The model matrices of a batch's entries."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import compress, repeat
from operator import is_not
from typing import Any

import numpy as np

from ...spatial.arrays import grown
from ...spatial.matrices import IDENTITY, as_rows
from ...spatial.types import Matrices
from .entries import Entry

_NO_MATRIX = tuple(IDENTITY.ravel().tolist())


class ModelMatrices:
    """A Mat4 that a group holds changes only by assignment. Any other matrix is looked at in every frame."""

    def __init__(self) -> None:
        self.values: Matrices = np.zeros((0, 4, 4), np.float32)  # by the entries' numbers
        self._group_of: dict[Entry, Any] = {}
        self._followers: defaultdict[int, dict[Entry, None]] = defaultdict(dict)  # by the groups' ids, as are these:
        self._due: dict[int, Any] = {}
        self._polled: dict[int, Any] = {}
        self._last_seen: dict[int, Any] = {}  # for each polled group, its Mat4; None for what can change in place

    def entry_changed(self, entry: Entry) -> None:
        self.entry_removed(entry)
        if entry.number >= len(self.values):
            self.values = grown(self.values, 2 * (entry.number + 1))
        if entry.placement is None or entry.placement.matrix_depth is None:
            self.values[entry.number] = IDENTITY
            return
        group = entry.node.lineage()[entry.placement.matrix_depth].group
        self._group_of[entry] = self._due[id(group)] = group
        self._followers[id(group)][entry] = None

    def entry_removed(self, entry: Entry) -> None:
        group = self._group_of.pop(entry, None)
        if group is not None:
            del self._followers[id(group)][entry]
            if not self._followers[id(group)]:
                for table in (self._followers, self._due, self._polled, self._last_seen):
                    table.pop(id(group), None)

    def note_assigned(self, groups: Iterable[Any]) -> None:
        self._due.update((id(group), group) for group in groups if id(group) in self._followers)

    def poll(self) -> None:
        current = map(getattr, self._polled.values(), repeat("matrix"), repeat(_NO_MATRIX))
        self._due.update(compress(self._polled.items(), map(is_not, current, self._last_seen.values())))

    def take_moved(self) -> list[Entry]:
        """Brings `values` up to date, and returns the entries whose matrix has changed."""
        if not self._due:
            return []
        entries: list[Entry] = []
        matrices = []
        for group_id, group in self._due.items():
            matrix = getattr(group, "matrix", _NO_MATRIX)
            is_constant = isinstance(matrix, tuple)
            if is_constant and getattr(group, "__dict__", {}).get("matrix") is matrix:
                if self._polled.pop(group_id, None) is not None:
                    del self._last_seen[group_id]
            else:
                self._polled[group_id] = group
                self._last_seen[group_id] = matrix if is_constant else None
            entries += self._followers[group_id]
            matrices += [matrix if is_constant else np.ravel(as_rows(matrix))] * len(self._followers[group_id])
        self._due.clear()
        numbers = [entry.number for entry in entries]
        new = np.array(matrices, np.float32).reshape(-1, 4, 4)
        has_moved = (new != self.values[numbers]).any(axis=(1, 2))
        self.values[numbers] = new
        return list(compress(entries, has_moved.tolist()))
