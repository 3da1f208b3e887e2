"""Builds a scene from an STL file, with a node for each solid. Its normals are not read, since tools write any."""

import re
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from ..scene.graph import Scene
from ..scene.mesh import Mesh
from ..spatial.arrays import ranges, run_starts
from ..spatial.types import Integers, Matrix, Points
from .files import Source
from .flaws import Flaws
from .polygons import PLAIN_MATERIAL, Attribute, having_any, is_placeable, recentred, triangulate
from .text import blocks, columns, decode, numbers_in

_HEADER = 84
_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])
_MOST_PADDING = 512
_SAMPLE = 1024  # bytes, within which a text file has its first vertex
_KEYWORD_IN_LINE = re.compile(r"(?i)[ \t](?=(?:facet\s+normal|vertex\s+[-+.\d]|endloop\b|endfacet\b))")
_NOT_FINITE = "a vertex is NaN, infinite or not 3 numbers"

Solid = tuple[str, Points]  # its name, and three positions for each triangle


def read(source: Source) -> Scene:
    scene = Scene()
    solids = _read_meshes(source)
    for name, mesh, origin in solids:
        is_named = name and len(solids) > 1  # a lone solid is often named after the exporter
        scene.add(mesh, material=PLAIN_MATERIAL, transform=origin, name=name if is_named else source.path.stem)
    if not (scene.children or source.flaws.first_loss):
        raise ValueError("it has no solid with facets")
    return scene


def _read_meshes(source: Source) -> list[tuple[str, Mesh, Matrix]]:
    meshes = []
    for name, corners in _solids(source):
        if len(corners):
            positions, origin = recentred(corners)
            meshes.append((name, Mesh(positions), origin))
    return meshes


def _solids(source: Source) -> list[Solid]:
    data = source.read_scene()
    claimed = int.from_bytes(data[_HEADER - 4 : _HEADER], "little")
    start = decode(data[:_SAMPLE]).lower()
    # Binary files may start with "solid" too, but they have zero bytes, and no keyword after it.
    is_text = "\0" not in start[:_HEADER] or "vertex" in start
    if len(data) == _HEADER + claimed * _FACET.itemsize or not is_text:
        return [("", _binary_corners(data, claimed, source.flaws))]
    text = decode(data)
    if re.search(r"vertex.*vertex", start):  # some tools write a whole facet on one line
        text = _KEYWORD_IN_LINE.sub("\n", text)
    return list(_text_solids(text, source))


def _binary_corners(data: bytes, claimed: int, flaws: Flaws) -> Points:
    present, spare = divmod(len(data) - _HEADER, _FACET.itemsize)
    if present < claimed:
        raise ValueError(f"it is cut short, or not STL: {len(data):,} bytes do not hold its {claimed:,} facets")
    rest = data[_HEADER + claimed * _FACET.itemsize :]
    if not spare and rest.strip(b"\0 "):  # tools that write as they go never return to set the count
        claimed = present
    elif len(rest) >= _MOST_PADDING and rest.strip(b"\0 "):
        flaws.warn(f"its last {len(rest):,} bytes are left out: its header does not declare them")
    corners = np.frombuffer(data, _FACET, claimed, _HEADER)["corners"].reshape(-1, 3)
    is_sound = ~having_any(~is_placeable(corners), np.full(claimed, 3))
    flaws.leave_out_numbered("facet", (~is_sound).nonzero()[0], _NOT_FINITE, is_geometry=True)
    return corners if is_sound.all() else corners[is_sound.repeat(3)]


def _text_solids(text: str, source: Source) -> Iterator[Solid]:
    names = {0: ""}  # by the line on which each solid starts
    facet_lines = [0]
    vertex_lines = []
    parts: list[Points] = [np.zeros((0, 3))]
    last = ""  # of the keywords that close something
    for first, lines, share in blocks(text):
        vertices = []
        for number, line in enumerate(lines, first):
            words = line.split(None, 1)
            keyword = words[0].lower() if words else ""
            if keyword == "vertex":
                vertices.append(words[-1])
                vertex_lines.append(number)
                last = keyword
            elif keyword == "facet":
                facet_lines.append(number)
            elif keyword == "solid":
                names[number] = "".join(words[1:]).strip()
            elif keyword.startswith("end") and line.strip().lower() != "end":
                last = "".join(line.lower().split())
        parts.append(columns(*numbers_in(vertices, source.flaws), 3))
        source.progress(share)
    if not last.startswith("endsolid"):
        if not last.startswith("endfacet"):
            raise ValueError("it is cut short, or not STL: it does not end with endsolid")
        source.flaws.warn("it may be cut short: it does not end with endsolid")
    positions = np.concatenate(parts)
    starts = np.searchsorted(vertex_lines, facet_lines)
    triangles, lines_of = _triangles(positions, starts, np.array(facet_lines), source.flaws)
    solids = np.searchsorted(list(names), lines_of, "right") - 1
    listed = list(names.values())
    for start, end in pairwise([*run_starts(solids), len(solids)]):
        yield listed[solids[start]], positions[triangles[start:end].ravel()]


def _triangles(positions: Points, starts: Integers, lines: Integers, flaws: Flaws) -> tuple[Integers, Integers]:
    """Rows of `positions`, and the line of each one's facet. Some tools write facets of more than three corners."""
    sizes = np.diff(starts, append=len(positions))
    is_short = sizes < 3
    is_unplaced = having_any(~is_placeable(positions), sizes) & ~is_short
    is_written = lines > 0  # the first stands for vertices that come before any facet
    part = "the facet on line"
    flaws.leave_out_numbered(part, lines[is_short & is_written], "it has fewer than 3 corners", is_geometry=True)
    flaws.leave_out_numbered(part, lines[is_unplaced], _NOT_FINITE, is_geometry=True)
    kept = ~(is_short | is_unplaced)
    corners = ranges(starts[kept], sizes[kept])
    triangles, facets = triangulate(Attribute(positions, corners), sizes[kept], flaws)
    return corners[triangles], lines[kept][facets]
