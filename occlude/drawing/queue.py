"""Draws what an engine has chosen: opaque objects at once, transparent ones last and far to near."""

from collections.abc import Callable
from functools import partial
from itertools import accumulate, pairwise
from time import perf_counter
from typing import NamedTuple

import numpy as np

from .. import tuning
from ..scene.states import style_id_of
from ..scene.style import Kind, is_transparent
from ..spatial.arrays import joined_columns, run_starts
from ..spatial.bvh import TRIANGLES
from ..spatial.types import Floats, Integers, Mask, QueryNames, Slots
from ..stats import FrameStats
from .frame_context import FrameContext, Spent
from .meshes import NO_PREDICATES, MeshDrawer
from .predicates import GroupedSlots, Predicates, load_by_group
from .recording import Recording
from .runs import batch_order

_MANTISSA_BITS = 23


class _HeldBack(NamedTuple):
    """Transparent objects. Without predicates they are to be drawn outright."""

    objects: GroupedSlots
    predicates: Predicates | None


class DrawQueue:
    """Lives for one frame, which `draw_transparent` ends. It knows nothing of why an object was chosen."""

    def __init__(self, drawing: FrameContext, stats: FrameStats) -> None:
        self._drawing = drawing
        self._context = drawing.context
        self._host = drawing.host
        self._view = drawing.view
        self._scene = scene = drawing.gpu_scene
        self._objects = scene.objects
        self._bvh = scene.objects.bvh
        self._stats = stats
        self._held_back: list[_HeldBack] = []
        self._has_called = False
        self.kinds = scene.kinds_on(drawing.look.layers, drawing.look.meshes_alone)
        self.spent = Spent()
        self.meshes = MeshDrawer(drawing, stats, self.spent)

    @property
    def holds_predicated(self) -> bool:
        """Whether transparent objects wait for answers."""
        return any(held.predicates for held in self._held_back)

    def would_draw(self, slots: Slots) -> Mask | slice:
        """Selects the objects that draw something on this view's layers, and at their distance."""
        if self.kinds.only_meshes and not self._scene.styles.has_distance_ranges:
            return slice(None)
        return (self.kinds.of(slots) != Kind.VOLUME) & self._objects.in_range(slots, self._view.lod_origin)

    def draw(self, slots: Slots, depth: Floats | None = None) -> None:
        """Draws objects outright: roughly near to far if their `depth` is given, and otherwise in a fixed order."""
        if not len(slots):
            return
        depth = np.zeros(len(slots)) if depth is None else depth
        if self._scene.styles.has_distance_ranges:
            chosen = self._objects.in_range(slots, self._view.lod_origin)
            slots, depth = slots[chosen], depth[chosen]
        if self.kinds.only_meshes:
            self._draw_meshes(slots, depth)
            return
        kinds = self.kinds.of(slots)
        meshes = kinds == Kind.MESH
        calls = kinds == Kind.CALL
        self._draw_meshes(slots[meshes], depth[meshes])
        self.call(slots[calls][np.lexsort((slots[calls], depth[calls]))])
        if len(later := slots[is_transparent(kinds)]):
            self._held_back.append(_HeldBack(GroupedSlots(later, np.zeros(len(later), np.intp)), None))

    def replay(self, recording: Recording, predicates: Predicates | None = None) -> GroupedSlots:
        """Draws a recording's opaque meshes, each group under its predicate. Returns its other objects."""
        recording.update(self.kinds, self._view.lod_origin)
        if recording.command_lists:
            names = predicates.names.tolist() if predicates else NO_PREDICATES
            for commands in recording.command_lists:
                self.meshes.draw(commands, names)
            if predicates:
                predicates.count(recording.load)
            else:
                self._stats.add_drawn(*recording.load[:, 0].tolist())
        return recording.others

    def hold_back_transparent(self, objects: GroupedSlots, predicates: Predicates) -> GroupedSlots:
        """Keeps the transparent ones for the end of the frame, and returns the host's opaque ones."""
        kinds = self.kinds.of(objects.slots)
        if np.count_nonzero(later := is_transparent(kinds)):
            self._held_back.append(_HeldBack(objects.take(later), predicates))
        return objects.take(kinds == Kind.CALL)

    def call(self, slots: Slots) -> None:
        """Has the host draw its opaque objects, outright."""
        if len(slots):
            self._count_drawn(slots)
            self._call(slots, np.zeros(len(slots), np.intp), in_order=False)

    def call_predicated(self, calls: GroupedSlots, predicates: Predicates) -> None:
        self._count_undecided(calls, predicates)
        self._call(calls.slots, predicates.names[calls.groups], in_order=False)

    def may_redraw(self, slots: Slots) -> Mask:
        """Which are opaque meshes that would land where they did. A `Shader` may have other uniforms by now."""
        batching = self._scene.batching
        with_shader = [style_id for style_id, (style, _) in batching.styles.values.items() if style.shader]
        return (self.kinds.of(slots) == Kind.MESH) & ~np.isin(style_id_of(batching.states(slots)), with_shader)

    def prepare_redraw(self, slots: Slots) -> Callable[[], None]:
        """Returns a function that draws these opaque meshes, without counting them. It is for timing the GPU."""
        no_groups = np.zeros(len(slots), np.intp)
        self._scene.scratch_commands.record(slots[batch_order(self._scene.batching, slots, no_groups)], no_groups)
        uncounted = MeshDrawer(self._drawing, FrameStats("redraw", 0), Spent())
        return partial(uncounted.draw, self._scene.scratch_commands)

    def draw_transparent(self) -> None:
        """Depth has only come nearer since the frame's queries, so they hold for these objects too."""
        if not self._held_back:
            return
        parts = [self._still_undecided(held) for held in self._held_back]
        slots, names = joined_columns(*((objects.slots, names) for objects, names in parts))
        if not len(slots):
            return
        sequence = self._host.sequence(slots)
        order = np.lexsort((slots, -self._view.distances(self._bvh.boxes[slots]) if sequence is None else sequence))
        changes = run_starts(names[order])
        if len(changes) > tuning.MOST_TRANSPARENT_PREDICATES:
            names[order[changes[tuning.MOST_TRANSPARENT_PREDICATES] :]] = 0
        self._count_drawn(slots[names == 0])
        ends = accumulate(len(objects.slots) for objects, _ in parts)
        for (objects, _), (_, predicates), end in zip(parts, self._held_back, ends, strict=True):
            if predicates and not predicates.batch.answered:
                self._count_undecided(objects.take(names[end - len(objects.slots) : end] != 0), predicates)
        self._draw_in_order(slots[order], names[order])

    def _still_undecided(self, held: _HeldBack) -> tuple[GroupedSlots, QueryNames]:
        """Leaves out the objects that are known to be hidden, and gives the others' predicates."""
        objects, predicates = held
        if predicates and not predicates.batch.answered:
            return objects, predicates.names[objects.groups]
        if predicates:
            objects = objects.take(predicates.passed[objects.groups])
        return objects, np.zeros(len(objects.slots), np.intp)

    def _draw_in_order(self, slots: Slots, names: QueryNames) -> None:
        kinds = self.kinds.of(slots)
        for start, end in pairwise([*run_starts(kinds).tolist(), len(slots)]):
            if kinds[start] == Kind.BLENDED_MESH:
                distinct_names, groups = np.unique(names[start:end], return_inverse=True)
                self._draw_in_sequence(slots[start:end], groups, distinct_names.tolist())
            else:
                self._call(slots[start:end], names[start:end], in_order=True)

    def _draw_meshes(self, slots: Slots, depth: Floats) -> None:
        if len(slots):
            order = batch_order(self._scene.batching, slots, _depth_bands(depth, self._context.can.multi_draw))
            self._draw_in_sequence(slots[order], np.zeros(len(slots), np.intp), NO_PREDICATES)
            self._count_drawn(slots)

    def _draw_in_sequence(self, slots: Slots, groups: Integers, names: list[int]) -> None:
        self._scene.scratch_commands.record(slots, groups)
        self.meshes.draw(self._scene.scratch_commands, names)

    def _call(self, slots: Slots, names: QueryNames, in_order: bool) -> None:
        if not (self._has_called and self._context.state.is_lent):  # objects that may be culled put their state back
            self._context.lend()
        self._has_called = True
        started = perf_counter()
        with self._context.conditional.around_host_draws():
            calls = self._host.draw(self._context, slots, names, in_order)
        self._stats.calls += calls
        self.spent.calls += calls
        self.spent.call_seconds += perf_counter() - started

    def _count_drawn(self, slots: Slots) -> None:
        self._stats.add_drawn(len(slots), self._bvh.load[slots, TRIANGLES].sum())

    def _count_undecided(self, objects: GroupedSlots, predicates: Predicates) -> None:
        predicates.count(load_by_group(self._bvh.load[objects.slots], objects.groups, len(predicates.names)))


def _depth_bands(depth: Floats, multi_draw: bool) -> Integers:
    """Objects in one band are instanced together. The bands are the leading bits of the depth as a float32."""
    bits = tuning.DEPTH_BAND_BITS if multi_draw else 0  # without it, each run costs a call
    return np.maximum(depth, 0).astype(np.float32).view(np.int32) >> (_MANTISSA_BITS - bits)
