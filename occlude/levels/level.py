"""A scene with a way through it."""

from dataclasses import dataclass

from ..camera import CameraPath
from ..scene.graph import Scene


@dataclass(frozen=True)
class Level:
    name: str
    scene: Scene
    path: CameraPath
