"""A framebuffer of the library's own, which leaves the host's as it was. Reading it waits for the GPU."""

import ctypes
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from . import enums as GL
from .blocking_reads import finish, read_pixels
from .context import Context
from .state import ALL_CHANNELS


@contextmanager
def scratch_target(context: Context, size: tuple[int, int]) -> Iterator[None]:
    """Binds a framebuffer with colour and depth, under GL's default conventions. The context must be borrowed."""
    state = context.state
    with _framebuffer(context, size):
        state.viewport.set((0, 0, *size))
        state.depth_range.set((0.0, 1.0))
        state.switch(GL.SCISSOR_TEST).set(0)
        if context.can.clip_control:
            state.clip_control.set((GL.LOWER_LEFT, GL.NEGATIVE_ONE_TO_ONE))
        yield


def drawn_apart(context: Context, draw: Callable[[], object]) -> list[bytes]:
    """The depth and colour that `draw` gives in the host's state, but in an empty framebuffer."""
    x, y, width, height = context.api.integers(GL.VIEWPORT)
    with context.borrowed(), _framebuffer(context, (max(x + width, 1), max(y + height, 1))):
        with context.borrowed():
            context.state.switch(GL.SCISSOR_TEST).set(0)
            clear_target(context, context.api.floats(GL.DEPTH_CLEAR_VALUE)[0])
        draw()
        finish(context)
        return read_pixels(context)


@contextmanager
def _framebuffer(context: Context, size: tuple[int, int]) -> Iterator[None]:
    api, state = context.api, context.state
    for setting in (*state.framebuffers, state.renderbuffer):
        setting.get()
    framebuffer = api.create(api.GenFramebuffers)
    renderbuffers = [api.create(api.GenRenderbuffers) for _ in range(2)]
    try:
        for binding in state.framebuffers:
            binding.set(framebuffer)
        formats = {GL.COLOR_ATTACHMENT0: GL.RGBA8, GL.DEPTH_ATTACHMENT: GL.DEPTH_COMPONENT24}
        for name, (attachment, storage) in zip(renderbuffers, formats.items(), strict=True):
            state.renderbuffer.set(name)
            api.RenderbufferStorage(GL.RENDERBUFFER, storage, *size)
            api.FramebufferRenderbuffer(GL.DRAW_FRAMEBUFFER, attachment, GL.RENDERBUFFER, name)
        yield
    finally:
        for binding in (*state.framebuffers, state.renderbuffer):
            binding.set(0)
        api.delete(api.DeleteFramebuffers, framebuffer)
        api.delete(api.DeleteRenderbuffers, *renderbuffers)


def clear_target(context: Context, depth: float = 1.0) -> None:
    """To transparent black, and to that depth."""
    api, state = context.api, context.state
    state.switch(GL.RASTERIZER_DISCARD).set(0)
    state.color_masks[0].set(ALL_CHANNELS)
    state.depth_mask.set(1)
    api.ClearBufferfv(GL.COLOR, 0, (ctypes.c_float * 4)())
    api.ClearBufferfv(GL.DEPTH, 0, (ctypes.c_float * 1)(depth))
