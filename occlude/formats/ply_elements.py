"""Reads the elements of a PLY file into arrays.

trimesh takes all lists in a binary file to be as long as the first, and plyfile is under the GPL.
"""

import re
import struct
from contextlib import suppress
from itertools import dropwhile
from typing import Any, NamedTuple

import numpy as np

from ..spatial.arrays import ranges
from ..spatial.types import Array, Integers
from .flaws import Flaws
from .text import blocks, decode, numbers_in

_TYPES = {  # the names of each of `struct`'s letters
    name: letter
    for letter, names in {
        "b": "char int8",
        "B": "uchar uint8",
        "h": "short int16",
        "H": "ushort uint16",
        "i": "int int32",
        "I": "uint uint32",
        "q": "int64",
        "Q": "uint64",
        "e": "half float16",
        "f": "float float32",
        "d": "double float64",
    }.items()
    for name in names.split()
}
_BYTE_ORDERS = {"binary_little_endian": "<", "binary_big_endian": ">", "ascii": "="}
_BINARY_HEADER = re.compile(rb"(?is).{0,4}ply[ \t]*(\r\n|\r|\n).*?\bend_header[ \t]*(?:\1|\r?\n)")
_BINARY_FORMAT = re.compile(rb"(?i)[\r\n]\s*format\s+binary")
_LONGEST_HEADER = 2**20
_TEXT_NUMBER = "=d"


class Property(NamedTuple):
    """One property of all rows of an element."""

    values: Array  # a list's are joined
    sizes: Integers | None  # of each row's list
    kind: np.dtype[Any]  # as declared


Element = dict[str, Property]


class _Field(NamedTuple):
    """A property as the header declares it. Types are in `struct`'s letters, with the byte order."""

    name: str
    kind: str
    size_kind: str | None  # None unless it is a list


class _Layout(NamedTuple):
    """An element as the header declares it."""

    name: str
    rows: int
    fields: list[_Field]


def read_elements(data: bytes, flaws: Flaws) -> tuple[dict[str, Element], list[str]]:
    """The elements that have rows, and the header's comments. What a flawed row of text lacks is NaN or empty."""
    header = _BINARY_HEADER.match(data, 0, _LONGEST_HEADER)
    is_binary = header is not None and _BINARY_FORMAT.search(header[0]) is not None
    text = decode(header[0] if header and is_binary else data)
    end = re.search(r"(?i)[\r\n]\s*end_header\b[^\r\n]*", text)
    if end is None:
        raise ValueError("it is cut short, or not PLY: it has no end_header")
    layouts, comments = _read_header(text[: end.start()], is_binary)
    if sum(layout.rows for layout in layouts) > len(data):
        raise ValueError("it is cut short: its header claims more elements than it has bytes")
    if header and is_binary:
        return _read_binary(memoryview(data)[header.end() :], layouts, flaws), comments
    return _read_text(text[end.end() :], layouts, flaws), comments


def _read_header(text: str, is_binary: bool) -> tuple[list[_Layout], list[str]]:
    layouts: list[_Layout] = []
    comments = []
    order = "="
    for number, line in enumerate(re.split(r"\r\n|\r|\n", text), 1):
        match line.lower().split():
            case ["format", name, *_] if name in _BYTE_ORDERS and (name != "ascii") == is_binary:
                order = _BYTE_ORDERS[name]
            case ["element", name, count, *_] if count.isdecimal():
                layouts.append(_Layout(name, int(count), []))
            case ["property", "list", size, kind, name, *_] if layouts and {size, kind} <= _TYPES.keys():
                layouts[-1].fields.append(_Field(name, order + _TYPES[kind], order + _TYPES[size]))
            case ["property", kind, name, *_] if layouts and kind in _TYPES:
                layouts[-1].fields.append(_Field(name, order + _TYPES[kind], None))
            case ["format" | "element" | "property", *_]:
                raise ValueError(f"line {number} of its header is not valid PLY: {line.strip()[:60]!r}")
            case ["comment", *_]:
                comments.append(line.strip()[len("comment") :].strip())
    return [layout for layout in layouts if layout.rows and layout.fields], comments


def _cut_short(layout: _Layout) -> ValueError:
    return ValueError(f"it is cut short: it has fewer than {layout.rows:,} of the element {layout.name}")


def _read_binary(body: memoryview, layouts: list[_Layout], flaws: Flaws) -> dict[str, Element]:
    elements = {}
    offset = 0
    for layout in layouts:
        edges = _even_edges(body, offset, layout)
        if edges is None:
            edges = _walked_edges(body, offset, layout.rows, layout)
        elements[layout.name], _ = _gather(body, edges, layout.fields)
        offset = int(edges[-1])
    if bytes(body[offset:]).strip(b"\0\x1a \r\n"):
        flaws.warn(f"its last {len(body) - offset:,} bytes are left out: its header does not declare them")
    return elements


