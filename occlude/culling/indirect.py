"""The indirect engine: the GPU tests boxes and writes its own draws, and Python's work does not grow with the scene.

A pass draws what was visible in the last frame, and tests its boxes and those of the nodes around
it against that depth. Nodes that pass are tested more closely in a fixed number of rounds, the last
of which goes down to the leaves. What newly passes is drawn.
"""

from typing import NamedTuple

import numpy as np

from ..drawing.gpu_scene import GpuScene
from ..drawing.gpu_view import FINISH, LEAVES, REFINE, START, GpuView, read_results
from ..drawing.painter import Painter
from ..drawing.resources import Resources
from ..gl.context import Context
from ..gl.mailbox import Mailbox
from ..scene.arrays import NOTHING, Array, distinct
from ..scene.bvh import OBJECTS, TRIANGLES
from ..scene.style import MESH
from ..scene.view import View
from ..stats import FrameStats
from .baselines import FrustumEngine
from .engine import States
from .queries import QueryEngine
from .remainder import Remainder

ROUNDS = (REFINE, REFINE, LEAVES, FINISH)
# With nothing to predict from, passes go from near to far. These are their reaches, as shares of the scene's.
WAVES = (3.0**-5, 3.0**-4, 3.0**-3, 3.0**-2, 3.0**-1, np.inf)
JUMP, JUMP_SHARE, SHARP_TURN = 4.0, 0.005, 0.7  # a step this many times the last, and this share of the scene, is a cut


class _Sent(NamedTuple):
    frame: int
    view: View
    version: int
    stats: FrameStats
    undecided: tuple[int, int]


