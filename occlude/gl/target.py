"""Reads what the host has set up for a frame to be drawn into."""

from functools import partial

from ..errors import ContextError, NoDepthError
from ..spatial.lens import Target
from . import enums as GL
from .api import Api
from .context import Context


def read_target(context: Context) -> Target | None:
    """The bound framebuffer and viewport; None if there is no pixel, as in a minimised window."""
    api = context.api
    if api.CheckFramebufferStatus(GL.DRAW_FRAMEBUFFER) != GL.FRAMEBUFFER_COMPLETE:
        raise ContextError("no complete framebuffer is bound: bind one with a depth buffer before drawing")
    _, _, width, height = api.integers(GL.VIEWPORT)
    if not (width and height):
        return None
    if not _has_depth(api):
        raise NoDepthError(
            "the bound framebuffer has no depth buffer: open the window with "
            "Config(depth_size=24, double_buffer=True), or attach one to the framebuffer"
        )
    near, far, *_ = api.floats(GL.DEPTH_RANGE)
    later_outputs = range(len(context.state.color_masks) - 1, 0, -1)
    return Target(
        width,
        height,
        zero_to_one=context.can.clip_control and api.integer(GL.CLIP_DEPTH_MODE) == GL.ZERO_TO_ONE,
        range_flipped=near > far,
        tests_greater=context.state.depth_function.get() in (GL.GREATER, GL.GEQUAL),
        upside_down=context.can.clip_control and api.integer(GL.CLIP_ORIGIN) == GL.UPPER_LEFT,
        outputs=next((index + 1 for index in later_outputs if api.integer(GL.DRAW_BUFFER0 + index)), 1),
    )


def host_is_querying(context: Context) -> bool:
    """GL allows one active occlusion query, so the library's must yield to the host's."""
    api = context.api
    targets = [GL.SAMPLES_PASSED, GL.ANY_SAMPLES_PASSED]
    if context.can.conservative_queries:
        targets.append(GL.ANY_SAMPLES_PASSED_CONSERVATIVE)
    return any(api.ask(api.GetQueryiv, target, GL.CURRENT_QUERY) for target in targets)


def _has_depth(api: Api) -> bool:
    attachment = GL.DEPTH_ATTACHMENT if api.integer(GL.DRAW_FRAMEBUFFER_BINDING) else GL.DEPTH
    ask = partial(api.ask, api.GetFramebufferAttachmentParameteriv, GL.DRAW_FRAMEBUFFER, attachment)
    return bool(ask(GL.FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE) and ask(GL.FRAMEBUFFER_ATTACHMENT_DEPTH_SIZE))
