"""Scene file readers."""

import os
import warnings
from importlib import import_module
from pathlib import Path

import numpy as np

from ..errors import SceneFileError
from ..scene.graph import Scene
from .advice import check_suffix
from .files import Progress, Source, ignore
from .flaws import FAULTS, cause_of
from .units import conversion, convert


def load(
    path: str | os.PathLike[str],
    progress: Progress | None = None,
    *,
    scene: int | str | None = None,
    scale: float = 1.0,
    up: str = "y",
) -> Scene:
    """Reads a scene file, telling `progress` the share done. Any fault raises `SceneFileError`.

    `scene` chooses among a glTF file's scenes, by number or name. Lengths are multiplied by `scale`, and the
    axis that is `up` in the file is turned to +Y.
    """
    to_game = conversion(scale, up)
    file = Path(path)
    try:
        check_suffix(file)
        reader = file.suffix.lower().replace(".glb", ".gltf")  # the name of its module
        if scene is not None and reader != ".gltf":
            raise ValueError("only glTF files have scenes to choose from")
        source = Source(file, progress or ignore)
        with np.errstate(all="ignore"):  # what is not finite is reported where it is used
            options = {} if scene is None else {"chosen": scene}
            loaded: Scene = import_module(reader, __name__).read(source, **options)
            if source.flaws.first_loss and not any(node.mesh for node in loaded):
                raise ValueError(source.flaws.first_loss)
            convert(loaded, to_game)
            if not np.abs(loaded.bounds).max() < 1e30:
                raise ValueError("its transforms add up to more than float32 can hold")
    except (*FAULTS, RecursionError, MemoryError) as error:
        raise SceneFileError(f"{file}: {cause_of(error)}") from error
    for message in source.flaws.warnings:
        warnings.warn(f"{file.name}: {message}", stacklevel=2)
    return loaded
