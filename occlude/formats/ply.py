"""Builds a scene from a PLY file."""

import re
from dataclasses import replace

import numpy as np

from ..scene.graph import Scene
from ..scene.material import Material
from ..scene.mesh import Mesh
from ..scene.texture import Texture
from ..spatial.arrays import ranges
from ..spatial.types import Array, Floats, Integers, Matrix
from .files import Source
from .flaws import Flaws
from .images import read_image, with_meant_alpha
from .mtl import Look
from .ply_elements import Element, read_elements
from .polygons import (
    PLAIN_MATERIAL,
    Attribute,
    having_any,
    is_placeable,
    recentred,
    triangulate,
    usable_normals,
    welded,
)

_UVS = ("s t", "u v", "texture_u texture_v", "texture_s texture_t")
_COLORS = ("red green blue alpha", "red green blue", "r g b a", "r g b", "diffuse_red diffuse_green diffuse_blue")


def read(source: Source) -> Scene:
    mesh, material, origin = _read_mesh(source)
    scene = Scene()
    if mesh:
        scene.add(mesh, material=material, transform=origin, name=source.path.stem)
    return scene


def _read_mesh(source: Source) -> tuple[Mesh | None, Material, Matrix]:
    flaws = source.flaws
    elements, comments = read_elements(source.read_scene(), flaws)
    vertices = elements.get("vertex", {})
    faces = elements.get("face", {})
    positions = _columns(vertices, "x y z")
    if positions is None:
        raise ValueError("it has no vertices with x, y and z")
    is_placed = is_placeable(positions)
    flaws.leave_out_numbered("vertex", (~is_placed).nonzero()[0], "it should be 3 finite numbers", is_geometry=True)
    positions, origin = recentred(positions)
    colors = _colors(vertices)
    polygons = _lists(faces, "vertex_indices", "vertex_index") or _strips(elements.get("tristrips", {}))
    if polygons is None:
        if faces:
            flaws.leave_out("the element face", "it has no list called vertex_indices")
        colors = None if colors is None else colors[is_placed]
        cloud = Mesh(positions[is_placed], colors=colors, mode="points") if is_placed.any() else None
        return cloud, Material(point_size=2), origin

    written, sizes = polygons
    kept = _sound_faces(written, sizes, is_placed, flaws)
    corners = written[ranges((sizes.cumsum() - sizes)[kept], sizes[kept])].astype(np.int32)
    triangles, _ = triangulate(Attribute(positions, corners), sizes[kept], flaws)
    if not len(triangles):
        return None, PLAIN_MATERIAL, origin

    def per_vertex(values: Array | None) -> Attribute | None:
        return None if values is None else Attribute(values, corners)

    pixels = _image(source, comments)
    uvs = None if pixels is None else _corner_uvs(faces, sizes, kept)
    uvs = uvs or per_vertex(_columns(vertices, *_UVS))
    uvs = uvs and Attribute(np.nan_to_num(uvs.values, posinf=0, neginf=0), uvs.indices)
    face_colors = _colors(faces)
    layers = [per_vertex(colors), None if face_colors is None else Attribute(face_colors, kept.repeat(sizes[kept]))]
    tints = _tints([layer for layer in layers if layer], textured=pixels is not None)
    normals = per_vertex(_columns(vertices, "nx ny nz", "normal_x normal_y normal_z"))
    mesh = welded(
        triangles, Attribute(positions, corners), normals and usable_normals(normals), uvs, tints, Look().mapped
    )
    material = replace(PLAIN_MATERIAL, color=(1, 1, 1)) if tints else PLAIN_MATERIAL
    if pixels is not None:
        pixels, mode = with_meant_alpha(pixels)
        material = replace(material, color=(1, 1, 1), texture=Texture(pixels), alpha_mode=mode)
    if mesh.colors is not None and mesh.colors[:, 3].min() < 255:
        material = replace(material, alpha_mode="blend")
    return mesh, material, origin


