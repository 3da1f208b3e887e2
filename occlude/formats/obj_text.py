"""Splits a Wavefront OBJ file into tables, a block of lines at a time.

No OBJ library both installs on every supported Python and reports numbers that it cannot read.
"""

from collections import defaultdict
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from ..spatial.arrays import joined_columns
from ..spatial.types import Array, Floats, Integers
from .files import MOST_NODES, Source
from .flaws import LimitError
from .text import blocks, columns, decode, numbers_in, without_comment

_ELEMENTS = ("f", "l", "p")
_TABLES = ("v", "vt", "vn")  # in the order of a corner's indices
_FREE_FORM = {"curv", "curv2", "surf"}
_WITHOUT_EFFECT = {
    *("s", "mg", "vp", "vc", "lod", "bevel", "c_interp", "d_interp", "maplib", "usemap", "shadow_obj", "trace_obj"),
    *("cstype", "deg", "bmat", "step", "parm", "trim", "hole", "scrv", "sp", "end", "con", "ctech", "stech"),
}
_WITHOUT_DIGITS = str.maketrans("\t", " ", "-0123456789")
_WITHOUT_SEPARATORS = str.maketrans("/\n", "  ")
_FEWEST_HALVED = 16  # fewer elements than this are quicker read corner by corner
NO_INDEX = -1
_BAD_INDEX = np.iinfo(np.int32).max


class _Rows(NamedTuple):
    """The lines of a block that have one keyword."""

    numbers: Integers
    texts: list[str]  # without the keyword


class Piece(NamedTuple):
    """What the elements of one mesh have in common."""

    owner: str = ""
    group: str = ""
    material: str = ""


class Elements(NamedTuple):
    """Faces, lines or points."""

    lines: Integers
    pieces: Integers
    sizes: Integers
    corners: Integers  # rows of indices into positions, uvs and normals, from 0


class Tables(NamedTuple):
    """All that an OBJ file says. A number that cannot be read is NaN."""

    positions: Floats
    position_lines: Integers
    colors: Floats | None
    uvs: Floats
    normals: Floats
    elements: dict[str, Elements]
    pieces: list[Piece]
    libraries: list[str]


def read_tables(source: Source) -> Tables:
    reader = _Reader(source)
    for first, lines, share in blocks(decode(source.read_scene())):
        reader.take(first, lines)
        source.progress(share / 2)
    return reader.tables()


class _Growing:
    """An array that grows in place. Joining many small ones would take twice the memory, and not give it back."""

    def __init__(self) -> None:
        self._bytes = bytearray()
        self._no_rows: Array = np.zeros(0)

    def extend(self, rows: Array) -> None:
        self._bytes += rows.tobytes()
        self._no_rows = rows[:0]

    def array(self) -> Array:
        return np.frombuffer(self._bytes, self._no_rows.dtype).reshape(-1, *self._no_rows.shape[1:])


