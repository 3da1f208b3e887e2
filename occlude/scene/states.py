"""A state is a style, mirrored or not: all that GL must be told between two draws. Each style has two states."""

from typing import Any, TypeVar

from ..spatial.types import Integers

Id = TypeVar("Id", int, Integers)


def state_of(style_id: Id, mirrored: bool = False) -> Id:
    return 2 * style_id + mirrored


def states_of(style_id: int) -> slice:
    return slice(state_of(style_id), state_of(style_id + 1))


def style_id_of(state: Id) -> Id:
    return state >> 1


def is_mirrored(state: Any) -> Any:
    """For a state, or for an array of them."""
    return state & 1 == 1


def flipped(states: Integers) -> Integers:
    """The same styles, mirrored the other way."""
    return states ^ 1
