"""The library's hold on one GL context: what it supports, and whether it is the current one."""

import os
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, Protocol, TypeVar

import moderngl

from ..errors import ContextError, NoDepthError
from ..scene.lens import Target
from . import enums as GL
from .api import Api
from .state import State

_NO_CONTEXT = "no OpenGL context is current: open a window, or create a standalone moderngl context, first"
# Switches that would lose or misplace fragments. The scissor and stencil tests stay the host's.
_SWITCHED_OFF = (
    GL.RASTERIZER_DISCARD,
    GL.DEPTH_CLAMP,
    GL.POLYGON_OFFSET_FILL,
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


class Releasable(Protocol):
    def release(self) -> None: ...


T = TypeVar("T", bound=Releasable)


class Context:
    """Shared by all who draw in one GL context. Get it from `attach`, and `detach` when done."""

    _attached: ClassVar["weakref.WeakSet[Context]"] = weakref.WeakSet()
    _latest: ClassVar["Context | None"] = None  # kept, so that its next user frees what was abandoned

    def __init__(self, ctx: moderngl.Context) -> None:
        self.ctx = ctx
        self.api = api = Api(_loader_of(ctx))
        _require_current(api)
        self.state = State(api)
        self.multi_draw = api.supports((4, 3), "draw_indirect", "multi_draw_indirect", "base_instance")
        self.compute = api.version >= (4, 3)
        self.query_buffers = api.supports((4, 4), "query_buffer_object")
        self.can_query = api.ask(api.GetQueryiv, GL.ANY_SAMPLES_PASSED, GL.QUERY_COUNTER_BITS) > 0
        self.clip_control = api.supports((4, 5), "clip_control")
        self.debug_groups = api.version >= (4, 3) or "GL_KHR_debug" in api.extensions
        self._query_targets = [GL.SAMPLES_PASSED, GL.ANY_SAMPLES_PASSED]
        if api.supports((4, 3), "ES3_compatibility"):
            self._query_targets.append(GL.ANY_SAMPLES_PASSED_CONSERVATIVE)
        self._switched_off = [self.state.switch(capability) for capability in _SWITCHED_OFF]
        self._later_outputs = range(len(self.state.color_masks) - 1, 0, -1)
        self._users = 0
        self._unreleased: list[Callable[[], None]] = []
        self._pipeline_is_set = False
        self.in_culled_call = False
        self.mark: Callable[[str], None] = _ignore  # announces the start of a phase of the frame
        self._shared: dict[Any, tuple[Any, int]] = {}
        # Contexts share buffers but never vertex arrays, so a vertex array that carries a random
        # number tells this context from all others, on any window system.
        self._badge, self._secret = api.create(api.GenVertexArrays), 1 + int.from_bytes(os.urandom(4)) // 4
        with self.state:
            self.state.vertex_array.set(self._badge)
            api.VertexAttribDivisor(0, self._secret)
            self.state.array_buffer.expect_change()
            self.staging = ctx.buffer(reserve=4, dynamic=True)

    @classmethod
    def attach(cls, ctx: moderngl.Context | None) -> "Context":
        if not isinstance(ctx, moderngl.Context | None):
            raise TypeError(f"ctx must be a moderngl.Context or None, not {type(ctx).__name__}")
        ctx = ctx or _current_moderngl_context()
        context = next((known for known in cls._attached if known.ctx is ctx and known._is_current()), None)
        context = context or cls(ctx)
        cls._attached.add(context)
        cls._latest = context
        context._users += 1
        return context

    def detach(self, release: Callable[[], None]) -> None:
        """Calls `release` to free a user's GL objects.

        If this context is not current, perhaps because its window has closed, that is left for
        when it is next used.
        """
        self.abandon(release)
        if self._is_current():
            with self.borrowed():
                pass
            if not self._users:
                self.api.delete(self.api.DeleteVertexArrays, self._badge)
                self.staging.release()
                self._attached.discard(self)

    def abandon(self, release: Callable[[], None]) -> None:
        """Like `detach`, but makes no GL call now, so that the garbage collector may use it."""
        self._unreleased.append(release)

    def share(self, key: object, create: Callable[[], T]) -> T:
        """The context's one resource for `key`, made on first use. Pair it with `unshare`."""
        resource, users = self._shared.get(key) or (create(), 0)
        self._shared[key] = resource, users + 1
        return resource

    def unshare(self, key: object) -> None:
        resource, users = self._shared.pop(key)
        if users > 1:
            self._shared[key] = resource, users - 1
        else:
            resource.release()

    @contextmanager
    def borrowed(self) -> Iterator[None]:
        """The scope of all GL work: checks that this is the right context, and restores its state."""
        if not self._is_current():
            _require_current(self.api)
            raise ContextError("another OpenGL context is current: call switch_to() on the window this was made in")
        with self.state:
            self.state.array_buffer.expect_change()  # moderngl binds it for every write
            while self._unreleased:
                self._unreleased.pop()()
                self._users -= 1
            try:
                yield
            finally:
                self._pipeline_is_set = False

    def lend(self) -> None:
        """Puts the host's state back, for the host's own drawing."""
        self.state.lend()
        self._pipeline_is_set = False

    def guard_against_game(self) -> None:
        """Notes the state that a game's drawing code tends to leave changed, so that it is restored."""
        state = self.state
        settings = [state.program, state.vertex_array, state.texture(0, GL.TEXTURE_2D), state.color_masks[0]]
        settings += [state.switch(GL.DEPTH_TEST), state.depth_function, state.depth_mask]
        settings += [state.switch(GL.CULL_FACE), state.front_face, state.culled_face]
        settings += [*state.blends, state.blend_factors[0], state.blend_equations[0]]
        for setting in settings:
            setting.get()

    def target(self) -> Target | None:
        """The bound framebuffer and viewport; None if there is no pixel, as in a minimised window."""
        api = self.api
        _, _, width, height = api.integers(GL.VIEWPORT)
        if width and height and self._has_depth():
            near, far, *_ = api.floats(GL.DEPTH_RANGE)
            return Target(
                width,
                height,
                zero_to_one=self.clip_control and api.integer(GL.CLIP_DEPTH_MODE) == GL.ZERO_TO_ONE,
                range_flipped=near > far,
                tests_greater=api.integer(GL.DEPTH_FUNC) in (GL.GREATER, GL.GEQUAL),
                upside_down=self.clip_control and api.integer(GL.CLIP_ORIGIN) == GL.UPPER_LEFT,
                outputs=next((n + 1 for n in self._later_outputs if api.integer(GL.DRAW_BUFFER0 + n)), 1),
            )
        if api.CheckFramebufferStatus(GL.DRAW_FRAMEBUFFER) != GL.FRAMEBUFFER_COMPLETE:
            raise ContextError("no complete framebuffer is bound: bind one with a depth buffer before drawing")
        if width and height:
            raise NoDepthError(
                "the bound framebuffer has no depth buffer: open the window with "
                "Config(depth_size=24, double_buffer=True), or attach one to the framebuffer"
            )
        return None

    def host_is_querying(self) -> bool:
        """GL allows one active occlusion query, so the library's must yield to the host's."""
        api = self.api
        return any(api.ask(api.GetQueryiv, target, GL.CURRENT_QUERY) for target in self._query_targets)

    def reset_pipeline(self, target: Target) -> None:
        """Sets the state that meshes and query boxes have in common."""
        if self._pipeline_is_set:
            return
        self._pipeline_is_set = True
        state = self.state
        for switch in self._switched_off:
            if switch.value != 0:  # seldom, and this is quicker than the call
                switch.set(0)
        stencil_masks = state.stencil_masks if state.switch(GL.STENCIL_TEST).get() else ()
        for mask in (*stencil_masks, *state.color_masks[1 : target.outputs]):
            mask.set(0)
        state.switch(GL.DEPTH_TEST).set(1)
        state.polygon_mode.set(GL.FILL)
        state.culled_face.set(GL.BACK)

    def _has_depth(self) -> bool:
        api = self.api
        if api.CheckFramebufferStatus(GL.DRAW_FRAMEBUFFER) != GL.FRAMEBUFFER_COMPLETE:
            return False
        attachment = GL.DEPTH_ATTACHMENT if api.integer(GL.DRAW_FRAMEBUFFER_BINDING) else GL.DEPTH
        return all(
            api.ask(api.GetFramebufferAttachmentParameteriv, GL.DRAW_FRAMEBUFFER, attachment, name)
            for name in (GL.FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE, GL.FRAMEBUFFER_ATTACHMENT_DEPTH_SIZE)
        )

    def _is_current(self) -> bool:
        api = self.api
        if not api.IsVertexArray(self._badge):
            return False
        bound = api.integer(GL.VERTEX_ARRAY_BINDING)
        api.BindVertexArray(self._badge)
        secret = api.ask(api.GetVertexAttribiv, 0, GL.VERTEX_ATTRIB_ARRAY_DIVISOR)
        api.BindVertexArray(bound)
        return secret == self._secret


def _ignore(phase: str) -> None:
    pass


def _loader_of(ctx: moderngl.Context) -> Callable[[str], int]:
    try:
        load: Callable[[str], int] = ctx.mglo._context.load_opengl_function
    except AttributeError:
        raise ContextError("the moderngl context has been released") from None
    return load


def _require_current(api: Api) -> None:
    version = api.GetString(GL.VERSION)
    if version is None:
        raise ContextError(_NO_CONTEXT)
    if api.version < (3, 3):
        raise ContextError(f"occlude needs OpenGL 3.3, and this context has {version.decode()}")


def _current_moderngl_context() -> moderngl.Context:
    """`moderngl.get_context()`, without the changes that its first call makes to the host's state."""
    from _moderngl import DefaultLoader

    try:
        api = Api(DefaultLoader().load_opengl_function)
    except RuntimeError as error:
        raise ContextError(_NO_CONTEXT) from error
    _require_current(api)
    with State(api) as state:
        switches = [state.switch(GL.TEXTURE_CUBE_MAP_SEAMLESS), state.switch(GL.PRIMITIVE_RESTART)]
        for setting in (*switches, *state.blend_factors, state.restart_index, state.renderbuffer):
            setting.expect_change()
        for framebuffer in state.framebuffers:
            framebuffer.set(0)  # or moderngl would inspect, and rebind, the host's attachments
        return moderngl.get_context()
