"""Conditional rendering: the GPU drops draws whose query passed no sample."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

from . import enums as GL
from .api import Api


class ConditionalRender:
    """Holds a context's one predicate. Call `use` inside a `with` block, whose end always closes it.

    The mode is GL_QUERY_WAIT: the GPU waits for its own result, and the CPU goes on.
    """

    def __init__(self, api: Api) -> None:
        self._api = api
        self._query = 0
        self.in_host_draw = False

    def use(self, query: int) -> None:
        """Draws from now on depend on this query, or on none if it is 0."""
        if query != self._query:
            if self._query:
                self._api.EndConditionalRender()
            self._query = query
            if query:
                self._api.BeginConditionalRender(query, GL.QUERY_WAIT)

    @contextmanager
    def around_host_draws(self) -> Iterator[None]:
        """Like `with self`. The host's code must not start another frame inside, since predicates do not nest."""
        self.in_host_draw = True
        try:
            with self:
                yield
        finally:
            self.in_host_draw = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.use(0)
