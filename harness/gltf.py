"""Builds small glTF files."""

import base64
import json
import struct

import numpy as np

_COMPONENTS = {"int8": 5120, "uint8": 5121, "int16": 5122, "uint16": 5123, "uint32": 5125, "float32": 5126}
_TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
SQUARE = np.float32([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]])


class Gltf:
    def __init__(self):
        self.json = {"asset": {"version": "2.0"}}
        self.data = b""

    def add(self, kind, **entry):
        self.json.setdefault(kind, []).append(entry)
        return len(self.json[kind]) - 1

    def view(self, data, **extra):
        self.data += bytes(-len(self.data) % 4)
        index = self.add("bufferViews", buffer=0, byteOffset=len(self.data), byteLength=len(data), **extra)
        self.data += data
        return index

    def accessor(self, array, **extra):
        array = array.reshape(len(array), -1)
        entry = {"componentType": _COMPONENTS[array.dtype.name], "type": _TYPES[array.shape[1]], "count": len(array)}
        return self.add("accessors", **({"bufferView": self.view(array.tobytes())} | entry | extra))

    def mesh(self, positions=SQUARE, indices=(0, 1, 2, 0, 2, 3), attributes=None, **extra):
        primitive = {"attributes": {"POSITION": self.accessor(positions)} | (attributes or {})} | extra
        if indices is not None:
            primitive["indices"] = self.accessor(np.uint16(indices))
        return self.add("meshes", primitives=[primitive])

    def save(self, path, uri=None):
        """The suffix chooses the container. A .gltf embeds its data unless `uri` names a file."""
        buffer = {"byteLength": len(self.data)}
        if path.suffix.lower() == ".gltf":
            buffer["uri"] = uri or "data:application/octet-stream;base64," + base64.b64encode(self.data).decode()
            path.write_text(json.dumps(self.json | {"buffers": [buffer]}), "utf-8")
            return path
        text = json.dumps(self.json | {"buffers": [buffer]}).encode()
        chunks = [(text + b" " * (-len(text) % 4), b"JSON"), (self.data + bytes(-len(self.data) % 4), b"BIN\0")]
        body = b"".join(struct.pack("<I", len(chunk)) + kind + chunk for chunk, kind in chunks)
        path.write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body)
        return path
