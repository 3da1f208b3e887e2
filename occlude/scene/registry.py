"""Small integer ids for shared values, so that arrays can refer to them."""

from collections.abc import Hashable, Iterator
from typing import Generic, TypeVar

T = TypeVar("T", bound=Hashable)


class Registry(Generic[T]):
    """Counts the users of each value. An id is recycled when its last user goes."""

    def __init__(self) -> None:
        self.version = 0  # rises whenever a value comes or goes
        self.ids: dict[T, int] = {}
        self.values: dict[int, T] = {}
        self._users: dict[int, int] = {}
        self._free: list[int] = []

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
            self.version += 1
        self._users[index] += users
        return index

    def release(self, index: int, users: int) -> None:
        self._users[index] -= users
        if not self._users[index]:
            del self.ids[self.values.pop(index)]
            self._free.append(index)
            self.version += 1

    def __iter__(self) -> Iterator[T]:
        return iter(self.ids)
