"""Keeps moderngl's garbage collection away from the library's own objects."""

from typing import Any, TypeVar, cast

T = TypeVar("T")


def unmanaged(made: T) -> T:
    """The library releases its objects itself. With `gc_mode="context_gc"`, moderngl would do it again, and raise.

    Its `__del__` passes over an object that has no `ctx`, which only labels need otherwise.
    """
    del cast(Any, made).ctx
    return made
