"""The debug check: after a frame, draws what was culled, which must change nothing. It waits for the GPU."""

import numpy as np

from ..drawing.gates import Gates
from ..drawing.painter import Canvas, Painter
from ..errors import CullingError
from ..gl.readback import passes_samples, query_passed, read_target
from ..scene.arrays import NOTHING, Array, run_starts
from ..scene.style import CALL, TRANSPARENT_CALL
from ..scene.view import Sighting, unsighted
from ..stats import FrameStats

_DREW = (
    "was culled, but drawing it changes the picture: it draws outside its bounds or without the depth test, "
    "or something else moves depth farther. It needs larger bounds or a margin, or must not be culled"
)
_OVERWROTE = "was culled, but running it changes the picture without drawing: it clears or blits, so never cull it"


class RecordingPainter(Painter):
    def __init__(self, canvas: Canvas, stats: FrameStats) -> None:
        super().__init__(canvas, stats)
        self._outright = [NOTHING]
        self._gated: list[tuple[Array, Array, Gates]] = []

    def draw(self, seen: Sighting) -> None:
        self._outright.append(seen.nodes)
        super().draw(seen)

    def draw_gated(self, nodes: Array, queries: Array, gates: Gates) -> None:
        self._gated.append((*self._bvh.leaves_with(nodes, queries), gates))
        super().draw_gated(nodes, queries, gates)

    def culled(self) -> Array:
        drawn = list(self._outright)
        for slots, queries, gates in self._gated:
            drawn.append(slots[np.array([query_passed(self._context, name) for name in gates.batch.names])[queries]])
        return np.setdiff1d(self._bvh.leaves(self._bvh.roots), np.concatenate(drawn))


class Check:
    """A node that clears makes others look guilty, and only reading the picture after each tells them
    apart. That is slow, so it is done once, in the frame after one that was found wrong."""

    def __init__(self) -> None:
        self._suspicion: CullingError | None = None

    def __call__(self, canvas: Canvas, culled: Array) -> None:
        suspicion, self._suspicion = self._suspicion, None
        found = _search(canvas, culled, read_after_each=suspicion is not None)
        if suspicion:
            raise found or suspicion
        self._suspicion = found


def _search(canvas: Canvas, culled: Array, read_after_each: bool) -> CullingError | None:
    context, items = canvas.context, canvas.resources.items
    if not len(culled) or context.host_is_querying():
        return None
    # The game's items go one by one, and a node's instances together.
    kinds = items.kinds[items.state[culled]]
    suspect = np.where((kinds == CALL) | (kinds == TRANSPARENT_CALL), -culled, items.owner[culled])
    culled, suspect = culled[suspect.argsort()], np.sort(suspect)
    before = read_target(context)
    for slots in np.split(culled, run_starts(suspect)[1:]):
        if _draws(canvas, slots):
            return _fault(canvas, slots, _DREW)
        if read_after_each and read_target(context) != before:
            return _fault(canvas, slots, _OVERWROTE)
    return CullingError(f"a node {_OVERWROTE}") if read_target(context) != before else None


def _draws(canvas: Canvas, slots: Array) -> bool:
    painter = Painter(canvas, FrameStats("check", 0))

    def draw() -> None:
        painter.draw(unsighted(slots))
        painter.finish()

    return passes_samples(canvas.context, draw)


def _fault(canvas: Canvas, slots: Array, cause: str) -> CullingError:
    return CullingError(f"{canvas.game.describe(int(slots[0]))} {cause}", canvas.game.owner_of(int(slots[0])))
