"""Reads that wait for the GPU. Only the debug check and the tools may use them."""

import ctypes
from collections.abc import Callable

from . import enums as GL
from .context import Context


def query_passed(context: Context, name: int) -> bool:
    if context.can.query_buffers:
        context.state.query_buffer.set(0)
    return bool(context.api.ask(context.api.GetQueryObjectuiv, name, GL.QUERY_RESULT))


def passes_samples(context: Context, draw: Callable[[], None]) -> bool:
    api = context.api
    name = api.create(api.GenQueries)
    try:
        api.BeginQuery(GL.ANY_SAMPLES_PASSED, name)
        try:
            draw()
        finally:
            api.EndQuery(GL.ANY_SAMPLES_PASSED)
        return query_passed(context, name)
    finally:
        api.delete(api.DeleteQueries, name)


def read_pixels(context: Context) -> list[bytes]:
    """The viewport's depth and colour; nothing for a multisampled framebuffer object, which GL cannot read."""
    api, state = context.api, context.state
    drawn_to = api.integer(GL.DRAW_FRAMEBUFFER_BINDING)
    if drawn_to and api.integer(GL.SAMPLE_BUFFERS):
        return []
    state.framebuffers[1].set(drawn_to)
    state.pack_buffer.set(0)
    for option, setting in state.packing.items():
        setting.set(4 if option == GL.PACK_ALIGNMENT else 0)
    x, y, width, height = api.integers(GL.VIEWPORT)
    planes = [(GL.DEPTH_COMPONENT, GL.FLOAT)]
    if api.integer(GL.READ_BUFFER) and api.integer(GL.DRAW_BUFFER0):
        planes.append((GL.RGBA, GL.UNSIGNED_BYTE))
    pictures = []
    for layout, kind in planes:
        pixels = ctypes.create_string_buffer(width * height * 4)
        api.ReadPixels(x, y, width, height, layout, kind, pixels)
        pictures.append(pixels.raw)
    return pictures


def finish(context: Context) -> None:
    context.api.Finish()
