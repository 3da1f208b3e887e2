"""Writes the GLB files in assets/."""

import io
import json
import struct
from pathlib import Path

import numpy as np
from PIL import Image

from occlude import Mesh

_COMPONENTS = {"uint8": 5121, "uint32": 5125, "float32": 5126}
_TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}


class Glb:
    """Each method returns the index of what it has added."""

    def __init__(self) -> None:
        self.content = {"asset": {"version": "2.0", "generator": "occlude"}}
        self._data = bytearray()

    def add(self, kind: str, **entry: object) -> int:
        self.content.setdefault(kind, []).append(entry)
        return len(self.content[kind]) - 1

    def accessor(self, array: np.ndarray) -> int:
        array = array.reshape(len(array), -1)
        return self.add(
            "accessors",
            bufferView=self._view(array.tobytes()),
            componentType=_COMPONENTS[array.dtype.name],
            count=len(array),
            type=_TYPES[array.shape[1]],
            min=array.min(axis=0).tolist(),
            max=array.max(axis=0).tolist(),
        )

    def textured_material(self, pixels: np.ndarray, **entry: object) -> int:
        Image.fromarray(pixels).save(png := io.BytesIO(), "PNG", optimize=True)
        image = self.add("images", bufferView=self._view(png.getvalue()), mimeType="image/png")
        texture = {"index": self.add("textures", source=image)}
        return self.add("materials", pbrMetallicRoughness={"baseColorTexture": texture, "metallicFactor": 0}, **entry)

    def mesh(self, name: str, mesh: Mesh, material: int, **more: np.ndarray) -> int:
        linear = (mesh.colors / np.float32(255)) ** np.float32([2.2, 2.2, 2.2, 1])
        arrays = {"POSITION": mesh.positions, "NORMAL": mesh.normals, "COLOR_0": linear} | more
        attributes = {key: self.accessor(array) for key, array in arrays.items()}
        primitive = {"attributes": attributes, "indices": self.accessor(mesh.indices.ravel()), "material": material}
        return self.add("meshes", name=name, primitives=[primitive])

    def node(self, name: str, matrix: np.ndarray, **entry: object) -> int:
        return self.add("nodes", name=name, matrix=matrix.round(7).ravel().tolist(), **entry)

    def animation(self, name: str, times: np.ndarray, channels: dict[tuple[int, str], np.ndarray]) -> int:
        """`channels` has the values at those times, by node and path."""
        keys = self.accessor(np.float32(times))
        samplers = [{"input": keys, "output": self.accessor(np.float32(values))} for values in channels.values()]
        targets = [{"sampler": k, "target": {"node": node, "path": path}} for k, (node, path) in enumerate(channels)]
        return self.add("animations", name=name, samplers=samplers, channels=targets)

    def save(self, name: str, roots: list[int]) -> None:
        self.add("scenes", nodes=roots)
        self.add("buffers", byteLength=len(self._data))
        text = json.dumps(self.content, separators=(",", ":")).encode()
        chunks = ((text + b" " * (-len(text) % 4), b"JSON"), (bytes(self._data), b"BIN\0"))
        body = b"".join(struct.pack("<I4s", len(chunk), kind) + chunk for chunk, kind in chunks)
        path = Path(__file__).parents[1] / "assets" / name
        path.write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body)

    def _view(self, data: bytes) -> int:
        view = self.add("bufferViews", buffer=0, byteOffset=len(self._data), byteLength=len(data))
        self._data += data + bytes(-len(data) % 4)
        return view
