"""How far a draw may be culled, by the state that it is made in."""

from enum import IntEnum
from typing import NamedTuple

from ...gl.host_state import DrawState
from . import causes
from .causes import Cause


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
