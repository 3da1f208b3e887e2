"""Scenes together with a way through them: the built-in ones, and files."""

from dataclasses import replace
from pathlib import Path

from ..errors import SceneFileError
from ..formats import load
from ..formats.files import Progress, ignore
from ..formats.paths import load_path
from .city import city
from .level import Level
from .rooms import rooms
from .tour import plan_tour, tour
from .units import METRES

BUILT_IN = {"city": city, "rooms": rooms}

__all__ = ["BUILT_IN", "Level", "city", "open_level", "rooms", "tour"]


def open_level(
    name: str,
    progress: Progress = ignore,
    *,
    scale: float | None = None,
    up: str | None = None,
    path: str | None = None,
) -> Level:
    """A built-in level by its name, or a scene file. `scale` and `up` are those of `load`, and `path` is the file
    of a camera path that replaces the level's own."""
    recorded = load_path(path) if path else None
    options = {"--scale": scale, "--up": up, "--path": path}
    arguments = (name, *(f"{option}={value}" for option, value in options.items() if value))
    if name in BUILT_IN:
        if scale not in (None, 1) or up not in (None, "y"):
            raise ValueError(f"{name} is built in, in metres and with Y up: a scale and an up axis are for files")
        level = BUILT_IN[name]()
        return replace(level, path=recorded or level.path, arguments=arguments)
    if not Path(name).suffix and not Path(name).exists():
        raise SceneFileError(f"{name}: neither a file nor a built-in scene ({', '.join(BUILT_IN)})")
    # The hierarchy and the tour take the rest of the time.
    scene = load(name, lambda share: progress(0.7 * share), scale=1.0 if scale is None else scale, up=up or "y")
    if recorded:
        return Level(Path(name).name, scene, recorded, arguments)
    planned = plan_tour(scene, METRES if scale else None, is_upright=bool(up))
    return Level(Path(name).name, scene, planned.path, arguments, planned)
