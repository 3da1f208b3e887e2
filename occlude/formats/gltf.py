"""Builds a scene from a glTF 2.0 file: its nodes and meshes."""

from functools import cache
from pathlib import Path

import numpy as np

from ..scene.arrays import Array
from ..scene.graph import Scene
from ..scene.material import Material
from ..scene.mesh import CORNERS, Mesh, Mode
from ..scene.nodes import Node
from ..scene.viewpoint import Viewpoint
from .files import Progress, to_display
from .gltf_document import Document, Json
from .gltf_materials import Materials

_SUPPORTED = {
    "EXT_mesh_gpu_instancing",
    "EXT_texture_webp",
    "KHR_lights_punctual",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_node_visibility",
    "KHR_texture_transform",
}
_POINTS, _LINES, _LINE_LOOP, _LINE_STRIP, _TRIANGLES, _TRIANGLE_STRIP, _TRIANGLE_FAN = range(7)
_AT_REST = {"translation": (0, 0, 0), "rotation": (0, 0, 0, 1), "scale": (1, 1, 1)}


def read_gltf(path: Path, progress: Progress) -> Scene:
    document = Document(path)
    if unknown := sorted(set(document.json.get("extensionsRequired", [])) - _SUPPORTED):
        raise ValueError(f"it requires the extension {', '.join(unknown)}, which occlude does not support")
    return _Builder(document).build(progress)


class _Builder:
    def __init__(self, document: Document) -> None:
        self._document, self._materials, self._scene = document, Materials(document), Scene()
        self._primitives = cache(self._read_mesh)

    def build(self, progress: Progress) -> Scene:
        matrices = _local_matrices(self._document.json.get("nodes", []))
        pending: list[tuple[int, Node | None]] = [(index, None) for index in reversed(self._roots())]
        reached = set()
        while pending:
            index, parent = pending.pop()
            source = self._document.entry("nodes", index)
            if index in reached:
                raise ValueError(f"nodes[{index}] has two parents, or is part of a cycle")
            reached.add(index)
            try:
                node = self._add(source, matrices[index], parent)
                if "camera" in source:
                    self._scene.cameras.append(_viewpoint(self._document.entry("cameras", source["camera"]), node))
            except ValueError as error:
                raise ValueError(f"nodes[{index}]: {error}") from error
            progress(len(reached) / len(matrices))
            pending += [(child, node) for child in reversed(source.get("children", []))]
        return self._scene

    def _roots(self) -> list[int]:
        content = self._document.json
        if content.get("scenes"):
            return self._document.entry("scenes", content.get("scene", 0)).get("nodes", [])
        nodes = content.get("nodes", [])
        children = {child for node in nodes for child in node.get("children", [])}
        return [index for index in range(len(nodes)) if index not in children] or list(children)

    def _add(self, source: Json, matrix: Array, parent: Node | None) -> Node:
        scene, extensions, name = self._scene, source.get("extensions", {}), source.get("name")
        primitives = self._primitives(source["mesh"]) if "mesh" in source else []
        visible = extensions.get("KHR_node_visibility", {}).get("visible", True)
        instancing = extensions.get("EXT_mesh_gpu_instancing")
        if len(primitives) == 1 and not instancing:
            mesh, material = primitives[0]
            return scene.add(mesh, transform=matrix, material=material, parent=parent, name=name, visible=visible)
        group = scene.add(transform=matrix, parent=parent, name=name, visible=visible)
        copies = self._instances(instancing["attributes"]) if instancing else None
        for mesh, material in primitives:
            if copies is None:
                scene.add(mesh, material=material, parent=group)
            else:
                scene.add_many(mesh, copies, material=material, parent=group)
        return group

    def _instances(self, attributes: Json) -> Array:
        return _compose(
            *(
                self._document.accessor(attributes[key.upper()]) if key.upper() in attributes else np.array([rest])
                for key, rest in _AT_REST.items()
            )
        )

    def _read_mesh(self, index: int) -> list[tuple[Mesh, Material]]:
        primitives = self._document.entry("meshes", index)["primitives"]
        try:
            return [drawn for primitive in primitives if (drawn := self._read_primitive(primitive))]
        except ValueError as error:
            raise ValueError(f"meshes[{index}]: {error}") from error

    def _read_primitive(self, primitive: Json) -> tuple[Mesh, Material] | None:
        def attribute(name: str) -> Array | None:
            index = primitive["attributes"].get(name)
            return None if index is None else self._document.accessor(index)

        positions = attribute("POSITION")
        if positions is None:
            return None
        order = self._document.accessor(primitive["indices"]) if "indices" in primitive else np.arange(len(positions))
        mode, indices = _assemble(primitive.get("mode", _TRIANGLES), order.ravel())
        if not indices.size:
            return None
        look = self._materials.look(primitive.get("material"))
        uvs, colors = attribute(f"TEXCOORD_{look.uv_set}"), attribute("COLOR_0")
        uvs = None if uvs is None else uvs @ look.uv_transform[:2] + look.uv_transform[2]
        colors = None if colors is None else to_display(colors)
        return Mesh(positions, indices, attribute("NORMAL"), uvs, colors, mode=mode), look.material


