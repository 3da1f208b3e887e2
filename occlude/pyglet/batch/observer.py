"""Finds out how far entries may be culled, by setting their groups and reading the state that results.

What is found is kept. An entry is looked at again when one of its group's attributes is assigned, when
it inherits other state, and in turn with the others, which catches changes that nothing announces.
"""

from collections import OrderedDict, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ... import tuning
from ...errors import CullingError
from ...gl.host_calls import has_own_camera, holds_identity, host_program, model_matrix_locations
from ...gl.host_state import DrawState
from ...spatial.arrays import grown
from ...spatial.types import Integers
from ..host import Host, Surroundings
from . import causes
from .causes import Cause
from .cursor import Cursor, trapped
from .entries import Entry, GroupNode
from .verdicts import Treatment, Verdict, verdict_on

# In place of a verdict's code.
_UNSEEN, _ASSIGNED, _IN_TURN = 0, -1, -2


class _Findings:
    """What the entries did in one inherited state, by their numbers."""

    def __init__(self) -> None:
        self.codes: Integers = np.zeros(0, np.int16)
        self.fingerprints: Integers = np.zeros(0, np.int64)  # of the whole state that each is drawn in

    def reserve(self, count: int) -> None:
        if len(self.codes) < count:
            self.codes = grown(self.codes, 2 * count)
            self.fingerprints = grown(self.fingerprints, 2 * count)


class Observation(NamedTuple):
    """If any groups leak, they must be pinned, and the codes mean nothing."""

    codes: Integers  # for each entry, an index into `Observer.verdicts`
    leaking: set[GroupNode]


