"""Builds a scene from a Wavefront OBJ file, with a node for each object and each group in it.

The text is split here, since no OBJ library both installs on every supported Python and reports
numbers that it cannot read.
"""

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple, NoReturn

import numpy as np

from ..scene.graph import Scene
from ..scene.mesh import Mesh
from ..scene.nodes import Node
from ..spatial.arrays import numbers, ranges
from ..spatial.types import Array, Floats, Integers
from .files import MOST_NODES, Source, warn
from .mtl import Library, Look, statements
from .polygons import recentred, triangulate, welded

_CHUNK = 10_000  # faces whose text is split at once
_TABLES = (b"v", b"vt", b"vn")  # in the order of a corner's indices


class _Element(NamedTuple):
    """One face, line or point statement."""

    line: int
    corners: bytes
    counts: tuple[int, int, int]  # of each table so far, which negative indices count back from


Rows = list[tuple[int, bytes]]  # each with its line's number


def read(source: Source) -> Scene:
    library = Library(source)
    tables: dict[bytes, Rows] = {keyword: [] for keyword in _TABLES}
    pieces: defaultdict[tuple[bytes, bytes, bytes, bytes], list[_Element]] = defaultdict(list)
    owner = group = material = b""
    positions, uvs, normals = tables.values()
    lines = source.data.count(b"\n") + 1
    for line, keyword, rest in statements(source.data):
        if keyword in tables:
            tables[keyword].append((line, rest if b".#" in rest else rest.partition(b"#")[0]))
        elif keyword in (b"f", b"l", b"p"):
            element = _Element(line, rest.partition(b"#")[0], (len(positions), len(uvs), len(normals)))
            pieces[owner, group, material, keyword].append(element)
        elif keyword == b"o":
            owner = rest
            group = b""
        elif keyword == b"g":
            group = rest
        elif keyword == b"usemtl":
            material = rest
        elif keyword == b"mtllib":
            library.read(rest)
        elif keyword in (b"curv", b"surf"):
            warn("free-form curves and surfaces are left out")
        if not line % 20_000:
            source.progress(min(line / lines, 1) / 2)
    if not positions:
        raise ValueError("it has no vertices: it is empty, or not OBJ text in ASCII or UTF-8")
    if len(pieces) > MOST_NODES:
        raise ValueError(f"it has over {MOST_NODES:,} groups, which is the limit")
    if not pieces:  # a point cloud
        pieces[b"", b"", b"", b"p"].append(
            _Element(0, b" ".join(b"%d" % (n + 1) for n in range(len(positions))), (len(positions), 0, 0))
        )
    return _Builder(source, library, tables).build(pieces)


