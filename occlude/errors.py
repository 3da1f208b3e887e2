"""The errors that callers may want to catch by name. Bad arguments raise ValueError or TypeError."""


class ContextError(RuntimeError):
    """The OpenGL context or the bound framebuffer cannot be drawn to."""


class NoDepthError(ContextError):
    """The bound framebuffer has no depth buffer."""


class SceneFileError(ValueError):
    """A scene file cannot be read. The message names the file and the cause."""


class CullingError(RuntimeError):
    """With `check=True`: culling changed the picture. `node` is the node, or pyglet group, at fault."""

    def __init__(self, message: str, node: object = None) -> None:
        super().__init__(message)
        self.node = node
