"""A glTF file's JSON and binary data: the container, buffers and accessors."""

import base64
import errno
import json
import os
import struct
from functools import cache
from itertools import chain
from typing import Any
from urllib.parse import unquote, urlsplit

import numpy as np

from ..spatial.types import Array, Floats
from .files import Source
from .flaws import cause_of
from .text import decode

Json = dict[str, Any]

_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
MESHOPT = ("EXT_meshopt_compression", "KHR_meshopt_compression")


class Document:
    """A glTF file's JSON, and access to the bytes that it refers to."""

    def __init__(self, source: Source) -> None:
        self.source = source
        data = source.read_scene()
        text, self._binary = _chunks(data) if data.startswith(b"glTF") else (data, None)
        try:
            self.json: Json = json.loads(decode(text), parse_float=_number, object_hook=_without_nulls)
        except ValueError as error:
            raise ValueError(f"neither GLB nor valid JSON: {error}") from error
        if not isinstance(self.json, dict) or "asset" not in self.json:
            raise ValueError("it is JSON, but not glTF: it has no asset property")
        if not str(version := self.json["asset"]["version"]).startswith("2"):
            raise ValueError(f"glTF {version} is not supported, only 2.0")
        self._buffers: dict[int, memoryview] = {}
        self.view = cache(self._view)
        self.accessor = cache(self._accessor)

    def entry(self, kind: str, index: int) -> Json:
        entries = self.json.get(kind, ())
        if type(entries) is list and type(index) is int and 0 <= index < len(entries):
            entry = entries[index]
            if type(entry) is dict:
                return entry
            raise ValueError(f"{kind}[{index}] must be a JSON object")
        if type(index) is not int:
            raise ValueError(f"an index into its {kind} must be a whole number, not {index!r}")
        if not isinstance(entries, list | tuple):
            raise ValueError(f"its {kind} must be a JSON array")
        raise ValueError(f"{kind}[{index}] is referred to, but the file has {len(entries)} {kind}")

    def label(self, kind: str, index: int) -> str:
        """How messages refer to an entry."""
        name = self.entry(kind, index).get("name")
        return f"{kind}[{index}] ({name})" if name else f"{kind}[{index}]"

    def resource(self, uri: str) -> bytes:
        if _is_embedded(uri):
            try:
                return base64.b64decode(unquote(uri.partition(",")[2]) + "==")  # some exporters leave off the padding
            except ValueError:
                raise ValueError("its embedded data is not valid base64") from None
        if _is_remote(uri):
            raise OSError(errno.EACCES, f"{uri} is not a local file, and occlude reads nothing from the network")
        return self.source.read(self.source.find(unquote(uri).removeprefix("file:")))

    def _view(self, index: int) -> memoryview:
        view = self.entry("bufferViews", index)
        packed = next((view["extensions"][name] for name in MESHOPT if name in view.get("extensions", ())), None)
        if packed is None:
            return self._bytes_of(view, index)
        import meshopt

        count = packed["count"]
        stride = packed["byteStride"]
        kind = packed.get("filter", "NONE")
        data = bytes(self._bytes_of(packed, index))
        self.source.spend("vertices and indices", count * max(stride // 12, 1))
        try:
            rows = meshopt.decode_gltf_buffer(data, count, stride, packed["mode"], None if kind == "NONE" else kind)
        except (ValueError, RuntimeError) as error:
            raise ValueError(f"the meshopt data of bufferViews[{index}] cannot be decoded: {error}") from error
        return memoryview(rows.tobytes())

    def _bytes_of(self, view: Json, index: int) -> memoryview:
        start = view.get("byteOffset", 0)
        length = view["byteLength"]
        buffer = self._buffer(view["buffer"])
        if start < 0 or length < 0 or start + length > len(buffer):
            raise ValueError(f"bufferViews[{index}] reaches beyond its buffer of {len(buffer)} bytes")
        return buffer[start : start + length]

    def _accessor(self, index: int) -> Array:
        """(count, width) values; floats if the accessor is normalised."""
        accessor = self.entry("accessors", index)
        what = f"accessors[{index}]"
        if accessor["componentType"] not in _COMPONENTS or accessor["type"] not in _WIDTHS:
            raise ValueError(f"{what} has an unknown type: {accessor['type']} of {accessor['componentType']}")
        kind = np.dtype(_COMPONENTS[accessor["componentType"]])
        shape = (accessor["count"], _WIDTHS[accessor["type"]])
        if type(shape[0]) is not int or shape[0] < 1:
            raise ValueError(f"{what} is empty: its count is {shape[0]!r}")
        values = self._elements(accessor, kind, shape, what) if "bufferView" in accessor else None
        self.source.spend("vertices and indices", shape[0] * (4 if values is None else 1) * max(shape[1] // 4, 1))
        values = np.zeros(shape, kind) if values is None else values
        if sparse := accessor.get("sparse"):
            if sparse["indices"]["componentType"] not in _COMPONENTS:
                raise ValueError(f"{what} has sparse indices of an unknown type")
            index_kind = np.dtype(_COMPONENTS[sparse["indices"]["componentType"]])
            rows = self._elements(sparse["indices"], index_kind, (sparse["count"], 1), what)[:, 0]
            if rows.max() >= len(values):
                raise ValueError(f"{what} has a sparse index out of range")
            values = values.copy()
            values[rows] = self._elements(sparse["values"], kind, (sparse["count"], shape[1]), what)
        return normalised(values, accessor)

    def _elements(self, source: Json, kind: np.dtype[Any], shape: tuple[int, int], what: str) -> Array:
        data = self.view(source["bufferView"])
        offset = source.get("byteOffset", 0)
        size = kind.itemsize * shape[1]
        stride = self.entry("bufferViews", source["bufferView"]).get("byteStride") or size
        if shape[0] < 1 or offset < 0 or stride < size or offset + stride * (shape[0] - 1) + size > len(data):
            raise ValueError(f"{what} does not fit its buffer view: {shape[0]} elements in {len(data)} bytes")
        return np.ndarray(shape, kind, data, offset, (stride, kind.itemsize))

    def _buffer(self, index: int) -> memoryview:
        if index not in self._buffers:
            buffer = self.entry("buffers", index)
            data = self._binary if buffer.get("uri") is None else self._external(buffer)
            if data is None:
                raise ValueError(f"buffers[{index}] has no data")
            self._buffers[index] = memoryview(data)
        return self._buffers[index]

    def _external(self, buffer: Json) -> bytes:
        uri = buffer["uri"]
        written = unquote(uri).removeprefix("file:")
        source = self.source
        try:
            if _is_embedded(uri) or _is_remote(uri) or os.path.exists(source.path.parent / written):
                return self.resource(uri)
            # It was moved or renamed. Another model's buffer would give nonsense, so the size must fit.
            for path in chain([source.side_files.find(written)], source.side_files.companions(".bin")):
                if path and 0 <= path.stat().st_size - buffer["byteLength"] < 4:
                    return source.read(path)
        except OSError as error:
            raise ValueError(f"{written} cannot be read: {cause_of(error)}") from error
        raise ValueError(f"{written} cannot be read: there is no such file of its size near the scene")


def _is_embedded(uri: str) -> bool:
    return uri.startswith("data:")


def _is_remote(uri: str) -> bool:
    scheme = urlsplit(uri).scheme
    return len(scheme) > 1 and scheme != "file"  # one letter is a Windows drive


def _without_nulls(entry: Json) -> Json:
    """Some exporters write null for a property that is not set."""
    return {key: value for key, value in entry.items() if value is not None} if None in entry.values() else entry


def _number(text: str) -> float:
    """The spec lets an integer be written as 1.0 or 1e2."""
    value = float(text)
    return int(value) if value.is_integer() and abs(value) < 2**53 else value


def vector(entry: Json, key: str, default: tuple[float, ...]) -> Floats:
    """A property that holds as many finite numbers as its default."""
    try:
        values = np.array(entry.get(key, default), float).reshape(len(default))
    except (TypeError, ValueError):
        raise ValueError(f"its {key} must be {len(default)} numbers") from None
    if not np.isfinite(values).all():
        raise ValueError(f"its {key} holds NaN or infinity")
    return values


def normalised(values: Array, accessor: Json) -> Array:
    if accessor.get("normalized") and values.dtype.kind != "f":
        return np.maximum(values / np.float32(np.iinfo(values.dtype).max), -1)
    return values


def _chunks(data: bytes) -> tuple[bytes, memoryview | None]:
    """The JSON and the binary chunk of a GLB file."""
    if len(data) < 20 or (length := struct.unpack_from("<I", data, 8)[0]) > len(data):
        raise ValueError(f"the file is truncated: it ends after {len(data)} bytes")
    if (version := struct.unpack_from("<I", data, 4)[0]) != 2:
        raise ValueError(f"GLB version {version} is not supported, only 2")
    chunks: dict[bytes, memoryview] = {}
    offset = 12
    while offset + 8 <= length:
        size, kind = struct.unpack_from("<I4s", data, offset)
        if offset + 8 + size > len(data):
            raise ValueError("the file is truncated: a chunk reaches beyond its end")
        chunks.setdefault(kind, memoryview(data)[offset + 8 : offset + 8 + size])
        offset += 8 + size
    if b"JSON" not in chunks:
        raise ValueError("the GLB file has no JSON chunk")
    return bytes(chunks[b"JSON"]).rstrip(b"\0"), chunks.get(b"BIN\0")
