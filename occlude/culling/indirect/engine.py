"""The indirect engine: the GPU tests boxes and writes its own draws, and Python's work does not grow with the scene.

A pass draws what was visible in the last frame, and tests its boxes and those of the nodes around
it against that depth. Nodes that pass are tested more closely in a fixed number of rounds, the last
of which goes down to the leaves. What newly passes is drawn.
"""

from typing import NamedTuple

import numpy as np

from ... import tuning
from ...drawing.gpu_scene import GpuScene
from ...gl.async_readback import AsyncReadback
from ...gl.context import Context
from ...gl.target import host_is_querying
from ...options import Options
from ...scene.style import Kind
from ...spatial import boxes
from ...spatial.arrays import NOTHING, distinct
from ...spatial.bvh import OBJECTS, TRIANGLES, is_leaf
from ...spatial.types import Mask, NodeIds, Slots
from ...stats import FrameStats
from ..baselines import FrustumEngine
from ..engine import Engine, Frame
from ..frustum import Frustum
from ..walk import descend
from .fallback import QueryFallback
from .passes import Passes, Stage, parse_results
from .scene import IndirectScene

ROUNDS = (Stage.REFINE, Stage.REFINE, Stage.LEAVES, Stage.FINISH)


class _Sent(NamedTuple):
    """A frame whose results are on their way back."""

    frame: int
    frustum: Frustum
    version: int
    stats: FrameStats
    objects: int  # that were left to the GPU
    triangles: int


class IndirectEngine(Engine):
    """Draws the opaque meshes. All else goes to `QueryFallback`."""

    def __init__(self, context: Context, gpu_scene: GpuScene, options: Options) -> None:
        super().__init__(gpu_scene.objects.bvh)
        self._context = context
        self._gpu_scene = gpu_scene
        self._scene = context.shared.acquire((IndirectScene, gpu_scene), lambda: IndirectScene(context, gpu_scene))
        self._passes = Passes(context, self._scene)
        self._readback: AsyncReadback[_Sent] = AsyncReadback(context)
        self._fallback = QueryFallback(context, gpu_scene.objects, options)
        self._frame = self._cut_at = self._latency = 0
        self._stamp = 1
        self._frustum: Frustum | None = None
        self._answer: tuple[_Sent, Slots] | None = None  # with the slots that were visible then

    def draw(self, frame: Frame) -> None:
        frame.begin_phase("harvest")
        self._frame += 1
        self._harvest()
        if host_is_querying(self._context):  # the boxes would count towards the host's samples
            self._forget()
            self._frustum = None
            return FrustumEngine(self._bvh).draw(frame)
        self._scene.update()
        self._fallback.update()
        limits = self._plan_waves(frame)
        for number, limit in enumerate(limits, 1):
            frame.begin_phase("draw")
            self._passes.traverse(Stage.START, frame.queue, limit)
            if number == len(limits):
                self._fallback.draw(frame)
            frame.begin_phase("test")
            for stage in ROUNDS:
                self._passes.test(frame.frustum)
                self._passes.traverse(stage, frame.queue, limit)
        if limits:
            self._request_results(frame)
        else:
            self._fallback.draw(frame)
        frame.stats.frames_in_flight = max(frame.stats.frames_in_flight, len(self._readback.in_flight))
        frame.stats.latency = max(frame.stats.latency, self._latency)

    def poll(self) -> None:
        self._fallback.engine.poll()

    def not_occluded(self) -> NodeIds:
        bvh = self._bvh
        objects = self._gpu_scene.objects
        others = self._fallback.not_occluded()
        if self._answer is None or self._frustum is None or self._answer[0].frame < self._cut_at:
            return bvh.roots
        sent, visible = self._answer
        newer = bvh.born_since(sent.version)
        meshes = np.concatenate([visible, self._untested_in(sent.frustum, self._frustum)])
        slots = np.concatenate([meshes[objects.kinds_of(meshes) == Kind.MESH], newer[is_leaf(newer)], others])
        return distinct(slots[bvh.count[slots] > 0])

    def drawn_by_gpu(self) -> Slots:
        return self._passes.read_results().visible if self._scene.multi_draws else NOTHING

    def watch(self, slots: Slots | int, in_bulk: bool = False) -> None:
        self._fallback.engine.watch(slots, in_bulk)

    def release(self) -> None:
        for part in (self._fallback.engine, self._passes, self._readback):
            part.release()
        self._context.shared.release((IndirectScene, self._gpu_scene))

    def _forget(self) -> None:
        """Nothing counts as seen in the last frame."""
        self._stamp += 1
        self._cut_at = self._frame

    def _plan_waves(self, frame: Frame) -> list[float]:
        """The depth up to which each wave goes."""
        is_first = self._frustum is None
        self._frustum = frame.frustum
        if not self._scene.multi_draws:
            return []
        reach = boxes.farthest_distance(self._bvh.boxes[self._bvh.roots].max(axis=0), frame.frustum.view.origin)
        if frame.motion.is_cut(tuning.CUT_SHARE_OF_SCENE * reach):
            self._forget()
        self._stamp += 1
        is_lost = self._passes.begin_frame(frame.frustum, frame.queue, self._stamp)
        is_cold = is_first or is_lost or self._cut_at == self._frame or frame.motion.turn > tuning.SHARP_TURN
        return [share * reach for share in tuning.WAVE_REACHES if is_cold] + [1e30]

    def _request_results(self, frame: Frame) -> None:
        whole = self._bvh.load[self._bvh.roots].sum(axis=0)
        objects, triangles = (int(whole[column]) - self._fallback.bvh.total(column) for column in (OBJECTS, TRIANGLES))
        frame.stats.add_undecided(objects, triangles)
        sent = _Sent(self._frame, frame.frustum, self._bvh.version, frame.stats, objects, triangles)
        self._readback.request(self._passes.work, self._passes.result_words, sent)

    def _harvest(self) -> None:
        for words, sent in self._readback.poll():
            results = parse_results(words)
            sent.stats.add_drawn(results.objects, results.triangles)
            sent.stats.add_undecided(-sent.objects, -sent.triangles)
            sent.stats.boxes += results.boxes
            self._answer = sent, results.visible
            self._latency = self._frame - sent.frame

    def _untested_in(self, earlier: Frustum, now: Frustum) -> Slots:
        """The objects now in the frustum that the earlier view did not test, or tested at another level of detail."""
        bvh = self._bvh
        has_ranges = self._gpu_scene.has_distance_ranges

        def may_hold_some(nodes: NodeIds) -> Mask:
            return now.overlaps(bvh.boxes[nodes]) & (has_ranges | ~earlier.contains(bvh.boxes[nodes]))

        reached = descend(bvh, bvh.roots, may_hold_some)
        slots = reached[is_leaf(reached) & may_hold_some(reached)]
        was_tested = earlier.overlaps(bvh.boxes[slots]) & self._gpu_scene.objects.in_range(slots, earlier.view.origin)
        return slots[~was_tested]
