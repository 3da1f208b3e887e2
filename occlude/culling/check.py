"""The debug check: after a frame, draws what was culled, which must change nothing. It waits for the GPU."""

import numpy as np

from ..drawing.frame_context import FrameContext
from ..drawing.host_draws import HostDraws
from ..drawing.predicates import SKIP, GroupedSlots, Predicates
from ..drawing.queue import DrawQueue
from ..drawing.recording import Recording
from ..errors import CullingError
from ..gl.blocking_reads import passes_samples, query_passed, read_pixels
from ..gl.target import host_is_querying
from ..scene.style import is_call
from ..spatial.arrays import NOTHING, run_starts
from ..spatial.types import Floats, Slots
from ..stats import FrameStats

_DREW = (
    "was culled, but drawing it changes the picture: it draws outside its bounds or without the depth test, "
    "or something else moves depth farther. It needs larger bounds or a margin, or must not be culled"
)
_OVERWROTE = "was culled, but running it changes the picture without drawing: it clears or blits, so never cull it"


class CheckedQueue(DrawQueue):
    """A draw queue that notes what it is given."""

    def __init__(self, drawing: FrameContext, stats: FrameStats) -> None:
        super().__init__(drawing, stats)
        self._outright = [NOTHING]
        self._predicated: list[tuple[GroupedSlots, Predicates]] = []

    def draw(self, slots: Slots, depth: Floats | None = None) -> None:
        self._outright.append(slots)
        super().draw(slots, depth)

    def replay(self, recording: Recording, predicates: Predicates | None = None) -> GroupedSlots:
        others = super().replay(recording, predicates)
        objects = GroupedSlots(*recording.bvh.leaves_with(recording.nodes, recording.groups))
        if predicates:
            self._predicated.append((objects, predicates))
        else:  # the others come back through `draw`
            self._outright.append(np.setdiff1d(objects.slots, others.slots))
        return others

    def culled(self) -> Slots:
        drawn = list(self._outright)
        for objects, predicates in self._predicated:
            passed = [name != SKIP and query_passed(self._context, name) for name in predicates.names.tolist()]
            drawn.append(objects.slots[np.array(passed)[objects.groups]])
        return np.setdiff1d(self._bvh.leaves(self._bvh.roots), np.concatenate(drawn))


class Check:
    """Finds the node at fault, and raises `CullingError` in the frame after a wrong one.

    A node that clears makes others look guilty, and only reading the picture after each tells them
    apart. That is slow, so it is done once, in that second frame.
    """

    def __init__(self) -> None:
        self._suspicion: CullingError | None = None

    def verify(self, drawing: FrameContext, culled: Slots) -> None:
        suspicion = self._suspicion
        self._suspicion = None
        found = _search(drawing, culled, read_after_each=suspicion is not None)
        if suspicion:
            raise found or suspicion
        self._suspicion = found


def _search(drawing: FrameContext, culled: Slots, read_after_each: bool) -> CullingError | None:
    context = drawing.context
    objects = drawing.gpu_scene.objects
    if not len(culled) or host_is_querying(context):
        return None
    # The host's objects go one by one, and a node's instances together.
    suspect = np.where(is_call(objects.kinds_of(culled)), -culled, objects.owner[culled])
    order = suspect.argsort()
    before = read_pixels(context)
    for slots in np.split(culled[order], run_starts(suspect[order])[1:]):
        if _draws(drawing, slots):
            return _fault(drawing.host, int(slots[0]), _DREW)
        if read_after_each and read_pixels(context) != before:
            return _fault(drawing.host, int(slots[0]), _OVERWROTE)
    return CullingError(f"a node {_OVERWROTE}") if read_pixels(context) != before else None


def _draws(drawing: FrameContext, slots: Slots) -> bool:
    queue = DrawQueue(drawing, FrameStats("check", 0))

    def draw() -> None:
        queue.draw(slots)
        queue.draw_transparent()

    return passes_samples(drawing.context, draw)


def _fault(host: HostDraws, slot: int, cause: str) -> CullingError:
    return CullingError(f"{host.describe(slot)} {cause}", host.owner_of(slot))
