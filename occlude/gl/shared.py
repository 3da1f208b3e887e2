"""GL objects that several users of one context share."""

from collections import Counter
from collections.abc import Callable
from typing import Any, Protocol, TypeVar


class Releasable(Protocol):
    """Anything that holds GL objects."""

    def release(self) -> None: ...


T = TypeVar("T", bound=Releasable)


class SharedResources:
    """Counts the users of each resource, and releases it with its last user."""

    def __init__(self) -> None:
        self._resources: dict[object, Any] = {}
        self._users = Counter[object]()

    def acquire(self, key: object, create: Callable[[], T]) -> T:
        """The one resource for `key`, made on first use. Pair it with `release`."""
        if key not in self._resources:
            self._resources[key] = create()
        self._users[key] += 1
        return self._resources[key]

    def release(self, key: object) -> None:
        self._users[key] -= 1
        if not self._users[key]:
            del self._users[key]
            self._resources.pop(key).release()
