"""Draws what an engine has chosen: opaque objects at once, transparent ones last and far to near."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .. import tuning
from ..scene.states import state_of
from ..scene.style import Kind, is_transparent
from ..spatial.arrays import NOTHING, joined_columns, ranges, run_starts
from ..spatial.bvh import TRIANGLES, Bvh
from ..spatial.types import Floats, Integers, NodeIds, QueryNames, Slots
from ..stats import FrameStats
from .frame_context import FrameContext
from .meshes import NO_PREDICATES, MeshDrawer
from .predicates import Predicates, Undecided
from .runs import batch_order


class _HeldBack(NamedTuple):
    """Transparent objects. Without predicates they are to be drawn outright."""

    objects: Undecided
    predicates: Predicates | None


class DrawQueue:
    """Lives for one frame, which `draw_transparent` ends. It knows nothing of why an object was chosen."""

    def __init__(self, drawing: FrameContext, stats: FrameStats) -> None:
        self._context = drawing.context
        self._host = drawing.host
        self._view = drawing.view
        self._scene = scene = drawing.gpu_scene
        self._objects = objects = scene.objects
        self._bvh = objects.bvh
        self._stats = stats
        self.meshes = MeshDrawer(drawing, stats)
        on_layers = objects.layers & drawing.look.layers != 0
        self.kinds = np.where(on_layers, objects.kinds, Kind.VOLUME)  # per state; other layers draw nothing
        self._only_meshes = scene.only_opaque_meshes and on_layers[: state_of(objects.styles.limit)].all()
        self._held_back: list[_HeldBack] = []

    @property
    def holds_predicated(self) -> bool:
        """Whether transparent objects wait for answers."""
        return any(held.predicates for held in self._held_back)

    def draw(self, slots: Slots, depth: Floats | None = None) -> None:
        """Draws objects outright, roughly near to far if their `depth` is given."""
        if not len(slots):
            return
        depth = np.zeros(len(slots)) if depth is None else depth
        if self._scene.has_distance_ranges:
            chosen = self._objects.in_range(slots, self._view.origin)
            slots = slots[chosen]
            depth = depth[chosen]
        if self._only_meshes:
            self._draw_meshes(slots, depth)
            return
        kinds = self.kinds[self._objects.state[slots]]
        meshes = kinds == Kind.MESH
        calls = kinds == Kind.CALL
        self._draw_meshes(slots[meshes], depth[meshes])
        self.call(slots[calls][np.lexsort((slots[calls], depth[calls]))])
        if len(later := slots[is_transparent(kinds)]):
            self._held_back.append(_HeldBack(Undecided(later, np.zeros(len(later), np.intp)), None))

    def draw_predicated(self, bvh: Bvh, nodes: NodeIds, queries: Integers, predicates: Predicates) -> Undecided:
        """Submits all below `nodes`, each under the query whose number `queries` gives.

        It returns the host's opaque objects, which it has not drawn: the engine may yet learn that they are hidden.
        """
        others = Undecided(NOTHING, NOTHING)
        # Levels of detail are chosen object by object, which the layout's ready-made runs do not allow.
        may_use_layout = bvh is self._bvh and not self._scene.has_distance_ranges
        if may_use_layout and bvh.count[nodes].max() > tuning.LARGEST_SORTED_NODE:
            whole = self._scene.layout().covers(bvh.start[nodes], bvh.count[nodes])
            if whole.any():
                others = self._draw_laid_out(nodes[whole], queries[whole], predicates)
                nodes = nodes[~whole]
                queries = queries[~whole]
        singles = Undecided(*bvh.leaves_with(nodes, queries))
        if self._scene.has_distance_ranges:
            singles = singles.take(self._objects.in_range(singles.slots, self._view.origin))
        if not self._only_meshes:
            is_mesh = self.kinds[self._objects.state[singles.slots]] == Kind.MESH
            others = Undecided(*joined_columns(others, singles.take(~is_mesh)))
            singles = singles.take(is_mesh)
        if len(singles.slots):
            predicates.count(singles.queries, self._bvh.load.take(singles.slots, axis=0))
            order = batch_order(self._scene.batching, singles.slots, singles.queries)
            self._draw_in_sequence(*singles.take(order), predicates.batch.names)
        if not len(others.slots):
            return others
        kinds = self.kinds[self._objects.state[others.slots]]
        if (later := is_transparent(kinds)).any():
            self._held_back.append(_HeldBack(others.take(later), predicates))
        return others.take(kinds == Kind.CALL)

    def call(self, slots: Slots) -> None:
        """Has the host draw its opaque objects, outright."""
        self._count_drawn(slots)
        self._call(slots, np.zeros(len(slots), np.intp), in_order=False)

    def call_predicated(self, calls: Undecided, predicates: Predicates) -> None:
        predicates.count(calls.queries, self._bvh.load[calls.slots])
        self._call(calls.slots, np.array(predicates.batch.names)[calls.queries], in_order=False)

    def draw_transparent(self) -> None:
        """Depth has only come nearer since the frame's queries, so they hold for these objects too."""
        if not self._held_back:
            return
        (slots, queries), names, unanswered = self._gather_held_back()
        if not len(slots):
            return
        sequence = self._host.sequence(slots)
        order = np.lexsort((slots, -self._view.distances(self._bvh.boxes[slots]) if sequence is None else sequence))
        slots = slots[order]
        queries = queries[order]
        changes = run_starts(queries)
        if len(changes) > tuning.MOST_TRANSPARENT_PREDICATES:
            queries[changes[tuning.MOST_TRANSPARENT_PREDICATES] :] = 0
        self._count_drawn(slots[queries == 0])
        for predicates, first in unanswered:
            own = (queries >= first) & (queries < first + len(predicates.batch.names))
            predicates.count(queries[own] - first, self._bvh.load[slots[own]])
        kinds = self.kinds[self._objects.state[slots]]
        name_array = np.array(names)
        for start, end in pairwise([*run_starts(kinds).tolist(), len(slots)]):
            if kinds[start] == Kind.BLENDED_MESH:
                self._draw_in_sequence(slots[start:end], queries[start:end], names)
            else:
                self._call(slots[start:end], name_array[queries[start:end]], in_order=True)

    def _gather_held_back(self) -> tuple[Undecided, list[int], list[tuple[Predicates, int]]]:
        """Leaves out those known to be hidden, and numbers the queries of the rest in one list of names.

        The last result says where in that list each batch of predicates starts.
        """
        parts = []
        names = [0]
        unanswered = []
        for (slots, queries), predicates in self._held_back:
            if predicates and not predicates.batch.answered:
                unanswered.append((predicates, len(names)))
                parts.append((slots, queries + len(names)))
                names += predicates.batch.names
            else:
                slots = slots[predicates.batch.results[queries]] if predicates else slots
                parts.append((slots, np.zeros(len(slots), np.intp)))
        return Undecided(*joined_columns(*parts)), names, unanswered

    def _draw_meshes(self, slots: Slots, depth: Floats) -> None:
        if len(slots):
            order = batch_order(self._scene.batching, slots, _depth_bands(depth, self._context.can.multi_draw))
            self._draw_in_sequence(slots[order], np.zeros(len(slots), np.intp), NO_PREDICATES)
            self._count_drawn(slots)

    def _draw_in_sequence(self, slots: Slots, queries: Integers, names: list[int]) -> None:
        self._scene.scratch_commands.record(slots, queries)
        self.meshes.draw(self._scene.scratch_commands, names)

    def _draw_laid_out(self, nodes: NodeIds, queries: Integers, predicates: Predicates) -> Undecided:
        """Returns the objects that are not opaque meshes."""
        bvh = self._bvh
        layout = self._scene.layout()
        runs = layout.runs(bvh.start[nodes], bvh.count[nodes], queries)
        is_mesh = self.kinds[runs.state] == Kind.MESH
        rest = runs.take(~is_mesh)
        others = Undecided(layout.slots[ranges(rest.first, rest.length)], rest.query.repeat(rest.length))
        predicates.count(np.append(queries, others.queries), np.concatenate([bvh.load[nodes], -bvh.load[others.slots]]))
        if is_mesh.any():
            self._scene.scratch_commands.record_runs(runs.take(is_mesh), self._scene.layout_entries)
            self.meshes.draw(self._scene.scratch_commands, predicates.batch.names)
        return others

    def _call(self, slots: Slots, names: QueryNames, in_order: bool) -> None:
        if len(slots):
            self._context.lend()
            with self._context.conditional.around_host_draws():
                self._stats.calls += self._host.draw(self._context, slots, names, in_order)

    def _count_drawn(self, slots: Slots) -> None:
        self._stats.add_drawn(len(slots), self._bvh.load[slots, TRIANGLES].sum())


def _depth_bands(depth: Floats, multi_draw: bool) -> Integers:
    """Objects in one band are instanced together. The bands are the leading bits of the depth as a float32."""
    bits = tuning.DEPTH_BAND_BITS if multi_draw else 0  # without it, each run costs a call
    return np.maximum(depth, 0).astype(np.float32).view(np.int32) >> (np.finfo(np.float32).nmant - bits)
