"""Reads the state under which the host's own draws run."""

from typing import Any, NamedTuple

from . import enums as GL
from .context import Context


class HostState(NamedTuple):
    """The GL state that decides whether a hidden draw can be left out, and a visible one moved."""

    depth_function: int  # 0 where depth does not decide alone
    blends: bool
    replaces: bool  # whether it writes all of depth and colour
    faces: tuple[int, ...]
    destination: tuple[Any, ...]  # the framebuffer, viewport, depth range and scissor box

    @property
    def tests_less(self) -> bool:
        return self.depth_function in (GL.LESS, GL.LEQUAL)

    @property
    def tests_greater(self) -> bool:
        return self.depth_function in (GL.GREATER, GL.GEQUAL)


def read_host_state(context: Context) -> HostState:
    api = context.api
    unusual = (GL.STENCIL_TEST, GL.DEPTH_CLAMP, GL.POLYGON_OFFSET_FILL)
    by_depth = (
        api.IsEnabled(GL.DEPTH_TEST)
        and not any(map(api.IsEnabled, unusual))
        and api.integer(GL.POLYGON_MODE) == GL.FILL
    )
    writes = api.integer(GL.DEPTH_WRITEMASK) and all(api.integers(GL.COLOR_WRITEMASK))
    scissor = api.IsEnabled(GL.SCISSOR_TEST) and tuple(api.integers(GL.SCISSOR_BOX))
    return HostState(
        depth_function=api.integer(GL.DEPTH_FUNC) if by_depth else 0,
        blends=bool(api.IsEnabled(GL.BLEND)),
        replaces=bool(writes) and not api.IsEnabled(GL.COLOR_LOGIC_OP),
        faces=(api.IsEnabled(GL.CULL_FACE), api.integer(GL.CULL_FACE_MODE), api.integer(GL.FRONT_FACE)),
        destination=(
            api.integer(GL.DRAW_FRAMEBUFFER_BINDING),
            *api.integers(GL.VIEWPORT),
            *api.floats(GL.DEPTH_RANGE)[:2],
            scissor,
        ),
    )
