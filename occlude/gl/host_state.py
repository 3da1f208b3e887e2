"""Reads the state under which the host's own draws run, and sets it again for draws that were put off."""

from typing import NamedTuple

from . import enums as GL
from .context import Context

_SWITCHES = (
    GL.DEPTH_TEST,
    GL.BLEND,
    GL.CULL_FACE,
    GL.STENCIL_TEST,
    GL.DEPTH_CLAMP,
    GL.POLYGON_OFFSET_FILL,
    GL.COLOR_LOGIC_OP,
    GL.SCISSOR_TEST,
    GL.FRAMEBUFFER_SRGB,
    GL.MULTISAMPLE,
    GL.SAMPLE_ALPHA_TO_COVERAGE,
    GL.RASTERIZER_DISCARD,
    GL.CLIP_DISTANCE0,
)
_BLEND_FACTORS = (GL.BLEND_SRC_RGB, GL.BLEND_DST_RGB, GL.BLEND_SRC_ALPHA, GL.BLEND_DST_ALPHA)
_BLEND_EQUATIONS = (GL.BLEND_EQUATION_RGB, GL.BLEND_EQUATION_ALPHA)
_COPYING = (GL.ONE, GL.ZERO, GL.ONE, GL.ZERO, GL.FUNC_ADD, GL.FUNC_ADD)  # what GL starts with
# Each of these lets a draw change pixels where its box fails the depth test.
_BEYOND_BOX_TESTS = {
    GL.DEPTH_CLAMP: "depth clamp is on",
    GL.POLYGON_OFFSET_FILL: "polygon offset is on",
}


class Destination(NamedTuple):
    """Where fragments land."""

    framebuffer: int
    viewport: tuple[int, ...]
    depth_range: tuple[float, ...]
    scissor: tuple[int, ...] | None  # None while the test is off


class DrawState(NamedTuple):
    """What is done with fragments."""

    switches: frozenset[int]  # those that are on
    depth_function: int
    writes_depth: int
    color_mask: tuple[int, ...]
    blending: tuple[int, ...]  # four factors and two equations
    faces: tuple[int, int]  # which are culled, and which are in front
    polygon_mode: int

    @property
    def tests_depth(self) -> bool:
        return GL.DEPTH_TEST in self.switches

    @property
    def tests_greater(self) -> bool:
        return self.depth_function in (GL.GREATER, GL.GEQUAL)

    @property
    def later_wins_ties(self) -> bool:
        return self.depth_function in (GL.LEQUAL, GL.GEQUAL)

    @property
    def blends(self) -> bool:
        return GL.BLEND in self.switches and self.blending != _COPYING

    @property
    def writes_all(self) -> bool:
        return bool(self.writes_depth) and all(self.color_mask) and GL.COLOR_LOGIC_OP not in self.switches

    @property
    def tests_stencil(self) -> bool:
        return GL.STENCIL_TEST in self.switches

    @property
    def why_untestable(self) -> str | None:
        """Why a box test says nothing about a draw in this state; None if it does."""
        if not self.tests_depth:
            return "the depth test is off"
        if self.depth_function not in (GL.LESS, GL.LEQUAL, GL.GREATER, GL.GEQUAL):
            return "the depth function does not keep what is nearer"
        if self.polygon_mode != GL.FILL:
            return "polygons are drawn as lines or points"
        return next((text for switch, text in _BEYOND_BOX_TESTS.items() if switch in self.switches), None)


class Bindings(NamedTuple):
    """What pyglet's own groups bind, and what a list may therefore inherit."""

    program: int
    texture: int  # the 2D one on unit 0
    sampler: int  # on unit 0
    active_unit: int


class HostState(NamedTuple):
    """The GL state that decides whether a hidden draw can be left out, and a visible one moved."""

    drawing: DrawState
    destination: Destination
    bindings: Bindings


def read_draw_state(context: Context) -> DrawState:
    api = context.api
    integer = api.integer
    return DrawState(
        frozenset(filter(api.IsEnabled, _SWITCHES)),
        integer(GL.DEPTH_FUNC),
        integer(GL.DEPTH_WRITEMASK),
        tuple(api.integers(GL.COLOR_WRITEMASK)),
        tuple(map(integer, _BLEND_FACTORS + _BLEND_EQUATIONS)),
        (integer(GL.CULL_FACE_MODE), integer(GL.FRONT_FACE)),
        integer(GL.POLYGON_MODE),
    )


def read_host_state(context: Context) -> HostState:
    api = context.api
    drawing = read_draw_state(context)
    destination = Destination(
        api.integer(GL.DRAW_FRAMEBUFFER_BINDING),
        tuple(api.integers(GL.VIEWPORT)),
        tuple(api.floats(GL.DEPTH_RANGE)[:2]),
        tuple(api.integers(GL.SCISSOR_BOX)) if GL.SCISSOR_TEST in drawing.switches else None,
    )
    active_unit = api.integer(GL.ACTIVE_TEXTURE)
    api.ActiveTexture(GL.TEXTURE0)
    program, texture, sampler = map(api.integer, (GL.CURRENT_PROGRAM, GL.TEXTURE_BINDING_2D, GL.SAMPLER_BINDING))
    api.ActiveTexture(active_unit)
    return HostState(drawing, destination, Bindings(program, texture, sampler, active_unit))


def change_host_state(context: Context, old: HostState, new: HostState) -> None:
    """GL must be in the `old` state. Only what differs is set, which spares settings for single attachments."""
    if old.drawing != new.drawing:
        _change_drawing(context, old.drawing, new.drawing)
    if old.bindings != new.bindings:
        bind(context, new.bindings)
    if old.destination != new.destination:
        api = context.api
        api.BindFramebuffer(GL.DRAW_FRAMEBUFFER, new.destination.framebuffer)
        api.Viewport(*new.destination.viewport)
        api.DepthRange(*new.destination.depth_range)
        if new.destination.scissor:
            api.Scissor(*new.destination.scissor)


def bind(context: Context, bindings: Bindings) -> None:
    api = context.api
    api.UseProgram(bindings.program)
    api.ActiveTexture(GL.TEXTURE0)
    api.BindTexture(GL.TEXTURE_2D, bindings.texture)
    api.BindSampler(0, bindings.sampler)
    api.ActiveTexture(bindings.active_unit)


def _change_drawing(context: Context, old: DrawState, new: DrawState) -> None:
    api = context.api
    for switch in old.switches - new.switches:
        api.Disable(switch)
    for switch in new.switches - old.switches:
        api.Enable(switch)
    if old.color_mask != new.color_mask:
        api.ColorMask(*new.color_mask)
    if old.blending != new.blending:
        api.BlendFuncSeparate(*new.blending[:4])
        api.BlendEquationSeparate(*new.blending[4:])
    api.DepthFunc(new.depth_function)
    api.DepthMask(new.writes_depth)
    api.CullFace(new.faces[0])
    api.FrontFace(new.faces[1])
    api.PolygonMode(GL.FRONT_AND_BACK, new.polygon_mode)
