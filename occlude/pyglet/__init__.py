"""The pyglet adapter: a ready render loop, and a Batch that culls."""

from .batch import CulledBatch
from .controls import FlyControls
from .window import SceneWindow, run

__all__ = ["CulledBatch", "FlyControls", "SceneWindow", "run"]
