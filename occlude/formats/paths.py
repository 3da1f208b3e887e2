"""Camera path files."""

import os

import numpy as np

from ..camera import CameraPath
from ..spatial.arrays import frozen, numbers
from .versioned import read_versioned, write_versioned

VERSION = 1


def save_path(path: CameraPath, file: str | os.PathLike[str]) -> None:
    content = {"fov": path.fov, "near": path.near, "far": path.far, "keys": np.c_[path.times, path.poses].tolist()}
    write_versioned(file, "path", VERSION, content)


def load_path(file: str | os.PathLike[str]) -> CameraPath:
    content = read_versioned(file, "path", VERSION)
    try:
        keys = numbers(content.get("keys", []), "keys")
        if keys.shape[1:] != (6,) or (np.diff(keys[:, 0]) <= 0).any():
            raise ValueError("keys must be rows of time, x, y, z, yaw and pitch, at rising times")
        lens = {name: float(content[name]) for name in ("fov", "near", "far") if name in content}
        path = CameraPath(frozen(keys[:, 0]), frozen(keys[:, 1:]), **lens)
        path.camera()
    except (TypeError, ValueError) as error:
        raise ValueError(f"{file}: {error}") from None
    return path
