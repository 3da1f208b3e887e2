"""Frames in which the host's GL state lets a callable change pixels where its box fails the depth test.

The engine then gets the opaque meshes alone, whose state the library sets. All else is drawn after
them without a test. That takes in blended meshes, since such a callable may move depth farther.
"""

from ..drawing.frame_context import FrameContext
from ..drawing.queue import DrawQueue
from ..gl.host_state import read_draw_state
from ..stats import FrameStats
from .frustum import Frustum


def why_untestable(drawing: FrameContext) -> str | None:
    """None in an ordinary frame. GL must be in the host's state."""
    if not (drawing.host.draws_in_frame_state and drawing.gpu_scene.kinds_on(drawing.look.layers).has_calls):
        return None
    state = read_draw_state(drawing.context)
    if state.why_untestable is None and state.tests_greater != drawing.view.nearer_is_greater:
        return "the depth function keeps what is farther"
    return state.why_untestable


def draw_untested(drawing: FrameContext, frustum: Frustum, stats: FrameStats) -> None:
    """Draws all but the opaque meshes."""
    queue = DrawQueue(drawing, stats)
    slots = queue.kinds.all_but_opaque_meshes()
    bvh = drawing.gpu_scene.objects.bvh
    slots = slots[frustum.overlaps_sides(bvh.boxes[slots]) | bvh.unculled[slots]]
    queue.draw(slots, frustum.depths(bvh.boxes[slots]))
    queue.draw_transparent()
