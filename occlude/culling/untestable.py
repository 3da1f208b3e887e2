"""Frames in which the host's GL state lets a callable change pixels where its box fails the depth test.

The engine then gets the opaque meshes alone, whose state the library sets. All else is drawn after
them without a test. That takes in blended meshes, since such a callable may move depth farther.
"""

from ..drawing.frame_context import FrameContext
from ..gl.host_state import read_draw_state
from ..spatial.types import Slots
from .frustum import Frustum


def why_untestable(drawing: FrameContext) -> str | None:
    """None in an ordinary frame. GL must be in the host's state."""
    if not (drawing.host.draws_in_frame_state and drawing.gpu_scene.kinds_on(drawing.look.layers).has_calls):
        return None
    state = read_draw_state(drawing.context)
    if state.why_untestable is None and state.tests_greater != drawing.view.nearer_is_greater:
        return "the depth function keeps what is farther"
    return state.why_untestable


def untested_slots(drawing: FrameContext, frustum: Frustum) -> Slots:
    """The objects that may be in view, apart from the opaque meshes."""
    slots = drawing.gpu_scene.kinds_on(drawing.look.layers).all_but_opaque_meshes()
    bvh = drawing.gpu_scene.objects.bvh
    return slots[frustum.overlaps_sides(bvh.boxes[slots]) | bvh.unculled[slots]]
