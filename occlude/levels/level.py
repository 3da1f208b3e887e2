"""A scene with a way through it."""

from dataclasses import dataclass

from ..camera import CameraPath
from ..scene.graph import Scene
from .tour import Tour


@dataclass(frozen=True)
class Level:
    """A scene, with a camera path through it."""

    name: str
    scene: Scene
    path: CameraPath
    arguments: tuple[str, ...] = ()  # the words after `occlude view` that open it again
    tour: Tour | None = None  # how its path was made, if it came without one

    @property
    def notes(self) -> list[str]:
        """What its user should know of how the path was made."""
        return [f"{self.name} {self.tour.note}"] if self.tour and self.tour.note else []
