"""The indirect engine: the GPU tests boxes and writes its own draws, and Python's work does not grow with the scene.

A frame draws what was visible in the last one, and tests the boxes of the nodes around that against
its depth. Nodes that pass are tested more closely in a fixed number of rounds, the last of which
goes down to the leaves. What newly passes is drawn.
"""

from typing import NamedTuple

import numpy as np

from ... import tuning
from ...drawing.gpu_scene import GpuScene
from ...gl.async_readback import AsyncReadback
from ...gl.context import Context
from ...options import Options
from ...scene.style import Kind
from ...spatial import boxes
from ...spatial.arrays import NOTHING, distinct
from ...spatial.bvh import OBJECTS, TRIANGLES, is_leaf
from ...spatial.types import Mask, NodeIds, Slots
from ...stats import FrameStats
from ..engine import Frame, OcclusionEngine
from ..frustum import Frustum
from ..walk import descend
from .non_meshes import NonMeshCuller
from .passes import Passes, Results, Stage
from .programs import IndirectPrograms
from .scene import IndirectScene

ROUNDS = (Stage.REFINE, Stage.REFINE, Stage.LEAVES, Stage.FINISH)
_NO_LIMIT = 1e30


class _Sent(NamedTuple):
    """A frame whose results are on their way back."""

    stamp: int
    frame: int
    frustum: Frustum
    version: int
    stats: FrameStats
    objects: int  # that were left to the GPU
    triangles: int