class _Reader:
    """Gathers the arrays of one block after another."""

    def __init__(self, source: Source) -> None:
        self._flaws = source.flaws
        self._counts = dict.fromkeys(_TABLES, 0)
        self._arrays: defaultdict[str, _Growing] = defaultdict(_Growing)
        self._colors: dict[int, Floats] = {}  # by the number of the first vertex
        self._elements: defaultdict[str, list[_Growing]] = defaultdict(lambda: [_Growing() for _ in Elements._fields])
        self._piece = Piece()
        self._pieces = {self._piece: 0}
        self._libraries: list[str] = []
        self._unknown: list[int] = []

    def take(self, first: int, lines: list[str]) -> None:
        # Nearly all lines are a keyword, a space and numbers. Sorting those by their first letters needs no loop.
        starts = np.array(lines, "U3")
        has = {keyword: starts.astype(f"U{len(keyword) + 1}") == keyword + " " for keyword in (*_TABLES, *_ELEMENTS)}
        changes = {first - 1: self._pieces[self._piece]}
        for index in (~np.any(list(has.values()), axis=0)).nonzero()[0].tolist():
            words = lines[index].split(None, 1)
            if not words or words[0].startswith("#"):
                continue
            keyword = words[0].lower()
            rest = "".join(words[1:]).strip()
            if keyword in has:
                has[keyword][index] = True
                lines[index] = f"{keyword} {rest}"
            else:
                self._set(first + index, keyword, rest)
                changes[first + index] = self._pieces.setdefault(self._piece, len(self._pieces))
        rows = {keyword: _rows(first, lines, keyword, chosen) for keyword, chosen in has.items()}
        if len(self._pieces) > MOST_NODES:
            raise LimitError(f"it has over {MOST_NODES:,} groups, which is the limit")
        for keyword in _ELEMENTS:
            if rows[keyword].texts:
                for whole, part in zip(
                    self._elements[keyword], self._read_elements(rows, keyword, changes), strict=True
                ):
                    whole.extend(part)
        self._read_tables(rows)

    def tables(self) -> Tables:
        if not self._counts["v"]:
            raise ValueError("it has no vertices: it is empty, or not OBJ text")
        self._flaws.leave_out_numbered("the statement on line", self._unknown, "OBJ has no such keyword")
        positions, position_lines, uvs, normals = (self._arrays[name].array() for name in ("v", "lines", "vt", "vn"))
        colors = np.ones(positions.shape, np.float32) if self._colors else None
        if colors is not None:
            top = 255 if max(np.nanmax(part, initial=0) for part in self._colors.values()) > 2 else 1
            for first, part in self._colors.items():
                colors[first : first + len(part)] = np.nan_to_num(part / top, nan=1).clip(0, 1)
        elements = {keyword: Elements(*map(_Growing.array, parts)) for keyword, parts in self._elements.items()}
        return Tables(positions, position_lines, colors, uvs, normals, elements, list(self._pieces), self._libraries)

    def _set(self, number: int, keyword: str, rest: str) -> None:
        if keyword == "o":
            self._piece = self._piece._replace(owner=rest, group="")
        elif keyword == "g":
            self._piece = self._piece._replace(group=rest)
        elif keyword == "usemtl":
            self._piece = self._piece._replace(material=rest)
        elif keyword == "mtllib":
            self._libraries.append(rest)
        elif keyword in _FREE_FORM:
            self._flaws.leave_out("free-form geometry", "export it as polygons", is_geometry=True)
        elif keyword not in _WITHOUT_EFFECT:
            self._unknown.append(number)

    def _read_tables(self, rows: dict[str, _Rows]) -> None:
        positions, uvs, normals = (numbers_in(rows[keyword].texts, self._flaws) for keyword in _TABLES)
        has_color = positions[1] >= 6
        if has_color.any():
            self._colors[self._counts["v"]] = np.where(has_color[:, None], columns(*positions, 6)[:, 3:], np.nan)
        self._arrays["v"].extend(columns(*positions, 3))
        self._arrays["lines"].extend(rows["v"].numbers)
        self._arrays["vt"].extend(columns(*uvs, 2, filler=0).astype(np.float32))
        self._arrays["vn"].extend(columns(*normals, 3).astype(np.float32))
        for keyword in _TABLES:
            self._counts[keyword] += len(rows[keyword].texts)

    def _read_elements(self, rows: dict[str, _Rows], keyword: str, changes: dict[int, int]) -> Elements:
        lines = rows[keyword].numbers
        sizes, written = _corners(rows[keyword].texts)
        corners = written - 1
        if written.min(initial=0) < 0:  # these count back from the end of the table so far
            counts = np.column_stack(
                [self._counts[table] + rows[table].numbers.searchsorted(lines) for table in _TABLES]
            )
            from_end = counts.repeat(sizes, axis=0) + written
            corners = np.where(written >= 0, corners, np.where(from_end >= 0, from_end, _BAD_INDEX))
        pieces = np.array(list(changes.values()), np.int32)[np.searchsorted(list(changes), lines) - 1]
        return Elements(lines, pieces, sizes.astype(np.int32), corners.astype(np.int32, copy=False))


def _rows(first: int, lines: list[str], keyword: str, is_chosen: Array) -> _Rows:
    indices = is_chosen.nonzero()[0]
    start = len(keyword) + 1
    return _Rows((first + indices).astype(np.int32), [lines[index][start:] for index in indices.tolist()])


def _corners(elements: list[str]) -> tuple[Integers, Integers]:
    """How many corners each element has, and each corner's three indices as written, with 0 for none."""
    with suppress(ValueError):
        return _alike_corners(elements)
    if len(elements) < _FEWEST_HALVED:
        rows = [without_comment(element).split() for element in elements]
        written = np.array([_corner(word) for row in rows for word in row], np.int32)
        return np.array(list(map(len, rows))), written.reshape(-1, 3)
    middle = len(elements) // 2
    sizes, written = joined_columns(_corners(elements[:middle]), _corners(elements[middle:]))
    return sizes, written


def _alike_corners(elements: list[str]) -> tuple[Integers, Integers]:
    """The quick way. It raises `ValueError` unless all corners are sound and have the same form, such as 1//2."""
    text = without_comment("\n".join(elements)) + "\n"
    # Searching all the text takes time, so the first element says what to expect.
    if "//" in elements[0]:
        text = text.replace("//", "/0/")
    if "" in text.partition("\n")[0].split(" "):
        while "  " in text:
            text = text.replace("  ", " ")
        text = text.replace(" \n", "\n").replace("\n ", "\n").lstrip(" ")
    outline = text.translate(_WITHOUT_DIGITS)  # which has a character after each index
    spaced = outline.replace("\n", " ")
    width = spaced.index(" ") + 1
    if width > 3 or spaced != ("/" * (width - 1) + " ") * (len(spaced) // width) or len(text) == len(outline):
        raise ValueError("the corners differ in form")
    indices = np.loadtxt([text.translate(_WITHOUT_SEPARATORS)], np.int32, comments=None)
    written = np.zeros((len(outline) // width, 3), np.int32)
    written[:, :width] = indices.reshape(len(written), width)
    ends = (np.frombuffer(outline.encode(), np.uint8) == ord("\n")).nonzero()[0]
    return np.diff(ends, prepend=-1) // width, written


def _corner(text: str) -> list[int]:
    indices = [_BAD_INDEX] * 3
    for slot, field in enumerate((text + "//").split("/")[:3]):
        with suppress(ValueError):
            value = float(field or 0)  # scripts that hold indices as floats write 1.0
            if value.is_integer() and abs(value) < _BAD_INDEX:
                indices[slot] = int(value)
    return indices
