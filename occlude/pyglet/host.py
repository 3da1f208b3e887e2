"""What a pyglet game's draws inherit: GL's state and the window's camera."""

from typing import Any, NamedTuple

import pyglet

from ..gl.context import Context
from ..gl.host_state import HostState, change_host_state, read_host_state


def current_window() -> Any:
    """The window whose context is current, or None."""
    return next((window for window in pyglet.app.windows if window.context is pyglet.gl.current_context), None)


class Surroundings(NamedTuple):
    """The matrices are None where no window is current."""

    state: HostState
    view: Any
    projection: Any

    def aims_like(self, other: "Surroundings") -> bool:
        """Whether a point lands on the same pixel, at the same depth, in both."""
        return (
            self.state.destination == other.state.destination
            and _equal(self.view, other.view)
            and _equal(self.projection, other.projection)
        )

    def is_like(self, other: "Surroundings") -> bool:
        """Programs and textures aside, which groups seldom put back."""
        samples_alike = self.state.bindings.sampler == other.state.bindings.sampler
        return self.state.drawing == other.state.drawing and samples_alike and self.aims_like(other)


class Host(NamedTuple):
    """The GL context and the window that a batch is drawn in."""

    context: Context
    window: Any

    def read(self) -> Surroundings:
        window = self.window
        return Surroundings(read_host_state(self.context), window and window.view, window and window.projection)

    def change(self, old: Surroundings, new: Surroundings) -> None:
        change_host_state(self.context, old.state, new.state)
        if not _equal(old.view, new.view):
            self.window.view = new.view
        if not _equal(old.projection, new.projection):
            self.window.projection = new.projection


def _equal(matrix: Any, other: Any) -> bool:
    """A Mat4 is a tuple. Any other matrix is only equal to itself."""
    return matrix is other or (isinstance(matrix, tuple) and isinstance(other, tuple) and matrix == other)
