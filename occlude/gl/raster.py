"""The fixed-function state under which boxes and meshes are drawn."""

from typing import Literal

from ..scene.mesh import Mode
from ..spatial.view import View
from . import enums as GL
from .state import ALL_CHANNELS, State

Blending = Literal["none", "over", "add"]
DepthTest = Literal["nearer", "nearer or equal", "always"]

_FACTORS = {"over": (GL.SRC_ALPHA, GL.ONE_MINUS_SRC_ALPHA, GL.ONE, GL.ONE_MINUS_SRC_ALPHA), "add": (GL.ONE,) * 4}
# Where nearer is less, and where it is greater.
_DEPTH_FUNCTIONS = {
    "nearer": (GL.LESS, GL.GREATER),
    "nearer or equal": (GL.LEQUAL, GL.GEQUAL),
    "always": (GL.ALWAYS, GL.ALWAYS),
}
# Switches that would lose or misplace fragments. The scissor and stencil tests stay the host's.
_SWITCHED_OFF = (
    GL.RASTERIZER_DISCARD,
    GL.DEPTH_CLAMP,
    GL.POLYGON_OFFSET_FILL,
    GL.POLYGON_OFFSET_LINE,  # llvmpipe 22 offsets filled polygons for these two as well
    GL.POLYGON_OFFSET_POINT,
    GL.POLYGON_SMOOTH,
    GL.LINE_SMOOTH,
    GL.PRIMITIVE_RESTART,
    GL.COLOR_LOGIC_OP,
    GL.FRAMEBUFFER_SRGB,
    GL.SAMPLE_ALPHA_TO_COVERAGE,
    GL.SAMPLE_ALPHA_TO_ONE,
    GL.SAMPLE_COVERAGE,
    GL.SAMPLE_MASK,
    *range(GL.CLIP_DISTANCE0, GL.CLIP_DISTANCE0 + 8),
)


class RasterState:
    """Sets it through the state guard, which restores it."""

    def __init__(self, state: State) -> None:
        self._state = state
        self._switched_off = [state.switch(capability) for capability in _SWITCHED_OFF]
        self._face_culling = state.switch(GL.CULL_FACE)
        self._common_is_set = False

    def for_boxes(self, view: View) -> None:
        """Front faces that test depth and write nothing. A box may lie on its object's surface, so a tie passes."""
        state = self._state
        self._set_common(view)
        for mask in state.color_masks[: view.target.outputs]:
            mask.set(0)
        state.depth_mask.set(0)
        state.depth_function.set(_DEPTH_FUNCTIONS["nearer or equal"][view.nearer_is_greater])
        self.set_faces(view.clockwise, double_sided=False)

    def for_meshes(self, view: View, depth_test: DepthTest) -> None:
        """What all materials have in common. The methods below set the rest."""
        self._set_common(view)
        self._state.color_masks[0].set(ALL_CHANNELS)
        self._state.depth_function.set(_DEPTH_FUNCTIONS[depth_test][view.nearer_is_greater])

    def set_faces(self, clockwise: bool, double_sided: bool) -> None:
        self._face_culling.set(not double_sided)
        self._state.front_face.set(GL.CW if clockwise else GL.CCW)

    def set_output(self, blending: Blending, writes_depth: bool) -> None:
        state = self._state
        state.depth_mask.set(writes_depth)
        state.blends[0].set(blending != "none")
        if blending != "none":
            state.blend_factors[0].set(_FACTORS[blending])
            state.blend_equations[0].set((GL.FUNC_ADD, GL.FUNC_ADD))

    def set_later_outputs(self, view: View, written: bool, may_blend: bool = False) -> None:
        """For the colour attachments after the first. The host's blending would make opaque draws depend on order."""
        for mask in self._state.color_masks[1 : view.target.outputs]:
            mask.set(ALL_CHANNELS if written else 0)
        for blend in self._state.blends[1 : view.target.outputs] if written else ():
            if may_blend:
                blend.give_back()
            else:
                blend.set(0)

    def set_primitive(self, mode: Mode) -> None:
        if mode == "points":
            self._state.switch(GL.PROGRAM_POINT_SIZE).set(1)
        elif mode == "lines":
            self._state.line_width.set(1.0)

    def guard_against_host(self) -> None:
        """Notes the state that a game's drawing code tends to leave changed, so that it is restored."""
        state = self._state
        settings = [state.program, state.vertex_array, state.texture(0, GL.TEXTURE_2D), state.color_masks[0]]
        settings += [state.switch(GL.DEPTH_TEST), state.depth_function, state.depth_mask]
        settings += [self._face_culling, state.front_face, state.culled_face]
        settings += [*state.blends, state.blend_factors[0], state.blend_equations[0]]
        for setting in settings:
            setting.get()

    def forget(self) -> None:
        """Call it whenever the host gets its state back."""
        self._common_is_set = False

    def _set_common(self, view: View) -> None:
        if self._common_is_set:
            return
        self._common_is_set = True
        state = self._state
        for switch in self._switched_off:
            if switch.value != 0:  # seldom, and this is quicker than the call
                switch.set(0)
        if state.switch(GL.STENCIL_TEST).get():
            for mask in state.stencil_masks:
                mask.set(0)
        self.set_later_outputs(view, written=False)
        state.switch(GL.DEPTH_TEST).set(1)
        state.polygon_mode.set(GL.FILL)
        state.culled_face.set(GL.BACK)
