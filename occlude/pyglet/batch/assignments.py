"""Learns which groups have had an attribute assigned, so that a frame need not look at the others.

pyglet has no such event, so the groups' classes are given a `__setattr__` that reports it.
"""

import weakref
from collections.abc import Callable
from typing import Any

_watchers: dict[int, tuple["Assignments", ...]] = {}  # by the ids of the groups


class Assignments:
    """The ids of the groups that have news, for one batch. Whoever acts on a set clears it."""

    def __init__(self, owner: object) -> None:
        self.matrix: set[int] = set()
        self.visible: set[int] = set()
        self.other: set[int] = set()
        self.has_reordered = False
        self.expects_invalidate = False  # pyglet's `visible` is about to call it
        self.is_muted = False  # what a group assigns while it is being set is no news
        self._watched: set[int] = set()
        weakref.finalize(owner, self._unwatch_all)

    def watch(self, group: Any) -> None:
        for method in ("__setattr__", "__delattr__"):
            if not hasattr(getattr(type(group), method), "reports"):
                setattr(type(group), method, _reporting(type(group), method))
        self._watched.add(id(group))
        _watchers[id(group)] = (*_watchers.get(id(group), ()), self)

    def unwatch(self, group_id: int) -> None:
        self._watched.remove(group_id)
        if others := tuple(each for each in _watchers.pop(group_id) if each is not self):
            _watchers[group_id] = others
        for news in (self.matrix, self.visible, self.other):
            news.discard(group_id)

    def note(self, group_id: int, name: str) -> None:
        if name == "matrix":
            self.matrix.add(group_id)
        elif name == "_visible":
            self.visible.add(group_id)
            self.expects_invalidate = True
        elif name == "_order":
            self.has_reordered = True
        elif name != "visible" and not self.is_muted:
            self.other.add(group_id)

    def _unwatch_all(self) -> None:
        for group_id in list(self._watched):
            self.unwatch(group_id)


def _reporting(kind: type, method: str) -> Callable[..., None]:
    own = vars(kind).get(method)

    def call(group: Any, name: str, *value: object) -> None:
        if own:
            own(group, name, *value)
        else:
            getattr(super(kind, group), method)(name, *value)
        for watcher in _watchers.get(id(group), ()):
            watcher.note(id(group), name)

    call.reports = True  # type: ignore[attr-defined]
    return call
