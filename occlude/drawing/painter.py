"""Draws what an engine has chosen: opaque items at once, blended ones last and far to near."""

from typing import NamedTuple

import numpy as np

from ..scene.arrays import Array, ranges, run_starts
from ..scene.bvh import TRIANGLES
from ..scene.view import Sighting, View
from ..stats import FrameStats
from . import runs
from .gates import Gates
from .resources import Resources
from .submit import Submitter

_UNGATED = [0]
_MOST_BLENDED_GATES = 512  # changes of predicate among blended items; past this they go ungated


class _Deferred(NamedTuple):
    slots: Array
    queries: Array
    gates: Gates | None


class Painter:
    """Lives for one frame, which `finish` ends."""

    def __init__(self, resources: Resources, submitter: Submitter, view: View, stats: FrameStats) -> None:
        self._resources, self._submitter, self._view, self._stats = resources, submitter, view, stats
        self._items, self._bvh = resources.items, resources.items.bvh
        self._any_blended = resources.any_blended
        self._deferred: list[_Deferred] = []

    @property
    def wants_answers(self) -> bool:
        """Whether another poll could spare `finish` some work."""
        return any(entry.gates and not entry.gates.batch.answered for entry in self._deferred)

    def draw(self, seen: Sighting) -> None:
        slots, depth = seen.nodes, seen.depth
        if self._any_blended:
            blended = self._is_blended(slots)
            self._defer(slots[blended], np.zeros(np.count_nonzero(blended), np.intp), None)
            slots, depth = slots[~blended], depth[~blended]
        if len(slots):
            # Near to far in bands, each twice as deep as the last, within which meshes are instanced.
            band = np.maximum(depth, 0).astype(np.float32).view(np.int32) >> 23
            self._submitter.stream(*runs.batched(self._items, slots, np.zeros(len(slots), np.intp), band), _UNGATED)
            self._count(slots)

    def draw_gated(self, nodes: Array, queries: Array, gates: Gates) -> None:
        """Submits all below `nodes`, each under the query whose number `queries` gives."""
        starts, counts = self._bvh.start[nodes], self._bvh.count[nodes]
        gates.submitted(queries, self._bvh.load.take(nodes, axis=0))
        if counts.max() > runs.LARGEST_PICKED_NODE:
            layout = self._resources.layout()
            whole = layout.covers(starts, counts)
            if whole.any():
                self._draw_laid_out(layout, layout.runs(starts[whole], counts[whole], queries[whole]), gates)
                nodes, queries = nodes[~whole], queries[~whole]
        slots, queries = runs.picked(self._items, nodes, queries)
        if self._any_blended:
            blended = self._is_blended(slots)
            self._defer(slots[blended], queries[blended], gates)
            slots, queries = slots[~blended], queries[~blended]
        if len(slots):
            self._submitter.stream(*runs.batched(self._items, slots, queries), gates.batch.names)

    def finish(self) -> None:
        """Draws the blended items. They write no depth, so the queries so far still hold for them."""
        if not self._deferred:
            return
        names, unanswered = [0], []
        all_slots, all_queries = [], []
        for slots, queries, gates in self._deferred:
            if gates and not gates.batch.answered:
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
        order = np.lexsort((slots, -self._view.distances(self._bvh.boxes[slots])))
        slots, queries = slots[order], queries[order]
        changes = run_starts(queries)
        if len(changes) > _MOST_BLENDED_GATES:
            queries[changes[_MOST_BLENDED_GATES] :] = 0
        self._submitter.stream(*runs.in_sequence(self._items, slots, queries), names)
        self._count(slots[queries == 0])
        for gates, first in unanswered:
            mine = (queries >= first) & (queries < first + len(gates.batch.names))
            gates.submitted(queries[mine] - first, self._bvh.load[slots[mine]])

    def _draw_laid_out(self, layout: runs.Layout, found: runs.Runs, gates: Gates) -> None:
        if self._any_blended:
            blended = self._items.blended[found.state]
            later = runs.select(found, blended)
            self._defer(layout.slots[ranges(later.first, later.length)], later.gate.repeat(later.length), gates)
            found = runs.select(found, ~blended)
        if len(found.gate):
            self._submitter.submit(self._resources.layout_slots, found, gates.batch.names)

    def _is_blended(self, slots: Array) -> Array:
        return self._items.blended[self._items.state[slots]]

    def _defer(self, slots: Array, queries: Array, gates: Gates | None) -> None:
        if len(slots):
            self._deferred.append(_Deferred(slots, queries, gates))
            if gates:
                gates.submitted(queries, -self._bvh.load[slots])  # `finish` counts them

    def _count(self, slots: Array) -> None:
        self._stats.objects_drawn += len(slots)
        self._stats.triangles_drawn += int(self._bvh.load[slots, TRIANGLES].sum())
