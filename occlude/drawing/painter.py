"""Draws what an engine has chosen: opaque items at once, transparent ones last and far to near."""

from typing import NamedTuple

import numpy as np

from ..gl.context import Context
from ..scene.arrays import Array, ranges, run_starts
from ..scene.bvh import TRIANGLES
from ..scene.material import Light
from ..scene.style import BLENDED_MESH, CALL, MESH, TRANSPARENT_CALL, UNDRAWN
from ..scene.view import Sighting, View
from ..stats import FrameStats
from . import runs
from .game import Game
from .gates import Gates
from .resources import Resources
from .submit import Submitter

_UNGATED = [0]
_MOST_TRANSPARENT_GATES = 512  # changes of predicate among transparent items; past this they go ungated
_FIRST_CALLS = 16  # made under predicates before another poll; the number doubles


class Canvas(NamedTuple):
    """All that a frame is drawn with."""

    context: Context
    resources: Resources
    game: Game
    view: View
    light: Light
    layers: int
    shading: str


class _Deferred(NamedTuple):
    slots: Array
    queries: Array
    gates: Gates | None


class Painter:
    """Lives for one frame, which `finish` ends."""

    def __init__(self, canvas: Canvas, stats: FrameStats) -> None:
        self._context, self.resources, self._game, self._view, light, layers, shading = canvas
        self._items, self._bvh, self._stats = self.resources.items, self.resources.items.bvh, stats
        self.submitter = Submitter(self._context, self.resources, self._view, light, shading, stats)
        on_layers = self._items.layers & layers != 0
        self.kinds = np.where(on_layers, self._items.kinds, UNDRAWN)
        self._only_meshes = self.resources.only_meshes and on_layers[: 2 * self._items.styles.limit].all()
        self._deferred: list[_Deferred] = []

    def draw(self, seen: Sighting) -> None:
        if not len(seen.nodes):
            return
        if self.resources.ranged:
            seen = seen.where(self._items.in_range(seen.nodes, self._view.origin))
        if self._only_meshes:
            self._draw_meshes(seen.nodes, seen.depth)
            return
        kinds = self.kinds[self._items.state[seen.nodes]]
        self._draw_meshes(seen.nodes[kinds == MESH], seen.depth[kinds == MESH])
        if len(calls := (kinds == CALL).nonzero()[0]):
            self._call(seen.nodes[calls[np.lexsort((seen.nodes[calls], seen.depth[calls]))]])
        if len(later := seen.nodes[kinds % 2 == 1]):
            self._deferred.append(_Deferred(later, np.zeros(len(later), np.intp), None))

    def draw_gated(self, nodes: Array, queries: Array, gates: Gates) -> None:
        """Submits all below `nodes`, each under the query whose number `queries` gives."""
        starts, counts = self._bvh.start[nodes], self._bvh.count[nodes]
        gates.submitted(queries, self._bvh.load.take(nodes, axis=0))
        others = []
        # Levels of detail are chosen item by item, which a subtree's ready-made runs do not allow.
        if counts.max() > runs.LARGEST_PICKED_NODE and not self.resources.ranged:
            layout = self.resources.layout()
            whole = layout.covers(starts, counts)
            if whole.any():
                others.append(
                    self._draw_laid_out(layout, layout.runs(starts[whole], counts[whole], queries[whole]), gates)
                )
                nodes, queries = nodes[~whole], queries[~whole]
        slots, queries = self._bvh.leaves_with(nodes, queries)
        if self.resources.ranged:
            chosen = self._items.in_range(slots, self._view.origin)
            gates.submitted(queries[~chosen], -self._bvh.load[slots[~chosen]])
            slots, queries = slots[chosen], queries[chosen]
        if not self._only_meshes:
            is_mesh = self.kinds[self._items.state[slots]] == MESH
            others.append((slots[~is_mesh], queries[~is_mesh]))
            slots, queries = slots[is_mesh], queries[is_mesh]
        if len(slots):
            self.submitter.stream(*runs.batched(self.resources.batching, slots, queries), gates.batch.names)
        if not self._only_meshes:
            slots, queries = map(np.concatenate, zip(*others, strict=True))
            self._gate_others(slots, queries, gates)

    def finish(self) -> None:
        """Draws the transparent items. Depth has only come nearer, so the queries so far hold for them."""
        if not self._deferred:
            return
        names, unanswered = [0], []
        all_slots, all_queries = [], []
        for slots, queries, gates in self._deferred:
            if gates and not gates.answered():
                unanswered.append((gates, len(names)))
                queries = queries + len(names)
                names += gates.batch.names
            elif gates:
                slots = slots[gates.batch.passed[queries]]
                queries = np.zeros(len(slots), np.intp)
            all_slots.append(slots)
            all_queries.append(queries)
        slots, queries = np.concatenate(all_slots), np.concatenate(all_queries)
        if not len(slots):
            return
        sequence = self._game.sequence(slots)
        order = np.lexsort((slots, -self._view.distances(self._bvh.boxes[slots]) if sequence is None else sequence))
        slots, queries = slots[order], queries[order]
        changes = run_starts(queries)
        if len(changes) > _MOST_TRANSPARENT_GATES:
            queries[changes[_MOST_TRANSPARENT_GATES] :] = 0
        self._draw_in_order(slots, queries, names)
        self._count(slots[queries == 0])
        for gates, first in unanswered:
            mine = (queries >= first) & (queries < first + len(gates.batch.names))
            gates.submitted(queries[mine] - first, self._bvh.load[slots[mine]])

    def _draw_meshes(self, slots: Array, depth: Array) -> None:
        if len(slots):
            # Near to far in bands, within which meshes are instanced: 16 as depth doubles, or one
            # where each run costs a call.
            band = np.maximum(depth, 0).astype(np.float32).view(np.int32) >> (19 if self._context.multi_draw else 23)
            self.submitter.stream(
                *runs.batched(self.resources.batching, slots, np.zeros(len(slots), np.intp), band), _UNGATED
            )
            self._count(slots)

    def _draw_laid_out(self, layout: runs.Layout, found: runs.Runs, gates: Gates) -> tuple[Array, Array]:
        """Returns the items that are not opaque meshes, with their queries."""
        is_mesh = self.kinds[found.state] == MESH
        if is_mesh.any():
            self.submitter.submit(self.resources.layout_slots, runs.select(found, is_mesh), gates.batch.names)
        others = runs.select(found, ~is_mesh)
        return layout.slots[ranges(others.first, others.length)], others.gate.repeat(others.length)

    def _gate_others(self, slots: Array, queries: Array, gates: Gates) -> None:
        if not len(slots):
            return
        gates.submitted(queries, -self._bvh.load[slots])  # they are counted when they are drawn
        kinds = self.kinds[self._items.state[slots]]
        if (later := kinds % 2 == 1).any():
            self._deferred.append(_Deferred(slots[later], queries[later], gates))
        slots, queries = slots[kinds == CALL], queries[kinds == CALL]
        # A call costs Python whatever the GPU decides, so cull it by the frustum, and keep looking for the answers.
        inside = self._view.in_frustum(self._bvh.boxes[slots])
        slots, queries = slots[inside], queries[inside]
        names, size = np.array(gates.batch.names), _FIRST_CALLS
        while len(slots) and not gates.answered():
            self._call(slots[:size], names[queries[:size]])
            gates.submitted(queries[:size], self._bvh.load[slots[:size]])
            slots, queries, size = slots[size:], queries[size:], size * 2
        if len(slots):
            self._call(slots[gates.batch.passed[queries]])

    def _draw_in_order(self, slots: Array, queries: Array, names: list[int]) -> None:
        kinds, name_array = self.kinds[self._items.state[slots]], np.array(names)
        starts = run_starts(kinds).tolist()
        for part in map(slice, starts, [*starts[1:], None]):
            if kinds[part.start] == BLENDED_MESH:
                self.submitter.stream(*runs.in_sequence(self.resources.batching, slots[part], queries[part]), names)
            elif kinds[part.start] == TRANSPARENT_CALL:
                self._call(slots[part], name_array[queries[part]], in_order=True)

    def _call(self, slots: Array, names: Array | None = None, in_order: bool = False) -> None:
        if not len(slots):
            return
        if names is None:
            names = np.zeros(len(slots), np.intp)
            self._count(slots)
        self._context.lend()
        self._stats.calls += self._game.draw(slots, names, in_order)

    def _count(self, slots: Array) -> None:
        self._stats.objects_drawn += len(slots)
        self._stats.triangles_drawn += int(self._bvh.load[slots, TRIANGLES].sum())
