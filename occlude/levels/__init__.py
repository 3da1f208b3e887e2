"""Scenes together with a way through them: the built-in ones, and files."""

from pathlib import Path

from ..errors import SceneFileError
from ..formats import load
from ..formats.files import Progress, ignore
from .city import city
from .level import Level
from .rooms import rooms
from .tour import tour

BUILT_IN = {"city": city, "rooms": rooms}

__all__ = ["BUILT_IN", "Level", "city", "open_level", "rooms", "tour"]


def open_level(name: str, progress: Progress = ignore) -> Level:
    """A built-in level by its name, or a scene file."""
    if name in BUILT_IN:
        return BUILT_IN[name]()
    if not Path(name).suffix and not Path(name).exists():
        raise SceneFileError(f"{name}: neither a file nor a built-in scene ({', '.join(BUILT_IN)})")
    scene = load(name, lambda share: progress(0.7 * share))  # the hierarchy and the tour take the rest
    return Level(Path(name).name, scene, tour(scene))
