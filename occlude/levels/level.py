"""A scene with a way through it."""

from dataclasses import dataclass

from ..camera import CameraPath
from ..scene.graph import Scene


@dataclass(frozen=True)
class Level:
    """A scene, with a camera path through it."""

    name: str
    scene: Scene
    path: CameraPath
    arguments: tuple[str, ...] = ()  # the words after `occlude view` that open it again
