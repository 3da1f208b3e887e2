"""Builds a scene from an STL file, with a node for each solid."""

import io
import struct

from trimesh.exchange.stl import load_stl

from ..scene.graph import Scene
from ..scene.mesh import Mesh
from .files import Source
from .mtl import Look


def read(source: Source) -> Scene:
    data = source.data
    claimed = struct.unpack_from("<I", data, 80)[0] if len(data) >= 84 else -1
    # trimesh takes anything else for text, and finds it empty.
    if 0 < len(data) - 84 - 50 * claimed < 512 and claimed > 0:  # padding
        data = data[: 84 + 50 * claimed]
    is_text = len(data) != 84 + 50 * claimed
    if is_text and b"endsolid" not in data[-1024:].lower():
        raise ValueError(
            f"it is cut short, or not STL: it has no endsolid, and {len(data):,} bytes do not fit a binary header"
        )
    content = load_stl(
        io.BytesIO(io.TextIOWrapper(io.BytesIO(data), "utf-8", "replace").read().encode() if is_text else data)
    )
    scene = Scene()
    if not content.get("geometry", True):
        raise ValueError("it has no solid with facets")
    for name, solid in content.get("geometry", {source.path.stem: content}).items():
        scene.add(Mesh(solid["vertices"], solid["faces"]), material=Look().material, name=name)
    return scene
