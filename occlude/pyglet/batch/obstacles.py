"""What stood in the way of culling in one frame, and how to say it."""

from collections.abc import Callable, Iterator, MutableMapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyglet

from ... import tuning
from ...gl.host_calls import has_own_camera
from ...spatial.types import Floats
from ..host import Host, Surroundings
from . import causes
from .causes import Cause
from .contents import Contents
from .entries import Entry, GroupNode
from .groups import Trust, placement_of
from .pieces import Run

_ALWAYS_DRAWN = "always drawn"
_KEPT_IN_ORDER = "hidden only by what was drawn before"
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


class Appearance(NamedTuple):
    """What the state of an unculled entry's draw says about it."""

    is_3d: bool
    has_own_camera: bool


Appearances = MutableMapping[Entry, Appearance]


class Obstacles:
    """Noting is cheap; the counting is left until somebody asks. `appearances` is kept from frame to frame."""

    def __init__(self, contents: Contents, projection: Any, appearances: Appearances) -> None:
        self._entries = contents.tree.draw_list.entries
        self._matrices = contents.matrices
        self._projection = projection
        self._appearances = appearances
        self._unculled: list[tuple[Entry, Cause | None]] = []
        self._runs: list[Run] = []
        self._ends: list[tuple[Cause, GroupNode | None, int]] = []

    def note_unculled(self, entry: Entry, cause: Cause | None, find_host: Callable[[], Host]) -> None:
        """Call it while the entry's groups are set."""
        self._unculled.append((entry, cause))
        if not entry.node.traits.is_flat and entry not in self._appearances:
            host = find_host()
            around = host.read()
            is_own_camera = has_own_camera(host.context, around.state.bindings.program)
            is_3d = self._looks_3d(around) or (is_own_camera and around.state.drawing.tests_depth)
            self._appearances[entry] = Appearance(is_3d, is_own_camera)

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
        flat = [size_of(entry) for entry, _ in self._unculled if not self._is_3d(entry)]
        whole = _cost(lists - sum(size[0] for size in flat), triangles - sum(size[1] for size in flat))
        lost = sum(_cost(obstacle.lists, obstacle.triangles) for obstacle in found)
        return found[0] if lost > max(whole / 2, tuning.LEAST_COST_TO_WARN) else None

    def _is_3d(self, entry: Entry) -> bool:
        return entry in self._appearances and self._appearances[entry].is_3d

    def _looks_3d(self, around: Surroundings) -> bool:
        """A perspective, or else the depth test under another projection than pyglet's own for 2D."""
        projection = around.projection if self._projection is None else self._projection
        if projection is None:
            return False
        numbers = np.ravel(projection)  # the two that are read lie alike, whichever way round it is stored
        is_for_pixels = _is_for_pixels(numbers, around.state.destination.viewport[2])
        return bool(numbers[-1] == 0 or (around.state.drawing.tests_depth and not is_for_pixels))

    def _summed(self, only_3d: bool) -> list[Obstacle]:
        found: dict[tuple[Cause, str, str], Obstacle] = {}
        for entry, cause, effect, (lists, triangles) in self._held_back(only_3d):
            key = cause, effect, _shader_name(entry.node) if "{" in cause.cure else ""
            obstacle = found.setdefault(key, Obstacle(cause, effect, entry))
            obstacle.lists += lists
            obstacle.triangles += triangles
        obstacles = (obstacle for obstacle in found.values() if obstacle.lists)
        return sorted(obstacles, key=lambda obstacle: -_cost(obstacle.lists, obstacle.triangles))

    def _held_back(self, only_3d: bool) -> Iterator[tuple[Entry, Cause, str, tuple[int, int]]]:
        for entry, cause in self._unculled:
            if self._is_3d(entry) or not only_3d:
                cause = cause or _why_unbounded(entry)
                if cause == causes.UNKNOWN_SHADER and self._appearances[entry].has_own_camera:
                    cause = cause._replace(cure=f"{cause.cure}. {causes.OWN_CAMERA.cure}")
                yield entry, cause, _ALWAYS_DRAWN, size_of(entry)
        for run in self._runs:
            cause = run.first.verdict.cause
            is_3d = self._looks_3d(run.first.around)
            for position in np.concatenate([piece.positions for piece in run.pieces]).tolist():
                entry = self._entries[position]
                assert entry.tracker is not None
                if cause and (is_3d or not only_3d):
                    is_model = cause == causes.BLENDED and entry.node.traits.is_model
                    yield entry, causes.BLENDED_MODELS if is_model else cause, _KEPT_IN_ORDER, size_of(entry)
                elif self._matrices.values[entry.number, :, 3].tolist() != [0, 0, 0, 1]:
                    yield entry, causes.NOT_AFFINE, _ALWAYS_DRAWN, size_of(entry)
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


def _is_for_pixels(projection: Floats, viewport_width: int) -> bool:
    """Whether a unit is one pixel across, or up to three on a dense screen."""
    return bool(0.99 < abs(projection[0]) * viewport_width / 2 < 3.01)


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
    return type(node.group).__name__ if _is_the_games(node) else "program"


def _is_the_games(node: GroupNode) -> bool:
    return not type(node.group).__module__.startswith("pyglet.")


def _trust_arguments(node: GroupNode) -> str:
    """They name the attribute that looks most like the position, unless `trust` finds it by itself."""
    names = [name for entry in node.entries if entry.domain for name in entry.domain.attribute_meta]
    if not names or not set(names).isdisjoint(Trust().positions):
        return _shader_name(node)
    guess = next((name for part in ("pos", "vert") for name in names if part in name.lower()), names[0])
    return f"{_shader_name(node)}, {guess!r}"


def _sentences(text: str, cause: Cause, node: GroupNode | None) -> str:
    if node is None:
        return f"{text}. {cause.cure}".rstrip()
    example = next(filter(_is_the_games, node.lineage()), node)
    cure = cause.cure.format(shader=_shader_name(node), trusted=_trust_arguments(node))
    return f"{text} (for example in a {type(example.group).__name__}). {cure}".rstrip()


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