def _viewpoint(camera: Json, node: Node) -> Viewpoint:
    lens = camera[camera["type"]]
    node.name = node.name or camera.get("name")
    if camera["type"] == "orthographic":
        return Viewpoint(node, lens["znear"], lens["zfar"], half_height=abs(lens["ymag"]))
    return Viewpoint(node, lens["znear"], lens.get("zfar", np.inf), float(np.degrees(lens["yfov"])))


def _assemble(gl_mode: int, order: Array) -> tuple[Mode, Array]:
    """Strips, loops and fans as plain lists."""
    plain: dict[int, Mode] = {_POINTS: "points", _LINES: "lines", _TRIANGLES: "triangles"}
    if gl_mode in plain:
        return plain[gl_mode], order[: len(order) - len(order) % CORNERS[plain[gl_mode]]]
    if gl_mode in (_LINE_LOOP, _LINE_STRIP):
        return "lines", np.c_[order, np.roll(order, -1)][: None if gl_mode == _LINE_LOOP else -1]
    first = np.arange(len(order) - 2)
    if gl_mode == _TRIANGLE_STRIP:
        return "triangles", order[np.c_[first, first + 1 + first % 2, first + 2 - first % 2]]
    if gl_mode == _TRIANGLE_FAN:
        return "triangles", order[np.c_[first + 1, first + 2, first * 0]]
    raise ValueError(f"unknown primitive mode {gl_mode!r}")


def _local_matrices(nodes: list[Json]) -> Array:
    parts = []
    for key, rest in _AT_REST.items():
        values = [node.get(key, rest) for node in nodes]
        if wrong := [index for index, value in enumerate(values) if len(value) != len(rest)]:
            raise ValueError(f"nodes[{wrong[0]}]: {key} must be {len(rest)} numbers")
        parts.append(np.array(values, float).reshape(-1, len(rest)))
    matrices = _compose(*parts)
    for index, node in enumerate(nodes):
        if "matrix" in node:
            matrices[index] = np.reshape(node["matrix"], (4, 4))  # column-major is the row-vector layout
    return matrices


def _compose(translations: Array, quaternions: Array, scales: Array) -> Array:
    """Matrices from rows of translations, xyzw rotations and scales; a single row stands for all."""
    with np.errstate(all="ignore"):  # NaN is reported for the node that has it
        x, y, z, w = (quaternions / np.maximum(np.linalg.norm(quaternions, axis=1, keepdims=True), 1e-30)).T
        rotations = np.eye(3)[:, :, None] + 2 * np.array(
            [
                [-y * y - z * z, x * y + z * w, x * z - y * w],
                [x * y - z * w, -x * x - z * z, y * z + x * w],
                [x * z + y * w, y * z - x * w, -x * x - y * y],
            ]
        )
        matrices = np.zeros((max(len(translations), len(quaternions), len(scales)), 4, 4))
        matrices[:, :3, :3] = rotations.transpose(2, 0, 1) * scales[:, :, None]
    matrices[:, 3, :3], matrices[:, 3, 3] = translations, 1
    return matrices