class IndirectEngine(FrustumEngine):
    def __init__(self, context: Context, resources: Resources, ring_size: int, lagged: bool) -> None:
        super().__init__(resources.items.bvh)
        self._context, self._resources, self._items = context, resources, resources.items
        self._scene = context.share((GpuScene, resources), lambda: GpuScene(context, resources))
        self._gpu, self._mailbox = GpuView(context, self._scene), Mailbox(context)
        self._remainder = Remainder(self._items)
        self._ring = QueryEngine(context, self._remainder.bvh, ring_size, lagged)
        self._frame, self._stamp, self._cut_at, self._latency = 0, 1, 0, 0
        self._view: View | None = None
        self._step = 0.0
        self._answer: tuple[_Sent, Array] | None = None  # with the slots that were visible then

    def draw(self, view: View, painter: Painter, stats: FrameStats) -> None:
        self._context.mark("harvest")
        self._frame += 1
        self._collect()
        if self._context.host_is_querying():  # the boxes would count towards the host's samples
            self._stamp, self._cut_at, self._view = self._stamp + 1, self._frame, None
            return super().draw(view, painter, stats)
        self._scene.update()
        self._remainder.update()
        limits = self._plan_waves(view, painter)
        for number, limit in enumerate(limits, 1):
            self._context.mark("draw")
            self._gpu.traverse(START, painter, limit)
            if number == len(limits):
                self._draw_remainder(view, painter, stats)
            self._context.mark("test")
            for stage in ROUNDS:
                self._gpu.test(view)
                self._gpu.traverse(stage, painter, limit)
        if limits:
            self._post(view, stats)
        else:
            self._draw_remainder(view, painter, stats)
        stats.frames_in_flight = max(stats.frames_in_flight, len(self._mailbox.in_flight))
        stats.latency = max(stats.latency, self._latency)

    def not_occluded(self) -> Array:
        bvh, items = self._bvh, self._items
        self._remainder.bvh.reserve(bvh.capacity)  # any slot may be asked about before the next frame
        others = self._remainder.bvh.leaves(self._ring.not_occluded())
        if self._answer is None or self._view is None or self._answer[0].frame < self._cut_at:
            return bvh.roots
        sent, visible = self._answer
        newer = (
            (bvh.born[: items.used] > sent.version).nonzero()[0] if bvh.structure_version > sent.version else NOTHING
        )
        meshes = np.concatenate([visible, *self._newly_in_frustum(self._view, sent.view)])
        slots = np.concatenate([meshes[items.kinds[items.state[meshes]] == MESH], newer, others])
        return distinct(slots[bvh.count[slots] > 0])

    def drawn_by_gpu(self) -> Array:
        return (
            read_results(np.frombuffer(self._gpu.work.read(4 * self._gpu.result_words), np.uint32))[1]
            if self._scene.calls
            else NOTHING
        )

    def states(self, view: View) -> States:
        states = super().states(view)
        kept = np.isin(states["visible"], self._bvh.leaves(self.not_occluded()))
        return states | {"visible": states["visible"][kept], "occluded": states["visible"][~kept]}

    def watch(self, slots: Array | int, in_bulk: bool = False) -> None:
        self._ring.watch(slots, in_bulk)

    def release(self) -> None:
        for part in (self._ring, self._gpu, self._mailbox):
            part.release()
        self._context.unshare((GpuScene, self._resources))

    def _plan_waves(self, view: View, painter: Painter) -> list[float]:
        last, self._view = self._view, view
        if not self._scene.calls:
            return []
        roots = self._bvh.boxes[self._bvh.roots].max(axis=0)
        reach = float(np.linalg.norm(np.maximum(roots[:3] + view.origin, roots[3:] - view.origin)))
        last_step, self._step = self._step, float(np.linalg.norm(view.origin - last.origin)) if last else 0.0
        if self._step > max(JUMP * last_step, JUMP_SHARE * reach):
            self._stamp, self._cut_at = self._stamp + 1, self._frame  # nothing counts as seen in the last frame
        self._stamp += 1
        is_cold = self._gpu.begin_frame(view, painter, self._stamp) or self._cut_at == self._frame
        is_cold = is_cold or last is None or last.forward @ view.forward < SHARP_TURN
        return [min(share * reach, 1e30) for share in (WAVES if is_cold else WAVES[-1:])]

    def _draw_remainder(self, view: View, painter: Painter, stats: FrameStats) -> None:
        if len(self._remainder.bvh.roots) or self._ring.is_waiting:
            self._remainder.painter = painter
            self._ring.draw(view, self._remainder, stats)

    def _post(self, view: View, stats: FrameStats) -> None:
        bvh, others = self._bvh, self._remainder.bvh
        objects, triangles = (
            int(bvh.load[bvh.roots, column].sum()) - others.total(column) for column in (OBJECTS, TRIANGLES)
        )
        stats.objects_undecided += objects
        stats.triangles_undecided += triangles
        self._mailbox.post(
            self._gpu.work, self._gpu.result_words, _Sent(self._frame, view, bvh.version, stats, (objects, triangles))
        )

    def _collect(self) -> None:
        for words, sent in self._mailbox.collect():
            (objects, triangles, boxes), visible = read_results(words)
            stats = sent.stats
            stats.objects_drawn += objects
            stats.triangles_drawn += triangles
            stats.boxes += boxes
            stats.objects_undecided -= sent.undecided[0]
            stats.triangles_undecided -= sent.undecided[1]
            self._answer, self._latency = (sent, visible), self._frame - sent.frame

    def _newly_in_frustum(self, view: View, earlier: View) -> list[Array]:
        """The leaves that the earlier view did not test, or tested at another level of detail."""
        bvh, found = self._bvh, []
        nodes = bvh.occupied(bvh.roots)
        while len(nodes):
            boxes = bvh.boxes[nodes]
            nodes = nodes[view.in_frustum(boxes) & (self._resources.ranged | ~earlier.wholly_in_frustum(boxes))]
            leaves = nodes[nodes > 0]
            found.append(
                leaves[~(earlier.in_frustum(bvh.boxes[leaves]) & self._items.in_range(leaves, earlier.origin))]
            )
            nodes = bvh.below(nodes)
        return found