class Observer:
    """With `check`, it looks at every group in every frame, and raises for a change that nothing announced."""

    def __init__(self, check: bool) -> None:
        self.verdicts = [Verdict(Treatment.ALWAYS)]
        self._check = check
        self._count = 0  # every entry's number is below this
        self._findings: dict[tuple[DrawState, bool], _Findings] = {}
        self._turns: defaultdict[type, OrderedDict[int, None]] = defaultdict(OrderedDict)  # by the groups' classes
        self._programs: dict[
            int, tuple[bool, list[int]]
        ] = {}  # whether each has its own camera, and its model matrices

    def entry_changed(self, entry: Entry) -> None:
        self.entry_removed(entry)
        self._count = max(self._count, entry.number + 1)
        for findings in self._findings.values():
            findings.reserve(self._count)
            findings.codes[entry.number] = _UNSEEN
        if not (entry.node.traits.is_stock or entry.node.pins or entry.is_fixed):
            self._turns[type(entry.node.group)][entry.number] = None

    def entry_removed(self, entry: Entry) -> None:
        kind = type(entry.node.group)
        if kind in self._turns:
            self._turns[kind].pop(entry.number, None)
            if not self._turns[kind]:
                del self._turns[kind]

    def note_assigned(self, nodes: Iterable[GroupNode]) -> None:
        self._mark([entry.number for node in nodes for entry in node.entries], _ASSIGNED)

    def begin_frame(self) -> None:
        """Each class takes a turn, since a global or a class attribute changes all of its groups alike."""
        if not self._turns:
            return
        if self._check or self._sees_all_each_frame:
            self._mark([number for turns in self._turns.values() for number in turns], _IN_TURN)
            return
        due = []
        for turns in self._turns.values():
            for _ in range(max(tuning.OBSERVED_IN_TURN // len(self._turns), 1)):
                due.append(next(iter(turns)))
                turns.move_to_end(due[-1])
        self._mark(due, _IN_TURN)

    def observe(
        self, entries: list[Entry], start: int, numbers: Integers, host: Host, around: Surroundings, has_camera: bool
    ) -> Observation:
        """For the stretch of `entries` from `start`, whose base is set. `has_camera` if `draw` was given matrices."""
        findings = self._findings_in((around.state.drawing, has_camera))
        leaking: set[GroupNode] = set()
        while not leaking and len(due := (findings.codes[numbers] <= 0).nonzero()[0]):
            stale = [entries[start + index] for index in due.tolist()]
            for entry in stale:
                if entry.is_model:
                    self._record(findings, entry, around, around, None)
            if others := [entry for entry in stale if not entry.is_model]:
                leaking = self._set_without_drawing(others, findings, host, around, has_camera)
        return Observation(findings.codes[numbers], leaking)

    @property
    def _sees_all_each_frame(self) -> bool:
        return sum(map(len, self._turns.values())) <= tuning.ALL_OBSERVED_EACH_FRAME

    def _findings_in(self, inherited: tuple[DrawState, bool]) -> _Findings:
        findings = self._findings.pop(inherited, None) or _Findings()
        findings.reserve(self._count)
        self._findings[inherited] = findings
        if len(self._findings) > tuning.MOST_OBSERVED_STATES:
            del self._findings[next(iter(self._findings))]
        return findings

    def _mark(self, numbers: list[int], mark: int) -> None:
        for findings in self._findings.values() if numbers else ():
            codes = findings.codes[numbers]
            findings.codes[numbers] = np.where((codes > 0) | (codes == _IN_TURN), mark, codes)

    def _set_without_drawing(
        self, entries: list[Entry], findings: _Findings, host: Host, around: Surroundings, has_camera: bool
    ) -> set[GroupNode]:
        """Sets and unsets their groups as a Batch would, but draws nothing. Returns those that leak."""
        leaking = set()
        changed = []
        cursor = Cursor()
        with host.context.borrowed():
            host.context.lend()
            with trapped(host.context) as trap:
                outside = now = host.read()
                before: dict[GroupNode, Surroundings] = {}
                for entry in [*entries, None]:
                    while node := cursor.next_towards(entry.chain if entry else ()):
                        before.setdefault(node, now)
                        draws = cursor.cross_in_trap(node, trap)
                        if not node.traits.is_stock:
                            now = host.read()
                            if draws or not (cursor.is_in(node) or now.is_like(before[node])):
                                leaking.add(node)
                    if entry:
                        objection = self._objection_to_program(host, entry, has_camera)
                        changed += self._record(findings, entry, now, outside, objection)
            host.change(host.read(), around)
        self._spread(changed)
        return leaking

    def _objection_to_program(self, host: Host, entry: Entry, has_camera: bool) -> Cause | None:
        """A promise that the program in use plainly breaks is not relied on."""
        if entry.placement is None or entry.tracker is None:
            return None
        context = host.context
        program = host_program(context)
        if program not in self._programs:
            self._programs[program] = has_own_camera(context, program), model_matrix_locations(context, program)
        is_own_camera, model_locations = self._programs[program]
        if is_own_camera and not has_camera:
            return causes.OWN_CAMERA
        if entry.placement.matrix_depth is None and not entry.tracker.has_declared_bounds:
            return (
                None if all(holds_identity(context, program, each) for each in model_locations) else causes.OWN_MATRIX
            )
        return None

    def _record(
        self, findings: _Findings, entry: Entry, inside: Surroundings, around: Surroundings, objection: Cause | None
    ) -> list[tuple[Entry, int]]:
        """Returns the entry and its mark, if it was seen before and is now drawn in another state."""
        if not inside.aims_like(around):
            verdict = Verdict(Treatment.ALWAYS, causes.OWN_DESTINATION)
        elif objection:
            verdict = Verdict(Treatment.ALWAYS, objection)
        else:
            is_opaque = entry.placement is not None and entry.placement.trust.opaque
            verdict = verdict_on(inside.state.drawing, is_opaque)
        if verdict not in self.verdicts[1:]:
            self.verdicts.append(verdict)
        mark = int(findings.codes[entry.number])
        fingerprint = hash((inside.state.drawing, verdict))
        has_changed = mark != _UNSEEN and fingerprint != findings.fingerprints[entry.number]
        findings.codes[entry.number] = self.verdicts.index(verdict, 1)
        findings.fingerprints[entry.number] = fingerprint
        return [(entry, mark)] if has_changed else []

    def _spread(self, changed: list[tuple[Entry, int]]) -> None:
        """Forgets what a change may have outdated: all below the group, or everything if nothing announced it."""
        announced = {entry.node for entry, mark in changed if mark == _ASSIGNED}
        for entry, _ in changed:
            if not announced.isdisjoint(entry.node.lineage()):
                continue
            if self._check and not self._sees_all_each_frame:
                group = entry.node.group
                raise CullingError(f"{group!r} sets other GL state than before: call invalidate() when it does", group)
            self._mark(list(range(self._count)), _UNSEEN)
            return
        below = (each for node in announced for child in node.children for each in child.subtree())
        self._mark([entry.number for node in below for entry in node.entries], _UNSEEN)
