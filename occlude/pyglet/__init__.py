"""The pyglet adapter: a ready render loop."""

from .controls import FlyControls
from .window import SceneWindow, run

__all__ = ["FlyControls", "SceneWindow", "run"]
