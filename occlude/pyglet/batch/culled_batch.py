"""A pyglet Batch that leaves out what cannot be seen."""

from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import moderngl
import pyglet
from numpy.typing import ArrayLike
from pyglet.graphics import Group
from pyglet.graphics.shader import ShaderProgram

from ... import tuning
from ...gl.timeline import Timeline
from ...options import EngineName, Gating, Options
from ...scene.content import checked_box
from ...spatial.boxes import to_corners
from ...stats import FrameStats, RecentStats
from .domains import Tracker
from .groups import Chain, Cursor, Placements, Trust, binds_texture, is_stock, program_of
from .members import Member
from .segment import Request, Segment


class _Draw(NamedTuple):
    """One domain as a Batch would draw it, with the groups above it."""

    chain: Chain
    domain: Any
    mode: int
    member: Member | None  # None if it cannot be bounded

    @property
    def stretch(self) -> tuple[Any, ...] | None:
        """Neighbours for which this is equal may be drawn in any order, if they are opaque."""
        if self.member is None:
            return None
        orders = [group.order for group in self.member.chain]
        while orders and not orders[-1]:
            orders.pop()
        return tuple(map(id, self.base)), tuple(orders)

    @property
    def base(self) -> Chain:
        return self.chain[: len(self.chain) - len(self.member.chain)] if self.member else self.chain