def _sound_faces(corners: Array, sizes: Integers, is_placed: Array, flaws: Flaws) -> Integers:
    is_short = sizes < 3
    flaws.leave_out_numbered("face", is_short.nonzero()[0], "it has fewer than 3 corners", is_geometry=True)
    exists = (corners >= 0) & (corners < len(is_placed)) & (corners == corners.round())
    is_astray = having_any(~exists, sizes) & ~is_short
    cause = f"an index is out of range for {len(is_placed):,} vertices"
    flaws.leave_out_numbered("face", is_astray.nonzero()[0], cause, is_geometry=True)
    is_unplaced = having_any(~is_placed[np.where(exists, corners, 0).astype(np.intp)], sizes)
    return (~(is_short | is_astray | is_unplaced)).nonzero()[0]


def _strips(element: Element) -> tuple[Array, Integers] | None:
    """Triangle strips, which -1 separates, as faces."""
    if (strips := _lists(element, "vertex_indices")) is None:
        return None
    indices = np.insert(strips[0].astype(float), np.append(0, strips[1].cumsum()), -1)
    places = np.arange(len(indices))
    in_strip = places - np.maximum.accumulate(np.where(indices == -1, places, 0))
    last = (in_strip >= 3).nonzero()[0]
    is_odd = in_strip[last] % 2 == 1
    corners = np.where(is_odd[:, None], last[:, None] - [2, 1, 0], last[:, None] - [1, 2, 0])
    return indices[corners].ravel(), np.full(len(last), 3)


def _corner_uvs(faces: Element, sizes: Integers, kept: Integers) -> Attribute | None:
    """A face without a UV for each of its corners gets (0, 0)."""
    if (lists := _lists(faces, "texcoord")) is None:
        return None
    values, counts = lists
    is_whole = counts == 2 * sizes
    pairs = np.zeros((sizes.sum(), 2), np.float32)
    pairs[is_whole.repeat(sizes)] = values[is_whole.repeat(counts)].reshape(-1, 2)
    pairs = pairs[ranges((sizes.cumsum() - sizes)[kept], sizes[kept])]
    distinct, indices = np.unique(pairs.view(np.uint64).ravel(), return_inverse=True)
    return Attribute(distinct.view(np.float32).reshape(-1, 2), indices)


def _tints(layers: list[Attribute], textured: bool) -> Attribute | None:
    """The first layer's colours, and the alpha of all. MeshLab adds a filler grey to textured meshes."""
    if not layers:
        return None
    colors = np.ones((len(layers[0].indices), 4), np.float32)
    if not textured:
        colors[:, :3] = layers[0].values[layers[0].indices, :3]
    for values, indices in layers:
        if values.shape[1] == 4:
            colors[:, 3] *= values[indices, 3]
    distinct, indices = np.unique(np.rint(colors * 255).astype(np.uint8).view(np.uint32), return_inverse=True)
    return Attribute(distinct.view(np.uint8).reshape(-1, 4), indices.ravel())


def _columns(element: Element, *spellings: str) -> Array | None:
    """The properties of the first of these spellings that the element has."""
    for names in map(str.split, spellings):
        if all(name in element and element[name].sizes is None for name in names):
            return np.column_stack([element[name].values for name in names]).astype(float)
    return None


def _colors(element: Element) -> Floats | None:
    for names in _COLORS:
        if (colors := _columns(element, names)) is not None:
            kind = element[names.split()[0]].kind
            is_share = kind.kind == "f" and not (colors > 2).any()
            top = 1 if is_share else 65535 if kind == np.uint16 else 255
            colors = np.nan_to_num(colors / top, nan=1).clip(0, 1).astype(np.float32)
            return colors if colors[:, 3:].any() else colors[:, :3]  # alpha that is zero throughout was never filled in
    return None


def _lists(element: Element, *names: str) -> tuple[Array, Integers] | None:
    """A list property's values, joined, and the length of each list."""
    for name in names:
        if name in element and (sizes := element[name].sizes) is not None:
            return element[name].values, sizes
    return None


def _image(source: Source, comments: list[str]) -> Array | None:
    names = [found[1].strip('"') for each in comments if (found := re.fullmatch(r"(?i)TextureFile\s+(.+)", each))]
    if len(names) > 1:
        source.flaws.warn("it has several textures, which are left out: export it as OBJ or glTF")
        return None
    return read_image(source, names[0], lambda: source.read(source.find(names[0]))) if names else None
