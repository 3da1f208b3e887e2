"""What stood in the way of culling in one frame, and how to say it."""

from collections.abc import Callable, Iterator, MutableMapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyglet

from ... import tuning
from ...gl.host_calls import has_own_camera, host_program
from . import causes
from .causes import Cause
from .entries import Entry, GroupNode
from .groups import placement_of
from .pieces import Run
from .surroundings import Host

_ALWAYS_DRAWN = "always drawn"
_KEPT_IN_ORDER = "kept in order, so hidden only by what was drawn before them"
_STRIP_MODES = (pyglet.gl.GL_TRIANGLE_STRIP, pyglet.gl.GL_TRIANGLE_FAN)


@dataclass
class Obstacle:
    """The lists that one cause holds back in one way."""

    cause: Cause
    effect: str
    example: Entry
    lists: int = 0
    triangles: int = 0

    def __str__(self) -> str:
        size = f"{_counted(self.lists, 'list')} with {_counted(self.triangles, 'triangle')}"
        return _sentences(f"{size}: {self.effect}, because {self.cause.text}", self.cause, self.example.node)


class Obstacles:
    """Noting is cheap; the counting is left until somebody asks.

    `is_3d` is kept from frame to frame. With `judges`, it is found out afresh for the entries that are not culled.
    """

    def __init__(self, entries: list[Entry], projection: Any, is_3d: MutableMapping[Entry, bool], judges: bool) -> None:
        self._entries = entries
        self._projection = projection
        self._judges = judges
        self._unculled: list[tuple[Entry, Cause | None]] = []
        self._runs: list[Run] = []
        self._ends: list[tuple[Cause, GroupNode | None, int]] = []
        self._is_3d = is_3d

    def note_unculled(self, entry: Entry, cause: Cause | None, find_host: Callable[[], Host]) -> None:
        """Call it while the entry's groups are set."""
        self._unculled.append((entry, cause))
        if not entry.node.traits.is_flat and (self._judges or entry not in self._is_3d):
            self._is_3d[entry] = self._looks_3d(find_host())

    def note_run(self, run: Run) -> None:
        self._runs.append(run)

    def note_end_of_run(self, cause: Cause, culprit: GroupNode | None, position: int) -> None:
        self._ends.append((cause, culprit, position))

    def lines(self, only_3d: bool) -> list[str]:
        """The greatest obstacle first. Call it before the batch is drawn again."""
        last_opaque = max((run.first.positions[0] for run in self._runs if not run.first.verdict.cause), default=-1)
        ends: dict[Cause, list[GroupNode | None]] = {}
        for cause, culprit, position in self._ends:
            if position < last_opaque:
                ends.setdefault(cause, []).append(culprit)
        lines = [str(obstacle) for obstacle in self._summed(only_3d)]
        for cause, culprits in ends.items():
            text = f"In {_counted(len(culprits), 'place')}, later lists cannot hide earlier ones, because {cause.text}"
            lines.append(_sentences(text, cause, culprits[0]))
        return lines

    def worst_if_most_is_lost(self, lists: int, triangles: int) -> Obstacle | None:
        """Takes the whole batch's counts. A few small lists are not worth a word."""
        found = self._summed(only_3d=True)
        flat = [size_of(entry) for entry, _ in self._unculled if not self._is_3d.get(entry)]
        whole = _cost(lists - sum(size[0] for size in flat), triangles - sum(size[1] for size in flat))
        lost = sum(_cost(obstacle.lists, obstacle.triangles) for obstacle in found)
        return found[0] if lost > max(whole / 2, tuning.LEAST_COST_TO_WARN) else None

    def _looks_3d(self, host: Host) -> bool:
        around = host.read()
        if _is_perspective(around.projection if self._projection is None else self._projection):
            return True
        return around.state.drawing.tests_depth and has_own_camera(host.context, host_program(host.context))

    def _summed(self, only_3d: bool) -> list[Obstacle]:
        found: dict[tuple[Cause, str, str], Obstacle] = {}
        for entry, cause, effect, (lists, triangles) in self._held_back(only_3d):
            key = cause, effect, _shader_name(entry.node) if "{shader}" in cause.cure else ""
            obstacle = found.setdefault(key, Obstacle(cause, effect, entry))
            obstacle.lists += lists
            obstacle.triangles += triangles
        obstacles = (obstacle for obstacle in found.values() if obstacle.lists)
        return sorted(obstacles, key=lambda obstacle: -_cost(obstacle.lists, obstacle.triangles))

    def _held_back(self, only_3d: bool) -> Iterator[tuple[Entry, Cause, str, tuple[int, int]]]:
        for entry, cause in self._unculled:
            if self._is_3d.get(entry) or not only_3d:
                yield entry, cause or _why_unbounded(entry), _ALWAYS_DRAWN, size_of(entry)
        for run in self._runs:
            cause = run.first.verdict.cause
            is_3d = _is_perspective(run.first.around.projection if self._projection is None else self._projection)
            for position in np.concatenate([piece.positions for piece in run.pieces]).tolist():
                entry = self._entries[position]
                assert entry.tracker is not None
                if cause and (is_3d or not only_3d):
                    yield entry, cause, _KEPT_IN_ORDER, size_of(entry)
                elif sizes := [region.size for region in entry.tracker.regions.values() if region.box is None]:
                    yield entry, causes.NO_POSITIONS, _ALWAYS_DRAWN, (len(sizes), sum(sizes) // 3)


def size_of(entry: Entry) -> tuple[int, int]:
    """Its lists and triangles. pyglet does not know how many lists are in a domain, so an untracked one counts one."""
    if entry.tracker:
        return len(entry.tracker.regions), entry.tracker.triangles
    sizes = getattr(entry.domain, "index_allocator", entry.domain.allocator).sizes
    if entry.mode == pyglet.gl.GL_TRIANGLES:
        triangles = sum(sizes) // 3
    else:
        triangles = sum(max(size - 2, 0) for size in sizes) if entry.mode in _STRIP_MODES else 0
    return min(len(sizes), 1), triangles * getattr(entry.domain, "_instances", 1)


def _cost(lists: int, triangles: int) -> int:
    return lists * tuning.CALL_COST + triangles


def _is_perspective(projection: Any) -> bool:
    """Its last number is 0, whichever way round it is stored."""
    return projection is not None and bool(np.ravel(projection)[-1] == 0)


def _why_unbounded(entry: Entry) -> Cause:
    if entry.node.traits.is_flat:
        return causes.FLAT
    if entry.tracker is None or entry.tracker.is_misaligned:
        return causes.NOT_TRIANGLES
    without_matrices = [node.traits._replace(has_matrix=False) for node in entry.node.lineage()]
    if placement_of(without_matrices, entry.tracker.has_declared_bounds):
        return causes.UNKNOWN_MATRIX
    return causes.UNKNOWN_SHADER


def _shader_name(node: GroupNode) -> str:
    """What the game would pass to `trust`: its own class of groups, or else the program."""
    kind = type(node.group)
    return "program" if kind.__module__.startswith("pyglet.") else kind.__name__


def _sentences(text: str, cause: Cause, node: GroupNode | None) -> str:
    example = f" (see {type(node.group).__name__})" if node else ""
    cure = cause.cure.replace("{shader}", _shader_name(node) if node else "group")
    return f"{text}{example}. {cure}".rstrip()


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