class _Builder:
    """Turns an OBJ file's statements into a scene."""

    def __init__(self, source: Source, library: Library, tables: dict[bytes, Rows]) -> None:
        self._source = source
        self._library = library
        self._scene = Scene()
        positions = tables[b"v"]
        self._positions, self._origin = recentred(_floats(positions, 0, 3))
        self._normals = _floats(_mended(tables[b"vn"]), 0, 3)
        self._uvs = _floats([(line, text + b" 0") for line, text in _mended(tables[b"vt"])], 0, 2)
        self._colors = None
        if any(len(text.split()) >= 6 for _, text in positions):
            colors = _floats([(line, text if len(text.split()) >= 6 else b"1 " * 6) for line, text in positions], 3, 6)
            self._colors = np.clip(colors / 255 if colors.max() > 2 else colors, 0, 1)
        self._nodes: dict[tuple[bytes, ...], Node] = {}

    def build(self, pieces: dict[tuple[bytes, bytes, bytes, bytes], list[_Element]]) -> Scene:
        for done, ((owner, group, material, kind), elements) in enumerate(pieces.items()):
            look = self._library.look(material)
            if mesh := self._mesh(kind, elements, look):
                node = self._node(tuple(name for name in (owner, group) if name))
                if node and node.mesh is None:
                    node.material = look.material
                    node.mesh = mesh
                else:
                    self._scene.add(mesh, material=look.material, parent=node)
            self._source.progress(0.5 + done / len(pieces) / 2)
        for node in self._scene.children:
            node.transform = self._origin
        return self._scene

    def _node(self, names: tuple[bytes, ...]) -> Node | None:
        if names and names not in self._nodes:
            self._nodes[names] = self._scene.add(name=names[-1].decode(errors="replace"), parent=self._node(names[:-1]))
        return self._nodes.get(names)

    def _mesh(self, kind: bytes, elements: list[_Element], look: Look) -> Mesh | None:
        sizes = np.array([len(element.corners.split()) for element in elements])
        if kind == b"f" and sizes.min() < 3:
            raise ValueError(
                f"line {elements[sizes.argmin()].line}: a face needs three corners; is the file cut short?"
            )
        position, uv, normal = self._indices(elements, sizes)
        colors = None if self._colors is None else self._colors[position]
        if kind == b"p":
            return Mesh(self._positions[position], colors=colors, mode="points") if len(position) else None
        if kind == b"l":
            starts = ranges(sizes.cumsum() - sizes, np.maximum(sizes - 1, 0))
            return (
                Mesh(self._positions[position], np.c_[starts, starts + 1], colors=colors, mode="lines")
                if len(starts)
                else None
            )
        triangles = triangulate(self._positions[position], sizes)
        if not len(triangles):
            return None
        uvs = None
        if uv.max() >= 0:  # OBJ's v runs upwards
            uvs = (self._uvs[uv] * look.uv_scale + look.uv_offset) * [1, -1] + [0, 1]
            _, first, same = np.unique(uv, return_index=True, return_inverse=True)
        return welded(
            triangles,
            (self._positions, position),
            (self._normals, normal) if normal.min() >= 0 else None,
            None if uvs is None else (uvs[first], same),
            None if self._colors is None else (self._colors, position),
        )

    def _indices(self, elements: list[_Element], sizes: Integers) -> Integers:
        """Three rows, with an index into each table for each corner; -1 where it has none."""

        def parse(chosen: list[_Element]) -> Array:
            written = np.zeros((sum(len(element.corners.split()) for element in chosen), 3), np.int64)
            done = 0
            for first in range(0, len(chosen), _CHUNK):
                corners = b" ".join(element.corners for element in chosen[first : first + _CHUNK]).split()
                if len(slashes := {corner.count(b"/") for corner in corners}) > 1 or slashes - {0, 1, 2}:
                    corners = [b"/".join((corner + b"//").split(b"/")[:3]) for corner in corners]
                fields = b"/".join(corners).split(b"/") if corners else []
                rows = np.array([int(field or 0) for field in fields], np.int64).reshape(
                    len(corners), -1 if corners else 3
                )
                written[done : done + len(rows), : rows.shape[1]] = rows
                done += len(rows)
            return written

        try:
            written = parse(elements)
        except (ValueError, OverflowError):
            _blame([(each.line, each.corners) for each in elements], lambda at: parse(elements[at : at + 1]), "indices")
        counts = np.array([element.counts for element in elements]).repeat(sizes, axis=0)
        indices = np.where(written < 0, counts + written, written - 1)
        lengths = np.array([len(self._positions), len(self._uvs), len(self._normals)])
        indices[:, lengths == 0] = written[:, lengths == 0] * 0 - 1  # exporters do leave such indices dangling
        wrong = ((indices >= lengths) | ((indices < 0) & (written != 0) & (lengths > 0))).any(axis=1) | (
            indices[:, 0] < 0
        )
        if wrong.any():
            element = elements[sizes.cumsum().searchsorted(wrong.argmax(), "right")]
            raise ValueError(f"line {element.line}: an index is out of range, with {lengths[0]} vertices in the file")
        return indices.T


def _mended(rows: Rows) -> Rows:
    """Exporters leave NaN, in Windows' spelling too, in the normals and UVs of degenerate faces."""
    return [(line, b"0 0 0" if b"nan" in text.lower() or b"#" in text else text) for line, text in rows]


def _floats(rows: Rows, start: int, end: int) -> Floats:
    def parse(chosen: Rows) -> Array:
        values = np.fromiter(map(float, (word for _, text in chosen for word in text.split()[start:end])), float)
        return numbers(values, "it").reshape(len(chosen), end - start)

    try:
        return parse(rows)
    except ValueError:
        _blame(rows, lambda at: parse(rows[at : at + 1]), f"{end} finite numbers")


def _blame(rows: Rows, parse_one: Callable[[int], object], wanted: str) -> NoReturn:
    for index, (line, text) in enumerate(rows):
        try:
            parse_one(index)
        except (ValueError, OverflowError):
            raise ValueError(
                f"line {line}: {text.strip()[:60].decode(errors='replace')!r} should be {wanted}"
            ) from None
    raise AssertionError("some row was at fault")
