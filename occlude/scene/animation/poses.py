"""The tables from which deform.glsl poses an object. Each row is a texel of four 32-bit numbers.

- A *header* for each slot (in the object table): its entry, where its mesh's vertex texels start, and how
  many sets of joints and morph targets a vertex has.
- An *entry* for each deformed object: where two poses start, and the share of the second.
- The *texels*: those of vertices and of poses, as `DeformedMesh` describes them.
"""

from collections import Counter
from collections.abc import Callable, Hashable

import numpy as np

from ...spatial.arrays import grown
from ...spatial.change_log import ChangeLog
from ...spatial.free_ranges import FreeRanges
from ...spatial.types import Boxes, Floats, Integers, Points
from .deformed import DeformedMesh

EARLIER, LATER, SHARE = range(3)  # the columns of an entry


class PoseTable:
    """It changes only while a scene is updated, so it stays as it is during a frame."""

    def __init__(self) -> None:
        self.version = 0
        self.entries: Integers = np.zeros((0, 4), np.uint32)
        self.boxes: Boxes = np.zeros((0, 6))  # for each entry, in its object's own space
        self.texels: Floats = np.zeros((0, 4), np.float32)
        self._ranges = FreeRanges()
        self._blocks: dict[Hashable, tuple[int, int]] = {}  # their starts and sizes
        self._users = Counter[Hashable]()
        self._entry_numbers = FreeRanges()
        self._log = ChangeLog()
        self._positions: dict[int, Points] = {}  # by entry

    @property
    def used_texels(self) -> int:
        return self._ranges.end

    def take_entry(self) -> int:
        entry = self._entry_numbers.take(1)
        if entry == len(self.entries):
            self.entries = grown(self.entries, 2 * entry + 1)
            self.boxes = grown(self.boxes, 2 * entry + 1)
        return entry

    def free_entry(self, entry: int) -> None:
        self._entry_numbers.give_back(entry, 1)

    def set_entries(self, entries: Integers, earlier: Integers, later: Integers, share: Floats) -> None:
        self.entries[entries, EARLIER] = earlier
        self.entries[entries, LATER] = later
        self.entries.view(np.float32)[entries, SHARE] = share

    def positions(self, entry: int, mesh: DeformedMesh) -> Points:
        """Where the GPU draws the vertices. They are kept until the next change, since many rays may ask."""
        if entry not in self._positions:
            starts = self.entries[entry, :SHARE].tolist()
            earlier, later = (self.texels[start : start + mesh.pose_size].astype(float) for start in starts)
            share = self.entries.view(np.float32).item(entry, SHARE)
            self._positions[entry] = mesh.posed(earlier + (later - earlier) * share)[0]
        return self._positions[entry]

    def acquire(self, key: Hashable, make: Callable[[], Floats]) -> int:
        """Returns where a block of texels starts. It is made for its first user."""
        if key not in self._blocks:
            texels = make().reshape(-1, 4)
            start = self._ranges.take(len(texels))
            if self._ranges.end > len(self.texels):
                self.texels = grown(self.texels, self._ranges.end * 3 // 2)
            self._blocks[key] = start, len(texels)
            self.write(np.array([start]), texels[None])
        self._users[key] += 1
        return self._blocks[key][0]

    def release(self, key: Hashable) -> bool:
        """Returns whether that was its last user."""
        self._users[key] -= 1
        if self._users[key]:
            return False
        del self._users[key]
        self._ranges.give_back(*self._blocks.pop(key))
        return True

    def write(self, starts: Integers, blocks: Floats) -> None:
        """Takes (n, size, 4) texels."""
        rows = (starts[:, None] + np.arange(blocks.shape[1])).ravel()
        self.texels[rows] = blocks.reshape(-1, 4)
        self._log.add(self.version + 1, rows, len(self.texels))

    def commit(self) -> None:
        self.version += 1
        self._positions.clear()

    def changed_since(self, version: int) -> Integers | None:
        """The texels, in rising order; None if they are too many to list."""
        return self._log.since(version)
