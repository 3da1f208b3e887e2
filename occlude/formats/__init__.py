"""Scene file readers."""

import os
from pathlib import Path

from ..errors import SceneFileError
from ..scene.graph import Scene
from .gltf import read_gltf


def load(path: str | os.PathLike[str]) -> Scene:
    """Reads a glTF or GLB file. Any fault in it raises `SceneFileError`."""
    file = Path(path)
    try:
        if file.suffix.lower() not in (".gltf", ".glb"):
            raise ValueError("not a kind of file that occlude reads (.gltf, .glb)")
        return read_gltf(file)
    except OSError as error:
        other = f" ({error.filename})" if error.filename not in (None, str(file)) else ""
        raise SceneFileError(f"{file}: {error.strerror or error}{other}") from error
    except KeyError as error:
        raise SceneFileError(f"{file}: the required property {error} is missing") from error
    except (TypeError, AttributeError, IndexError, OverflowError, RecursionError) as error:
        raise SceneFileError(f"{file}: malformed content: {error}") from error
    except ValueError as error:
        raise SceneFileError(f"{file}: {error}") from error