class CulledBatch(pyglet.graphics.Batch):  # type: ignore[misc]
    """Gives the picture that a Batch gives. The options are `Renderer`'s."""

    def __init__(
        self,
        ctx: moderngl.Context | None = None,
        engine: EngineName = "auto",
        ring_size: int = 3,
        gating: Gating = "exact",
        *,
        check: bool = False,
    ) -> None:
        super().__init__()
        self._ctx = ctx
        # A batch has no meshes of the library's own, which are all that `indirect` is better at.
        self.options = Options("queries" if engine == "auto" else engine, ring_size, gating, check)
        self.stats = FrameStats(self.options.engine, 0)
        self._recent = RecentStats()
        self.timeline: Timeline | None = None
        self._trackers: dict[Any, Tracker] = {}
        self._changed: set[Tracker] = set()
        self._trusted: WeakKeyDictionary[Any, Trust] = WeakKeyDictionary()
        self._segments: dict[Hashable, Segment] = {}
        self._steps: list[Segment | _Draw] = []
        self._misaligned: set[Tracker] = set()

    @property
    def settled_stats(self) -> FrameStats | None:
        """The statistics of the latest frame that the GPU has answered, so that nothing in them is undecided."""
        return self._recent.settled

    def trust(self, shader: Any, position: str | None = None, *, margin: float = 0.0, opaque: bool = False) -> None:
        """Lets the lists of a ShaderProgram, a Group or a class of groups be culled.

        It promises that vertices land within `margin` of projection x view x `position`, after the
        group's `matrix` if it has one. `opaque` promises that blending changes nothing for them.
        """
        if not isinstance(shader, Group | ShaderProgram) and not (
            isinstance(shader, type) and issubclass(shader, Group)
        ):
            raise TypeError(f"trust takes a ShaderProgram, a Group or a class of groups, not {shader!r}")
        if not 0 <= margin < float("inf"):
            raise ValueError(f"margin must be 0 or more, not {margin!r}")
        trust = Trust(Trust().positions if position is None else (position,), margin, opaque)
        program = shader if isinstance(shader, ShaderProgram) else program_of(shader)
        if program and program.attributes.keys().isdisjoint(trust.positions):
            raise ValueError(
                f"the program has no attribute {trust.positions[0]!r}; name one of {', '.join(program.attributes)}"
            )
        if shader in self.group_map:  # of equal groups, the batch keeps the first
            shader = next(group for group in self.group_map if group == shader)
        self._trusted[shader] = trust
        self.invalidate()

    def set_bounds(self, vertex_list: Any, low: ArrayLike, high: ArrayLike) -> None:
        """Promises that a list is drawn inside this box, after its group's `matrix` if it has one."""
        box = checked_box((low, high))  # type: ignore[arg-type]
        tracker = self._trackers.get(getattr(vertex_list, "domain", None))
        region = tracker and tracker.region_of(vertex_list)
        if tracker and not getattr(vertex_list, "index_count", vertex_list.count):
            return
        if not tracker or not region:
            raise ValueError("that is not a vertex list of plain triangles in this batch")
        if not tracker.has_declared_bounds:
            self.invalidate()
        region.declared = box
        tracker.outdate(region)

    def draw(self, view: ArrayLike | None = None, projection: ArrayLike | None = None, *, key: Hashable = None) -> None:
        """The matrices are the shaders' own, by default the window's. Give each view of a frame its own `key`."""
        while self._draw_list_dirty or self._changed:
            if self._draw_list_dirty:
                self._replan()
            self._follow_lists()
        self.stats = stats = FrameStats(self.options.engine, self.stats.frame + 1)
        window = next((each for each in pyglet.app.windows if each.context is pyglet.gl.current_context), None)
        if self._segments and window is None and (view is None or projection is None):
            raise ValueError("no pyglet window is current, so draw needs a view and a projection")
        cursor = Cursor()
        for step in self._steps:
            cursor.move_to(step.base)
            if isinstance(step, Segment):
                step.draw(Request(window, view, projection, key, stats, self.timeline))
            elif step.domain:
                step.domain.draw(step.mode)
        cursor.move_to(())
        self._recent.add(stats)

    def release(self) -> None:
        """Frees the GL objects used for culling. A later draw makes them again."""
        for segment in self._segments.values():
            segment.release()

    def get_domain(self, indexed: bool, instanced: bool, mode: int, group: Any, attributes: dict[str, Any]) -> Any:
        domain = super().get_domain(indexed, instanced, mode, group, attributes)
        # Strips join up when pyglet merges them, and lines and points have a width.
        if domain not in self._trackers and mode == pyglet.gl.GL_TRIANGLES and not instanced:
            self._trackers[domain] = Tracker(domain, self._changed)
        return domain

    def migrate(self, vertex_list: Any, mode: int, group: Any, batch: Any) -> None:
        tracker = self._trackers.get(vertex_list.domain)
        region = tracker and tracker.region_of(vertex_list)
        super().migrate(vertex_list, mode, group, batch)
        if region and region.declared is not None and vertex_list.domain in getattr(batch, "_trackers", ()):
            batch.set_bounds(vertex_list, *to_corners(region.declared))

    def _follow_lists(self) -> None:
        changed = list(self._changed)
        self._changed.clear()
        for tracker in changed:
            freed = tracker.freed_regions
            tracker.freed_regions = []
            measured = tracker.measure()
            for segment in self._segments.values():
                segment.members.note(tracker, freed, measured)
            if tracker not in self._misaligned and any(region.size % 3 for region in measured):
                self._misaligned.add(tracker)  # pyglet makes triangles across the ends of such lists
                self.invalidate()

    def _replan(self) -> None:
        self._update_draw_list()  # sorts the groups, and drops empty domains
        live = {domain for domains in self.group_map.values() for domain in domains.values()}
        self._trackers = {domain: tracker for domain, tracker in self._trackers.items() if domain in live}
        self._misaligned &= set(self._trackers.values())
        draws = self._walk(self.top_groups, (), Placements(self._trusted))
        stretches = [(stretch, list(same)) for stretch, same in groupby(draws, lambda draw: draw.stretch)]
        sizes = Counter(
            {
                index: sum(len(draw.member.tracker.regions) for draw in same if draw.member)
                for index, (stretch, same) in enumerate(stretches)
                if stretch
            }
        )
        culled = dict(sizes.most_common(tuning.MOST_SEGMENTS))
        repeats = Counter[Hashable]()
        old = self._segments
        self._segments = {}
        self._steps = []
        for index, (stretch, same) in enumerate(stretches):
            if index not in culled:
                self._steps += [draw._replace(member=None) for draw in same]
                continue
            repeats[stretch] += 1
            name = stretch, repeats[stretch]  # the same as before, so that what was learnt is kept
            self._segments[name] = segment = old.pop(name, None) or Segment(self._ctx, self.options)
            segment.assign(*_contents(same))
            self._steps.append(segment)
        for segment in old.values():
            segment.release()

    def _walk(self, groups: list[Any], above: Chain, placements: Placements) -> Iterator[_Draw]:
        for group in groups:
            if group.visible:
                chain = (*above, group)
                for (_, _, mode, _), domain in self.group_map[group].items():
                    yield _Draw(chain, domain, mode, self._member(chain, domain, placements))
                below = list(self._walk(self.group_children.get(group, []), chain, placements))
                if not (below or self.group_map[group] or is_stock(group) or placements.trust_in(group)):
                    below = [_Draw(chain, None, 0, None)]  # a Batch sets it all the same, and it may clear or draw
                yield from below

    def _member(self, chain: Chain, domain: Any, placements: Placements) -> Member | None:
        tracker = self._trackers.get(domain)
        if tracker is None or tracker in self._misaligned:
            return None
        placement = placements.of(chain, tracker.has_declared_bounds)
        if placement is None:
            return None
        tracker.measure_from(placement.trust.positions)
        # A group about which nothing is known is set once, as in a Batch, with the segment inside it.
        depth = len(chain) - 1
        while depth and (is_stock(chain[depth - 1]) or placements.trust_in(chain[depth - 1])):
            depth -= 1
        return Member(
            tracker,
            chain[depth:],
            chain[-1],
            placement,
            placements.is_plain_model(chain[depth:]),
            binds_texture(chain[-1]),
        )


def _contents(stretch: list[_Draw]) -> tuple[Chain, list[Member]]:
    """A segment's base and members. A game's group that holds them all joins the base, and is set once."""
    members = [draw.member for draw in stretch if draw.member]
    chain = stretch[0].chain
    if all(draw.chain[-1] is chain[-1] for draw in stretch) and not all(map(is_stock, members[0].chain)):
        return chain, [replace(member, chain=()) for member in members]
    return stretch[0].base, members
