"""Small integer ids for shared values, so that arrays can refer to them."""

from collections import deque
from collections.abc import Hashable, Mapping
from itertools import islice
from typing import Generic, TypeVar

from .. import tuning

T = TypeVar("T", bound=Hashable)


class Registry(Generic[T]):
    """Counts the users of each value. An id is recycled when its last user goes."""

    def __init__(self) -> None:
        self.version = 0  # rises whenever a value comes or goes
        self.ids: dict[T, int] = {}
        self.values: dict[int, T] = {}
        self._users: dict[int, int] = {}
        self._free: list[int] = []
        self._changed: deque[int] = deque(maxlen=tuning.MOST_LOGGED_IDS)  # for each of the latest versions

    @property
    def limit(self) -> int:
        """Every id is below this."""
        return len(self._users)

    def acquire(self, value: T, users: int) -> int:
        index = self.ids.get(value)
        if index is None:
            index = self._free.pop() if self._free else self.limit
            self.ids[value] = index
            self.values[index] = value
            self._users[index] = 0
            self._note_change(index)
        self._users[index] += users
        return index

    def release(self, index: int, users: int) -> None:
        self._users[index] -= users
        if not self._users[index]:
            del self.ids[self.values.pop(index)]
            self._free.append(index)
            self._note_change(index)

    def changes(self, copy: Mapping[int, T], version: int) -> tuple[dict[int, T], dict[int, T]]:
        """What has gone, and what has come, since `copy` was right at that version. An id may be in both."""
        count = self.version - version
        ids = sorted(set(islice(reversed(self._changed), count))) if count <= len(self._changed) else range(self.limit)
        changed = [index for index in ids if copy.get(index) != self.values.get(index)]
        gone = {index: copy[index] for index in changed if index in copy}
        return gone, {index: self.values[index] for index in changed if index in self.values}

    def _note_change(self, index: int) -> None:
        self._changed.append(index)
        self.version += 1
