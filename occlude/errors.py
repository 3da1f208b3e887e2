"""The errors that callers may want to catch by name. Bad arguments raise ValueError or TypeError."""


class ContextError(RuntimeError):
    """The OpenGL context or the bound framebuffer cannot be drawn to."""


class SceneFileError(ValueError):
    """A scene file cannot be read. The message names the file and the cause."""
