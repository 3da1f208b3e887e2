"""Finds out how far a segment may be culled, by looking at the GL state that its groups make."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ... import tuning
from ...errors import CullingError
from ...gl.context import Context
from ...gl.host_state import HostState, read_host_state
from .groups import Cursor, Treatment, is_stock, treatment_of
from .members import Member


class Verdict(NamedTuple):
    """How a member may be culled, and which way its depth test goes."""

    treatment: Treatment
    tests_greater: bool


@dataclass
class _Observations:
    """What the members did to one state of GL."""

    verdicts: dict[Member, Verdict] = field(default_factory=dict)
    turn: int = 0


class Observer:
    """Sets the game's own groups, and reads GL to see what they did."""

    def __init__(self, members: list[Member], check: bool) -> None:
        self._check = check
        self._custom = [member for member in members if not all(map(is_stock, member.chain))]
        custom = set(self._custom)
        self._stock_promises = {member.placement.trust.opaque for member in members if member not in custom}
        self._by_state: dict[HostState, _Observations] = {}

    def verdict(self, context: Context, window: Any) -> Verdict:
        """The weakest that any member allows in the state that GL is in."""
        around = read_host_state(context)
        found = {
            Verdict(treatment_of(around, around, promise), around.tests_greater) for promise in self._stock_promises
        }
        if self._custom:
            if len(self._by_state) > tuning.MOST_OBSERVED_STATES:
                self._by_state.clear()
            known = self._by_state.setdefault(around, _Observations())
            with context.borrowed():
                self._refresh(known, context, window)
            found.update(known.verdicts.values())
        weakest = min(found)
        return (
            weakest
            if all(each.tests_greater == weakest.tests_greater for each in found)
            else Verdict(Treatment.ALWAYS, False)
        )

    def _refresh(self, known: _Observations, context: Context, window: Any) -> None:
        due = self._custom
        if known.verdicts and not self._check:
            known.turn = (
                0 if known.turn + tuning.OBSERVED_EACH_FRAME >= len(due) else known.turn + tuning.OBSERVED_EACH_FRAME
            )
            due = due[known.turn : known.turn + tuning.OBSERVED_EACH_FRAME]
        context.lend()
        for member in due:
            verdict = _observe(member, context, window)
            changed = known.verdicts.get(member, verdict) != verdict
            known.verdicts[member] = verdict
            if changed and self._check and len(self._custom) > tuning.OBSERVED_EACH_FRAME:
                group = member.chain[-1]
                raise CullingError(f"{group!r} sets other GL state than before: call invalidate() when it does", group)


def _observe(member: Member, context: Context, window: Any) -> Verdict:
    def read() -> HostState:
        state = read_host_state(context)
        camera = window and (id(window.view), id(window.projection))
        return state._replace(destination=(*state.destination, camera))

    cursor = Cursor()
    before = read()
    cursor.move_to(member.chain)
    inside = read()
    cursor.move_to(())
    if read() != before:  # the groups after it inherit that, so none may be moved or left out
        context.lend()
        return Verdict(Treatment.ALWAYS, False)
    return Verdict(treatment_of(inside, before, member.placement.trust.opaque), inside.tests_greater)
