"""Exact, never-waiting occlusion culling for pyglet and moderngl."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .drawing.callables import DrawCall
from .errors import ContextError, CullingError, SceneFileError
from .query_ring import QueryRing
from .renderer import Renderer
from .scene.graph import Scene
from .scene.instances import Instances
from .scene.lighting import Fog, Light
from .scene.material import Material
from .scene.mesh import Mesh
from .scene.nodes import Node
from .scene.shader import Shader
from .scene.texture import Texture
from .stats import FrameStats

if TYPE_CHECKING:
    from . import levels, pyglet, shapes  # noqa: F401
    from .camera import Camera
    from .formats import load
    from .profiling import Recorder
    from .scene.hits import Hit, Hits

__version__ = "0.1.0"
__all__ = [
    "Camera",
    "ContextError",
    "CullingError",
    "DrawCall",
    "Fog",
    "FrameStats",
    "Hit",
    "Hits",
    "Instances",
    "Light",
    "Material",
    "Mesh",
    "Node",
    "QueryRing",
    "Recorder",
    "Renderer",
    "Scene",
    "SceneFileError",
    "Shader",
    "Texture",
    "load",
]

_LAZY_NAMES = {
    "Camera": ".camera",
    "load": ".formats",
    "Recorder": ".profiling",
    "Hit": ".scene.hits",
    "Hits": ".scene.hits",
}
_LAZY_MODULES = ("levels", "pyglet", "shapes")


def __getattr__(name: str) -> Any:
    """Imports on first use what a game that embeds the renderer may never need."""
    if name in _LAZY_MODULES:
        return import_module("." + name, __name__)
    if name in _LAZY_NAMES:
        return getattr(import_module(_LAZY_NAMES[name], __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
