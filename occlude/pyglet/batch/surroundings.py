"""What a group inherits: GL's state and the window's camera. And how far a draw in it may be culled."""

from enum import IntEnum
from typing import Any, NamedTuple

from ...gl.context import Context
from ...gl.host_state import DrawState, HostState, change_host_state, read_host_state
from . import causes
from .causes import Cause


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
        return self.state.drawing == other.state.drawing and self.aims_like(other)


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


class Treatment(IntEnum):
    """How far a draw may be culled, from least to most."""

    ALWAYS = 0  # it is always drawn
    IN_ORDER = 1  # it may be left out, but not moved
    OPAQUE = 2  # it may be left out or moved


class Verdict(NamedTuple):
    """How a draw may be culled, and what its depth test does."""

    treatment: Treatment
    cause: Cause | None = None  # why it is not opaque
    tests_greater: bool = False
    later_wins_ties: bool = False


def verdict_on(drawing: DrawState, promised_opaque: bool) -> Verdict:
    # A list that fails the depth test may still write stencil.
    if why := drawing.why_untestable or (drawing.tests_stencil and "the stencil test is on"):
        return Verdict(Treatment.ALWAYS, causes.untestable(why))
    cause = (
        causes.MASKED if not drawing.writes_all else causes.BLENDED if drawing.blends and not promised_opaque else None
    )
    return Verdict(
        Treatment.IN_ORDER if cause else Treatment.OPAQUE, cause, drawing.tests_greater, drawing.later_wins_ties
    )


def _equal(matrix: Any, other: Any) -> bool:
    """A Mat4 is a tuple. Any other matrix is only equal to itself."""
    return matrix is other or (isinstance(matrix, tuple) and isinstance(other, tuple) and matrix == other)
