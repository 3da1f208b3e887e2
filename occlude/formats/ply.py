"""Builds a scene from a PLY file. trimesh reads its elements, but would fill concave polygons wrongly."""

import io
import os
import re
from dataclasses import replace
from typing import Any

import numpy as np
from trimesh.exchange.ply import load_ply

from ..scene.graph import Scene
from ..scene.material import Material
from ..scene.mesh import Mesh
from ..scene.texture import Texture
from ..spatial.arrays import numbers
from ..spatial.types import Array, Integers
from .files import Source, alpha_mode_of, warn
from .mtl import Look
from .polygons import recentred, triangulate, welded

_MIXED = "is binary and mixes faces of several sizes: export those triangulated or as ASCII"
Attribute = tuple[Array, Array] | None  # values, and an index into them for each corner


def read(source: Source) -> Scene:
    header = source.data.partition(b"end_header")[0]
    elements = _elements(source, header)
    vertices = elements.get("vertex")
    faces = elements.get("face")
    positions = _columns(vertices, "x y z")
    if positions is None:
        raise ValueError("it has no vertices with x, y and z")
    positions, origin = recentred(numbers(positions, "positions"))
    colors = _colors(vertices)
    scene = Scene()
    polygons = _lists(faces, "vertex_indices") or _lists(faces, "vertex_index")
    if polygons is None:
        scene.add(
            Mesh(positions, colors=colors, mode="points"),
            material=Material(point_size=2),
            transform=origin,
            name=source.path.stem,
        )
        return scene
    corners = polygons[0].astype(np.intp)
    sizes = polygons[1]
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
    if texture and (per_corner := _lists(faces, "corner_uvs")) and len(per_corner[0]) == 2 * len(corners):
        values, indices = np.unique(per_corner[0].reshape(-1, 2), axis=0, return_inverse=True)
        uvs = values, indices.ravel()
    face_colors = _colors(faces)
    layers = [per_vertex(colors), None if face_colors is None else (face_colors, np.arange(len(sizes)).repeat(sizes))]
    tints = _tints([layer for layer in layers if layer], textured=texture is not None)
    normals = _columns(vertices, "nx ny nz")
    normals = None if normals is None else np.nan_to_num(normals, posinf=0, neginf=0)
    flipped_uvs = uvs and (np.nan_to_num(uvs[0]) * [1, -1] + [0, 1], uvs[1])
    mesh = welded(
        triangulate(positions[corners], sizes), per_vertex(positions), per_vertex(normals), flipped_uvs, tints
    )
    is_faded = mesh.colors is not None and mesh.colors[:, 3].min() < 255
    mode = "blend" if is_faded else alpha_mode_of(texture.pixels) if texture else "opaque"
    material = (
        replace(Look().material, color=(1, 1, 1), texture=texture, alpha_mode=mode)
        if texture or tints
        else Look().material
    )
    scene.add(mesh, material=material, transform=origin, name=source.path.stem)
    return scene


def _tints(layers: list[tuple[Integers, Integers]], textured: bool) -> Attribute:
    """The first layer's colours, and the alpha of all. MeshLab adds a filler grey to textured meshes."""
    if not layers:
        return None
    colors = np.ones((len(layers[0][1]), 4))
    if not textured:
        colors[:, :3] = layers[0][0][layers[0][1], :3]
    for values, indices in layers:
        if values[:, 3:].any():  # alpha that is zero throughout was never filled in
            colors[:, 3] *= values[indices, 3]
    distinct, indices = np.unique(np.rint(colors * 255).astype(np.uint8).view(np.uint32), return_inverse=True)
    return distinct.view(np.uint8).reshape(-1, 4), indices.ravel()


def _elements(source: Source, header: bytes) -> dict[str, Any]:
    if sum(map(int, re.findall(rb"(?m)^element\s+\S+\s+(\d+)", header))) > len(source.data):
        raise ValueError("it is cut short: its header claims more elements than it has bytes")
    body = source.data[len(header) :]
    if b"format ascii" in header:
        body = re.sub(rb"\n\s*\n", b"\n", body)
    # Under their own name, trimesh would act on the UVs, and fail for faces of several sizes.
    readable = header.decode("utf-8-sig", "replace").replace(" texcoord", " corner_uvs").encode() + body
    try:
        content = load_ply(io.BytesIO(readable), fix_texture=False, skip_materials=True)
    except Exception as error:  # trimesh lets through whatever a damaged file sets off
        if "unexpected length" in str(error):
            raise ValueError(f"it is cut short, has bytes past its end, or {_MIXED}") from error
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
    rows = element[name]
    if rows.dtype.names:
        if (rows["f0"] != rows["f0"][0]).any():  # trimesh takes all to be as long as the first
            raise ValueError(f"it {_MIXED}")
        rows = rows["f1"]
    if rows.dtype == object:
        return np.concatenate(list(rows)), np.array([len(row) for row in rows])
    return rows.ravel(), np.full(len(rows), rows.size // len(rows))


def _texture(source: Source, header: bytes) -> Texture | None:
    names = re.findall(rb"(?im)^comment\s+TextureFile\s+(.+?)\s*$", header)
    if len(names) > 1:
        warn(f"{source.path.name} has several textures, which are left out: export it as OBJ or glTF")
        return None
    pixels = (
        source.image(names[0].decode(errors="replace"), lambda: source.read(os.fsdecode(names[0]))) if names else None
    )
    return None if pixels is None else Texture(pixels)
