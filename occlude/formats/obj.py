"""Builds a scene from a Wavefront OBJ file, with a node for each object and each group in it."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from ..scene.graph import Scene
from ..scene.material import Material
from ..scene.mesh import Mesh
from ..scene.nodes import Node
from ..spatial.arrays import ranges, run_starts
from ..spatial.types import Floats, Integers, Matrix
from .files import Source
from .mtl import Library, Look
from .obj_text import NO_INDEX, Elements, Piece, Tables, read_tables
from .polygons import Attribute, having_any, is_placeable, recentred, triangulate, usable_normals, welded

_KINDS = {"f": ("face", 3), "l": ("polyline", 2), "p": ("point", 1)}  # with the fewest corners of each


def read(source: Source) -> Scene:
    drawn, origin = _read_meshes(source)
    scene = Scene()
    nodes: dict[tuple[str, ...], Node] = {}

    def node_at(names: tuple[str, ...]) -> Node | None:
        if names and names not in nodes:
            nodes[names] = scene.add(name=names[-1], parent=node_at(names[:-1]))
        return nodes.get(names)

    for done, (piece, mesh, material) in enumerate(drawn, 1):
        names = tuple(name for name in (piece.owner, piece.group) if name)
        if names and names not in nodes:
            nodes[names] = scene.add(mesh, material=material, name=names[-1], parent=node_at(names[:-1]))
        elif names and nodes[names].mesh is None:
            nodes[names].material = material
            nodes[names].mesh = mesh
        else:
            scene.add(mesh, material=material, parent=nodes.get(names))
        source.progress(0.5 + done / len(drawn) / 2)
    if origin[3, :3].any():
        for node in scene.children:
            node.transform = origin
    return scene


def _read_meshes(source: Source) -> tuple[list[tuple[Piece, Mesh, Material]], Matrix]:
    """In the file's order. The tables are let go before the scene needs memory to split the meshes."""
    meshes = _Meshes(source, read_tables(source))
    found = sorted(meshes.make(), key=lambda each: each[0])
    return [each[1:] for each in found], meshes.origin


class _Meshes:
    """Makes a mesh for each piece and kind of element."""

    def __init__(self, source: Source, tables: Tables) -> None:
        self._flaws = source.flaws
        self._is_placeable = is_placeable(tables.positions)
        self._flaws.leave_out_numbered(
            "the vertex on line",
            tables.position_lines[~self._is_placeable],
            "it should be 3 finite numbers",
            is_geometry=True,
        )
        self._positions, self.origin = recentred(tables.positions)
        self._colors = tables.colors
        self._normals = tables.normals
        # Exporters leave NaN on degenerate faces. The last row is for corners without a UV.
        self._uvs = np.nan_to_num(np.vstack([tables.uvs, np.zeros((1, 2), np.float32)]), posinf=0, neginf=0)
        self._pieces = tables.pieces
        self._elements = tables.elements or {"p": _point_cloud(tables.position_lines)}
        used = {self._pieces[piece].material for each in self._elements.values() for piece in np.unique(each.pieces)}
        self._library = Library(source, tables.libraries, used - {""})

    def make(self) -> Iterator[tuple[int, Piece, Mesh, Material]]:
        """Each with the line on which it starts."""
        for keyword in list(self._elements):
            elements = self._sound(self._elements.pop(keyword), *_KINDS[keyword])
            rows, owners = self._primitives(keyword, elements)
            position, uv, normal = elements.corners.T
            normals = usable_normals(Attribute(self._normals, normal))
            for start, end in pairwise([*run_starts(elements.pieces[owners]), len(rows)]):
                piece = self._pieces[elements.pieces[owners[start]]]
                look = self._library.look(piece.material)
                corners = rows[start:end]
                if keyword == "f":
                    mesh = self._surface(corners, position, normals, uv, look)
                else:
                    mesh = self._lines_or_points(position[corners])
                yield elements.lines[owners[start]], piece, mesh, look.material

    def _sound(self, elements: Elements, noun: str, fewest: int) -> Elements:
        """Those that can be drawn, sorted by piece."""
        lines, pieces, sizes, corners = elements
        part = f"the {noun} on line"
        count = len(self._positions)
        is_short = sizes < fewest
        self._flaws.leave_out_numbered(part, lines[is_short], f"it has fewer than {fewest} corners", is_geometry=True)
        is_astray = having_any((corners[:, 0] < 0) | (corners[:, 0] >= count), sizes)
        cause = f"an index is out of range for {count:,} vertices, or is not a number"
        self._flaws.leave_out_numbered(part, lines[is_astray & ~is_short], cause, is_geometry=True)
        is_unplaced = having_any(~self._is_placeable.take(corners[:, 0], mode="clip"), sizes)
        for column, name, length in ((1, "UV", len(self._uvs) - 1), (2, "normal", len(self._normals))):
            is_dangling = corners[:, column] >= length
            corners[is_dangling, column] = NO_INDEX
            if length:  # exporters write such indices even when told to leave out the table
                wrong = lines[having_any(is_dangling, sizes) & ~is_short & ~is_astray]
                self._flaws.leave_out_numbered(f"a {name} on line", wrong, "its index is out of range")
        kept = (~(is_short | is_astray | is_unplaced)).nonzero()[0]
        if len(kept) == len(sizes) and (pieces[1:] >= pieces[:-1]).all():
            return elements
        kept = kept[pieces[kept].argsort(kind="stable")]
        firsts = sizes.cumsum() - sizes
        return Elements(lines[kept], pieces[kept], sizes[kept], corners[ranges(firsts[kept], sizes[kept])])

    def _primitives(self, keyword: str, elements: Elements) -> tuple[Integers, Integers]:
        """Rows of corners for triangles, segments or points, and the element that each row comes from."""
        sizes = elements.sizes
        if keyword == "f":
            return triangulate(Attribute(self._positions, elements.corners[:, 0]), sizes, self._flaws)
        width = 2 if keyword == "l" else 1
        counts = sizes - width + 1
        starts = ranges(sizes.cumsum() - sizes, counts)
        return starts[:, None] + np.arange(width), np.arange(len(sizes)).repeat(counts)

    def _surface(self, triangles: Integers, position: Integers, normals: Attribute, uv: Integers, look: Look) -> Mesh:
        has_uvs = uv[triangles].max() > NO_INDEX
        return welded(
            triangles,
            Attribute(self._positions, position),
            normals,
            Attribute(self._uvs, uv) if has_uvs else None,
            None if self._colors is None else Attribute(self._colors, position),
            look.mapped,
        )

    def _lines_or_points(self, rows: Integers) -> Mesh:
        used, indices = np.unique(rows.ravel(), return_inverse=True)
        colors: Floats | None = None if self._colors is None else self._colors[used]
        return Mesh(self._positions[used], indices, colors=colors, mode="lines" if rows.shape[1] == 2 else "points")


def _point_cloud(lines: Integers) -> Elements:
    """A file with nothing but vertices shows them all."""
    corners = np.full((len(lines), 3), NO_INDEX, np.int32)
    corners[:, 0] = np.arange(len(lines))
    return Elements(lines, np.zeros_like(lines), np.ones_like(lines), corners)
