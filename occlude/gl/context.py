"""The library's hold on one GL context."""

import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import ClassVar

import moderngl

from ..errors import ContextError
from .capabilities import Capabilities
from .conditional import ConditionalRender
from .current import ContextMarker, api_of, current_moderngl_context, require_current
from .raster import RasterState
from .shared import SharedResources
from .state import State
from .unmanaged import unmanaged


class Context:
    """Shared by all who draw in one GL context. Get it from `attach`, and `detach` when done."""

    _attached: ClassVar["weakref.WeakSet[Context]"] = weakref.WeakSet()
    _latest: ClassVar["Context | None"] = None  # kept, so that its next user frees what was abandoned

    def __init__(self, ctx: moderngl.Context) -> None:
        self.ctx = ctx
        self.api = api = api_of(ctx)
        require_current(api)
        self.can = Capabilities(api)
        self.state = State(api)
        self.raster = RasterState(self.state)
        self.conditional = ConditionalRender(api)
        self.shared = SharedResources()
        self._users = 0
        self._abandoned: list[Callable[[], None]] = []
        with self.state:
            self._marker = ContextMarker(api, self.state)
            self.state.array_buffer.expect_change()
            self.staging = unmanaged(ctx.buffer(reserve=4, dynamic=True))

    @classmethod
    def attach(cls, ctx: moderngl.Context | None) -> "Context":
        if not isinstance(ctx, moderngl.Context | None):
            raise TypeError(f"ctx must be a moderngl.Context or None, not {type(ctx).__name__}")
        ctx = ctx or current_moderngl_context()
        context = next((known for known in cls._attached if known.ctx is ctx and known._marker.is_current()), None)
        context = context or cls(ctx)
        cls._attached.add(context)
        cls._latest = context
        context._users += 1
        return context

    def detach(self, release: Callable[[], None]) -> None:
        """Calls `release` to free a user's GL objects.

        If this context is not current, perhaps because its window has closed, that is left for
        when it is next used.
        """
        self.abandon(release)
        if self._marker.is_current():
            with self.borrowed():
                pass
            if not self._users:
                self._marker.release()
                self.staging.release()
                self._attached.discard(self)

    def abandon(self, release: Callable[[], None]) -> None:
        """Like `detach`, but makes no GL call now, so that the garbage collector may use it."""
        self._abandoned.append(release)

    @contextmanager
    def borrowed(self) -> Iterator[None]:
        """The scope of all GL work: checks that this is the right context, and restores its state."""
        if not self._marker.is_current():
            require_current(self.api)
            raise ContextError("another OpenGL context is current: call switch_to() on the window this was made in")
        with self.state:
            self.state.array_buffer.expect_change()  # moderngl binds it for every write
            while self._abandoned:
                self._abandoned.pop()()
                self._users -= 1
            try:
                yield
            finally:
                self.raster.forget()

    def lend(self) -> None:
        """Puts the host's state back, for the host's own drawing."""
        self.raster.guard_against_host()
        self.state.lend()
        self.raster.forget()
