"""Finds out how far a segment may be culled, by looking at the GL state that its groups make."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..errors import CullingError
from ..gl.context import Context
from .groups import ALWAYS, Cursor, Pipeline, is_stock
from .members import Member

OBSERVED_EACH_FRAME = 16  # chains with a game's own groups; if there are more, they take turns
_MOST_STATES = 8


class Verdict(NamedTuple):
    treatment: int
    tests_greater: bool


@dataclass
class _Observations:
    verdicts: dict[Member, Verdict] = field(default_factory=dict)
    turn: int = 0


class Observer:
    def __init__(self, members: list[Member], check: bool) -> None:
        self._check = check
        self._custom = [member for member in members if not all(map(is_stock, member.chain))]
        custom = set(self._custom)
        self._stock_promises = {member.placement.trust.opaque for member in members if member not in custom}
        self._by_state: dict[Pipeline, _Observations] = {}

    def verdict(self, context: Context, window: Any) -> Verdict:
        """The weakest that any member allows in the state that GL is in."""
        around = Pipeline.read(context.api, None)
        found = {Verdict(around.treatment(around, promise), around.tests_greater) for promise in self._stock_promises}
        if self._custom:
            if len(self._by_state) > _MOST_STATES:
                self._by_state.clear()
            known = self._by_state.setdefault(around, _Observations())
            with context.borrowed():
                context.guard_against_game()
                self._refresh(known, context, window)
            found.update(known.verdicts.values())
        weakest = min(found)
        return weakest if all(each.tests_greater == weakest.tests_greater for each in found) else Verdict(ALWAYS, False)

    def _refresh(self, known: _Observations, context: Context, window: Any) -> None:
        due = self._custom
        if known.verdicts and not self._check:
            known.turn = 0 if known.turn + OBSERVED_EACH_FRAME >= len(due) else known.turn + OBSERVED_EACH_FRAME
            due = due[known.turn : known.turn + OBSERVED_EACH_FRAME]
        context.lend()
        for member in due:
            verdict = _observe(member, context, window)
            changed, known.verdicts[member] = known.verdicts.get(member, verdict) != verdict, verdict
            if changed and self._check and len(self._custom) > OBSERVED_EACH_FRAME:
                group = member.chain[-1]
                raise CullingError(f"{group!r} sets other GL state than before: call invalidate() when it does", group)


def _observe(member: Member, context: Context, window: Any) -> Verdict:
    def read() -> Pipeline:
        return Pipeline.read(context.api, window and (id(window.view), id(window.projection)))

    cursor, before = Cursor(), read()
    cursor.move_to(member.chain)
    inside = read()
    cursor.move_to(())
    if read() != before:  # the groups after it inherit that, so none may be moved or left out
        context.lend()
        return Verdict(ALWAYS, False)
    return Verdict(inside.treatment(before, member.placement.trust.opaque), inside.tests_greater)