class IndirectEngine(OcclusionEngine):
    """Draws the opaque meshes. All else goes to `NonMeshCuller`."""

    name = "indirect"

    def __init__(self, context: Context, gpu_scene: GpuScene, options: Options) -> None:
        super().__init__(gpu_scene.objects.bvh)
        self._context = context
        self._gpu_scene = gpu_scene
        programs = context.shared.acquire(IndirectPrograms, lambda: IndirectPrograms(context))
        self.scene = context.shared.acquire((IndirectScene, gpu_scene), lambda: IndirectScene(context, gpu_scene))
        self._passes = Passes(context, programs, self.scene)
        self._readback: AsyncReadback[_Sent] = AsyncReadback(context)
        self._non_meshes = NonMeshCuller(context, gpu_scene, options)
        self._frame = self._latency = 0
        self._stamp = self._forgotten_at = 1  # rises by one with each frame, and by one more to forget the last
        self._answer: tuple[_Sent, Results] | None = None
        self._totals = (-1, 0, 0)  # the BVH's version, and the objects and triangles that the GPU decides about

    def draw(self, frame: Frame) -> None:
        self._harvest()
        self.scene.update()
        self._non_meshes.update()
        if self.scene.multi_draws:
            limits = self._plan_waves(frame)
            for number, limit in enumerate(limits):
                frame.begin_phase("draw")
                self._passes.traverse(Stage.BEGIN_WAVE if number else Stage.BEGIN_FRAME, limit, frame.queue.meshes)
                # The host's objects go with the last wave, when there is most to hide behind.
                if limit == _NO_LIMIT:
                    self._non_meshes.draw(frame, self.prices)
                frame.begin_phase("test")
                self._test_and_draw(frame, limit)
            self._request_results(frame)
        else:
            self._non_meshes.draw(frame, self.prices)
        frame.stats.frames_in_flight = max(frame.stats.frames_in_flight, len(self._readback.in_flight))
        frame.stats.latency = max(frame.stats.latency, self._latency)

    def poll(self) -> None:
        self._non_meshes.engine.poll()

    def skip_frame(self) -> None:
        self._harvest()
        self._forget()
        self._non_meshes.engine.skip_frame()

    def visible(self, frustum: Frustum) -> Slots:
        bvh, objects = self._bvh, self._gpu_scene.objects
        if self._answer is None or self._answer[0].stamp <= self._forgotten_at or not self.scene.multi_draws:
            meshes = super().visible(frustum)
            newer = NOTHING
        else:
            sent, results = self._answer
            meshes = np.concatenate([results.visible, self._untested_in(sent.frustum, frustum)])
            newer = bvh.born_since(sent.version)
        meshes = meshes[objects.kinds_of(meshes) == Kind.MESH]
        slots = distinct(np.concatenate([meshes, newer[is_leaf(newer)], self._non_meshes.visible(frustum)]))
        return frustum.hits(bvh.occupied(slots[bvh.count[slots] > 0]), bvh.boxes).nodes

    def drawn_by_gpu(self) -> Slots:
        return self._passes.read_results().visible if self.scene.multi_draws else NOTHING

    def release(self) -> None:
        for part in (self._non_meshes.engine, self._passes, self._readback):
            part.release()
        self._context.shared.release((IndirectScene, self._gpu_scene))
        self._context.shared.release(IndirectPrograms)

    def _harvest(self) -> None:
        self._frame += 1
        for data, sent in self._readback.poll():
            results = Results(data)
            sent.stats.add_drawn(results.objects, results.triangles)
            sent.stats.add_undecided(-sent.objects, -sent.triangles)
            sent.stats.boxes += results.boxes
            self._answer = sent, results
            self._latency = self._frame - sent.frame

    def _forget(self) -> None:
        """Nothing counts as seen in the last frame."""
        self._stamp += 1
        self._forgotten_at = self._stamp

    def _plan_waves(self, frame: Frame) -> list[float]:
        """The depth up to which each wave goes. With nothing to predict from, they go from near to far."""
        motion = frame.motion
        if motion.is_cut(0) and motion.is_cut(tuning.CUT_SHARE_OF_SCENE * self._extent(frame)):
            self._forget()
        is_cold = self._forgotten_at == self._stamp or motion.turn > tuning.SHARP_TURN
        self._stamp += 1
        if self._passes.begin_frame(frame, self._stamp) and not is_cold:
            return [_NO_LIMIT]
        extent = self._extent(frame)
        return [*(share * extent for share in tuning.WAVE_REACHES), _NO_LIMIT]

    def _extent(self, frame: Frame) -> float:
        """How far the scene reaches from the camera."""
        return boxes.farthest_distance(self._bvh.boxes[self._bvh.roots].max(axis=0), frame.frustum.view.origin)

    def _test_and_draw(self, frame: Frame, depth_limit: float) -> None:
        # A wall that one round finds hides what the next would let through, if it is drawn in between.
        is_cheap = len(self.scene.multi_draws) <= tuning.FEW_STATES and len(self.scene.commands) <= tuning.FEW_BATCHES
        for stage in ROUNDS:
            self._passes.test(frame.frustum.view)
            self._passes.traverse(stage, depth_limit, frame.queue.meshes if is_cheap or stage is Stage.FINISH else None)

    def _request_results(self, frame: Frame) -> None:
        bvh, others = self._bvh, self._non_meshes.bvh
        if self._totals[0] != bvh.version:
            load = bvh.load[bvh.roots].sum(axis=0) - others.load[others.roots].sum(axis=0)
            self._totals = bvh.version, int(load[OBJECTS]), int(load[TRIANGLES])
        _, objects, triangles = self._totals
        sent = _Sent(self._stamp, self._frame, frame.frustum, bvh.version, frame.stats, objects, triangles)
        frame.stats.add_undecided(objects, triangles)
        self._readback.request(self._passes.work, self._passes.result_bytes, sent)

    def _untested_in(self, earlier: Frustum, now: Frustum) -> Slots:
        """The objects now in the frustum that the earlier view did not test, or tested at another level of detail."""
        bvh = self._bvh
        has_ranges = self._gpu_scene.styles.has_distance_ranges

        def may_hold_some(nodes: NodeIds) -> Mask:
            return now.overlaps(bvh.boxes[nodes]) & (has_ranges | ~earlier.contains(bvh.boxes[nodes]))

        reached = descend(bvh, bvh.roots, may_hold_some)
        slots = reached[is_leaf(reached) & may_hold_some(reached)]
        was_tested = earlier.overlaps(bvh.boxes[slots]) & self._gpu_scene.objects.in_range(
            slots, earlier.view.lod_origin
        )
        return slots[~was_tested]
