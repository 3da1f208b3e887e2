"""Scene file readers."""

import os
from pathlib import Path

from ..errors import SceneFileError
from ..scene.graph import Scene
from .files import Progress, ignore
from .gltf import read_gltf


def load(path: str | os.PathLike[str], progress: Progress = ignore) -> Scene:
    """Reads a scene file, telling `progress` the share done. Any fault raises `SceneFileError`."""
    file = Path(path)
    try:
        if file.suffix.lower() not in (".gltf", ".glb"):
            raise ValueError("not a kind of file that occlude reads (.gltf, .glb)")
        return read_gltf(file, progress)
    except OSError as error:
        other = f" ({error.filename})" if error.filename not in (None, str(file)) else ""
        raise SceneFileError(f"{file}: {error.strerror or error}{other}") from error
    except KeyError as error:
        raise SceneFileError(f"{file}: the required property {error} is missing") from error
    except (TypeError, AttributeError, IndexError, OverflowError, RecursionError) as error:
        raise SceneFileError(f"{file}: malformed content: {error}") from error
    except ValueError as error:
        raise SceneFileError(f"{file}: {error}") from error