def _even_edges(body: memoryview, offset: int, layout: _Layout) -> Integers | None:
    """Where each row starts and the last ends, if all have the shape of the first."""
    size = int(_walked_edges(body, offset, 1, layout)[1]) - offset
    if offset + size * layout.rows > len(body):
        return None
    edges = offset + size * np.arange(layout.rows + 1)
    if any(field.size_kind for field in layout.fields) and _gather(body, edges, layout.fields)[1].any():
        return None
    return edges


def _walked_edges(body: memoryview, offset: int, rows: int, layout: _Layout) -> Integers:
    """Each row's length depends on its lists, so they can only be found one after another."""
    lists = []
    gap = 0  # bytes since the last list
    for field in layout.fields:
        if field.size_kind:
            size = struct.Struct(field.size_kind)
            lists.append((gap, size.unpack_from, size.size, struct.calcsize(field.kind)))
            gap = 0
        else:
            gap += struct.calcsize(field.kind)
    edges = [offset]
    with suppress(struct.error, OverflowError, ValueError):
        for _ in range(rows):
            for before, unpack, size_bytes, item_bytes in lists:
                offset += before + size_bytes + item_bytes * abs(int(unpack(body, offset + before)[0]))
            offset += gap
            edges.append(offset)
    if len(edges) <= rows or offset > len(body):
        raise _cut_short(layout)
    return np.array(edges)


def _read_text(text: str, layouts: list[_Layout], flaws: Flaws) -> dict[str, Element]:
    """The numbers are laid out as a binary file of doubles would be, with a row for each line."""
    parts = [numbers_in([line for line in lines if line], flaws) for _, lines, _ in blocks(text + "\n")]
    values, sizes = map(np.concatenate, zip(*parts, strict=True))
    edges = np.append(0, sizes[sizes > 0].cumsum()) * values.itemsize
    elements = {}
    for layout in layouts:
        if len(edges) <= layout.rows:
            raise _cut_short(layout)
        fields = [_Field(field.name, _TEXT_NUMBER, field.size_kind and _TEXT_NUMBER) for field in layout.fields]
        element, is_misfit = _gather(values.data.cast("B"), edges[: layout.rows + 1], fields)
        if is_misfit.any():
            first = is_misfit.argmax()
            flaws.warn(f"{layout.name} {first}, the first of {is_misfit.sum():,}, does not have the values declared")
            for field in dropwhile(lambda field: not field.size_kind, fields):
                if not field.size_kind:  # some versions of MeshLab write another list in place of a face's colour
                    element[field.name].values[is_misfit] = np.nan
        elements[layout.name] = {
            field.name: element[field.name]._replace(kind=np.dtype(field.kind)) for field in layout.fields
        }
        edges = edges[layout.rows :]
    if len(edges) > 1:
        flaws.warn(f"its last {len(edges) - 1:,} lines are left out: its header does not declare them")
    return elements


def _gather(body: memoryview, edges: Integers, fields: list[_Field]) -> tuple[Element, Array]:
    """The properties of the rows between `edges`, and which rows they do not fill exactly."""
    cursor = edges[:-1].copy()
    ends = edges[1:]
    is_misfit = np.zeros(len(cursor), bool)

    def values_at(offsets: Integers, kind: np.dtype[Any]) -> Array:
        at_every_byte = np.ndarray(max(len(body) - kind.itemsize + 1, 0), kind, body, strides=(1,))
        return at_every_byte[np.minimum(offsets, len(at_every_byte) - 1)].astype(kind.newbyteorder("="), copy=False)

    element = {}
    for field in fields:
        kind = np.dtype(field.kind)
        first_kind = np.dtype(field.size_kind or field.kind)
        values = values_at(cursor, first_kind)
        cursor += first_kind.itemsize
        sizes = None
        if field.size_kind:
            fits = (values >= 0) & (values <= (ends - cursor) // kind.itemsize)
            is_misfit |= ~fits
            sizes = np.where(fits, values, 0).astype(np.intp)
            values = values_at(cursor.repeat(sizes) + ranges(np.zeros_like(sizes), sizes) * kind.itemsize, kind)
            cursor += sizes * kind.itemsize
        elif kind.kind == "f":
            values[cursor > ends] = np.nan
        element[field.name] = Property(values, sizes, kind.newbyteorder("="))
    return element, is_misfit | (cursor != ends)
