"""Makes the GL context for the library's own windows."""

import sys
from contextlib import suppress
from typing import Any

import pyglet
from pyglet import gl

from ..errors import ContextError
from ..gl.capabilities import GL_VERSIONS

DEPTH_BITS = 24
MOST_SAMPLES = 32


def window_context(config: Any = None, samples: int = 0) -> Any:
    """A pyglet context with a depth buffer, of the highest version that the driver has.

    All that `config` asks for is required. Of `samples`, it gets as many as the driver has.
    """
    asked = {name: value for name, value in config.get_gl_attributes() if value is not None} if config else {}
    settings = {"double_buffer": True, **asked, "depth_size": asked.get("depth_size") or DEPTH_BITS}
    lowest = settings.pop("major_version", 0), settings.pop("minor_version", 0)
    screen = pyglet.display.get_display().get_default_screen()
    multisampled = [{"sample_buffers": 1, "samples": count} for count in range(min(samples, MOST_SAMPLES), 1, -1)]
    for sampling in (*multisampled, {}):
        for major, minor in _versions(lowest):
            template = gl.Config(major_version=major, minor_version=minor, **(settings | sampling))
            with suppress(gl.ContextException, pyglet.window.NoSuchConfigException):
                found = screen.get_best_config(template)
                if found.depth_size:  # Windows offers its nearest match, whatever that lacks
                    return found.create_context(gl.current_context)
    major, minor = max(lowest, GL_VERSIONS[-1])
    wanted = ", ".join(f"{name}={value}" for name, value in settings.items())
    raise ContextError(f"this driver has no window with OpenGL {major}.{minor} and {wanted}")


def _versions(lowest: tuple[int, int]) -> list[tuple[int, int]]:
    """Those worth trying, highest first."""
    highest = GL_VERSIONS[0]
    if sys.platform == "win32":
        # There a context fails only once its window exists. pyglet's hidden one has the driver's highest version.
        highest = gl.current_context.get_info().get_version() if gl.current_context else max(lowest, GL_VERSIONS[-1])
    return [version for version in GL_VERSIONS if lowest <= version <= highest]
