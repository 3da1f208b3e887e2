"""Builds a scene from a PLY file. trimesh reads its elements, but would fill concave polygons wrongly."""

import io
import os
import re
from dataclasses import replace
from typing import Any

import numpy as np
from trimesh.exchange.ply import load_ply

from ..scene.arrays import Array, numbers
from ..scene.graph import Scene
from ..scene.material import Material, Texture
from ..scene.mesh import Mesh
from .files import Source
from .mtl import Look
from .polygons import triangulate, welded

Attribute = tuple[Array, Array] | None  # values, and an index into them for each corner


def read(source: Source) -> Scene:
    header = source.data.partition(b"end_header")[0]
    elements = _elements(source, header)
    vertices, faces = elements.get("vertex"), elements.get("face")
    positions = _columns(vertices, "x y z")
    if positions is None:
        raise ValueError("it has no vertices with x, y and z")
    positions = numbers(positions, "positions", np.float32)
    colors, scene = _colors(vertices), Scene()
    polygons = _lists(faces, "vertex_indices") or _lists(faces, "vertex_index")
    if polygons is None:
        scene.add(Mesh(positions, colors=colors, mode="points"), material=Material(point_size=2), name=source.path.stem)
        return scene
    corners, sizes = polygons[0].astype(np.intp), polygons[1]
    if corners.min() < 0 or corners.max() >= len(positions):
        raise ValueError(f"a face has an index that is out of range for {len(positions)} vertices")

    def per_vertex(values: Array | None) -> Attribute:
        return None if values is None else (values, corners)

    texture = _texture(source, header)
    uvs = per_vertex(
        next(
            (
                found
                for names in ("s t", "u v", "texture_u texture_v")
                if (found := _columns(vertices, names)) is not None
            ),
            None,
        )
    )
    if texture and (per_corner := _lists(faces, "texcoord")) and len(per_corner[0]) == 2 * len(corners):
        values, indices = np.unique(per_corner[0].reshape(-1, 2), axis=0, return_inverse=True)
        uvs = values, indices.ravel()
    tints = per_vertex(colors)
    if tints is None and (face_colors := _colors(faces)) is not None:
        tints = face_colors, np.arange(len(sizes)).repeat(sizes)
    if texture:
        tints = None  # MeshLab adds a filler grey to textured meshes
    normals = per_vertex(_columns(vertices, "nx ny nz"))
    flipped_uvs = uvs and (uvs[0] * [1, -1] + [0, 1], uvs[1])
    mesh = welded(triangulate(positions[corners], sizes), per_vertex(positions), normals, flipped_uvs, tints)
    material = replace(Look().material, color=(1, 1, 1), texture=texture) if texture or tints else Look().material
    if mesh.colors is not None and mesh.colors[:, 3].max() > 0 and mesh.colors[:, 3].min() < 255:
        material = replace(material, alpha_mode="blend")
    scene.add(mesh, material=material, name=source.path.stem)
    return scene


def _elements(source: Source, header: bytes) -> dict[str, Any]:
    if sum(map(int, re.findall(rb"(?m)^element\s+\S+\s+(\d+)", header))) > len(source.data):
        raise ValueError("it is cut short: its header claims more elements than it has bytes")
    readable = header.decode("utf-8-sig", "replace").encode() + source.data[len(header) :]
    try:
        content = load_ply(io.BytesIO(readable), fix_texture=False, skip_materials=True)
    except Exception as error:  # trimesh lets through whatever a damaged file sets off
        if "unexpected length" in str(error):
            raise ValueError(
                "it is cut short, or is binary and mixes faces of several sizes: export those triangulated or as ASCII"
            ) from error
        raise ValueError(f"it is not valid PLY: {error!r}") from error
    elements = {}
    for name, element in content["metadata"]["_ply_raw"].items():
        if element["length"]:
            data = element["data"]
            elements[name] = data if isinstance(data, dict) else {field: data[field] for field in data.dtype.names}
            if any(len(column) != element["length"] for column in elements[name].values()):
                raise ValueError(f"it is cut short: it has fewer than {element['length']} of the element {name}")
    return elements


def _columns(element: dict[str, Array] | None, names: str) -> Array | None:
    return (
        np.column_stack([element[name] for name in names.split()])
        if element and element.keys() >= set(names.split())
        else None
    )


def _colors(element: dict[str, Array] | None) -> Array | None:
    for names in ("red green blue alpha", "red green blue", "diffuse_red diffuse_green diffuse_blue"):
        if (colors := _columns(element, names)) is not None:
            return np.clip(
                colors
                / (
                    1 if colors.max() <= 1 and colors.dtype.kind == "f" else 65535 if colors.dtype == np.uint16 else 255
                ),
                0,
                1,
            )
    return None


def _lists(element: dict[str, Array] | None, name: str) -> tuple[Array, Array] | None:
    """A list property's values, joined, and the length of each list."""
    if not element or name not in element:
        return None
    rows = element[name]["f1"] if element[name].dtype.names else element[name]
    if rows.dtype == object:
        return np.concatenate(list(rows)), np.array([len(row) for row in rows])
    return rows.ravel(), np.full(len(rows), rows.size // len(rows))


def _texture(source: Source, header: bytes) -> Texture | None:
    named = re.search(rb"(?im)^comment\s+TextureFile\s+(.+?)\s*$", header)
    pixels = (
        source.image(named[1].decode(errors="replace"), lambda: source.read(os.fsdecode(named[1]))) if named else None
    )
    return None if pixels is None else Texture(pixels)
