"""A small framebuffer of the library's own, which leaves the host's as it was. Reading it waits for the GPU."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager

from . import enums as GL
from .context import Context
from .state import ALL_CHANNELS


@contextmanager
def scratch_target(context: Context, size: tuple[int, int]) -> Iterator[None]:
    """Binds a framebuffer with colour and depth, under GL's default conventions. The context must be borrowed."""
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
        state.viewport.set((0, 0, *size))
        state.depth_range.set((0.0, 1.0))
        state.switch(GL.SCISSOR_TEST).set(0)
        if context.can.clip_control:
            state.clip_control.set((GL.LOWER_LEFT, GL.NEGATIVE_ONE_TO_ONE))
        yield
    finally:
        for binding in (*state.framebuffers, state.renderbuffer):
            binding.set(0)
        api.delete(api.DeleteFramebuffers, framebuffer)
        api.delete(api.DeleteRenderbuffers, *renderbuffers)


def clear_target(context: Context) -> None:
    """To transparent black, and to the farthest depth."""
    api, state = context.api, context.state
    state.switch(GL.RASTERIZER_DISCARD).set(0)
    state.color_masks[0].set(ALL_CHANNELS)
    state.depth_mask.set(1)
    api.ClearBufferfv(GL.COLOR, 0, (ctypes.c_float * 4)())
    api.ClearBufferfv(GL.DEPTH, 0, (ctypes.c_float * 1)(1))
