"""Makes the GL context for the library's own windows."""

import sys
from contextlib import suppress
from typing import Any

import pyglet
from pyglet import gl

from ..gl.capabilities import GL_VERSIONS


def highest_context(**settings: Any) -> Any:
    """A pyglet context of the highest version that the driver has. `settings` are those of `pyglet.gl.Config`."""
    screen = pyglet.display.get_display().get_default_screen()
    *higher, lowest = GL_VERSIONS
    if sys.platform == "win32":
        # There a context fails only once its window exists. pyglet's hidden one has the driver's highest version.
        limit = gl.current_context.get_info().get_version() if gl.current_context else lowest
        higher = [version for version in higher if version <= limit]

    def create(version: tuple[int, int]) -> Any:
        template = gl.Config(major_version=version[0], minor_version=version[1], **settings)
        return screen.get_best_config(template).create_context(gl.current_context)

    for version in higher:
        with suppress(gl.ContextException, pyglet.window.NoSuchConfigException):
            return create(version)
    return create(lowest)
