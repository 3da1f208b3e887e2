"""Builds a scene from the nodes of a glTF 2.0 file."""

import numpy as np

from ..scene.graph import Scene
from ..scene.nodes import Node
from ..scene.viewpoint import Viewpoint
from ..spatial.matrices import IDENTITY, inverse
from ..spatial.types import Floats, Matrices, Matrix, Points
from .files import DEEPEST, MOST_NODES, Source
from .gltf_document import MESHOPT, Document, Json, vector
from .gltf_meshes import Drawn, Meshes

_SUPPORTED = {
    *MESHOPT,
    "KHR_draco_mesh_compression",
    "EXT_mesh_gpu_instancing",
    "KHR_mesh_quantization",
    "KHR_node_visibility",
}
# An extension's name is its vendor, its subject and the rest. These subjects leave the level's shape as it is.
_LOOKS = {"animation", "audio", "lights", "materials", "technique", "techniques", "texture", "xmp"}
_AT_REST = {"translation": (0, 0, 0), "rotation": (0, 0, 0, 1), "scale": (1, 1, 1)}
_NO_MATRIX = tuple(IDENTITY.ravel())


def read(source: Source, chosen: int | str | None = None) -> Scene:
    document = Document(source)
    required = set(document.json.get("extensionsRequired", [])) - _SUPPORTED
    if unknown := sorted(name for name in required if _LOOKS.isdisjoint(name.split("_")[1:2])):
        raise ValueError(f"it requires the extension {', '.join(unknown)}, which occlude does not support")
    scene = _Builder(document).build(chosen)
    if document.json.get("animations"):
        source.flaws.warn("it has animations, which are not played")
    return scene


class _Builder:
    """Turns a document's nodes into a scene."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._flaws = document.source.flaws
        self._meshes = Meshes(document)
        self._scene = Scene()
        self._sources = document.json.get("nodes", [])
        if len(self._sources) > MOST_NODES:
            raise ValueError(f"it has {len(self._sources):,} nodes, and the limit is {MOST_NODES:,}")
        self._locals = _local_matrices(self._sources)
        self._parents: dict[int, int] = {}
        self._children: dict[int, list[int]] = {}
        self._worlds: dict[int, Matrix] = {}

    def build(self, chosen: int | str | None) -> Scene:
        self._link()
        self._check_hierarchy()
        pending: list[tuple[int, Node | None]] = [(index, None) for index in reversed(self._roots(chosen))]
        done = 0
        while pending:
            index, parent = pending.pop()
            done += 1
            self._document.source.progress(done / len(self._sources))
            with self._flaws.costing_only(self._document.label("nodes", index), is_geometry=True):
                node = self._add(index, parent)
                pending += [(child, node) for child in reversed(self._children.get(index, ()))]
        return self._scene

    def _link(self) -> None:
        for index, source in enumerate(self._sources):
            for child in source.get("children") or ():
                with self._flaws.costing_only(f"a child of nodes[{index}]", is_geometry=True):
                    self._document.entry("nodes", child)
                    if child in self._parents:
                        raise ValueError(f"nodes[{child}] is already a child of nodes[{self._parents[child]}]")
                    self._parents[child] = index
                    self._children.setdefault(index, []).append(child)

    def _check_hierarchy(self) -> None:
        unreached = set(range(len(self._sources)))
        level = list(unreached - self._parents.keys())
        for _ in range(DEEPEST):
            unreached.difference_update(level)
            level = [child for index in level for child in self._children.get(index, ())]
        if level:
            raise ValueError(f"its nodes are nested over {DEEPEST:,} deep, which is the limit")
        if unreached:
            raise ValueError(f"nodes[{min(unreached)}] is part of a cycle, or lies below one")

    def _roots(self, chosen: int | str | None) -> list[int]:
        content = self._document.json
        if chosen is None and not content.get("scenes"):
            return [index for index in range(len(self._sources)) if index not in self._parents]
        if isinstance(chosen, str):
            names = [scene.get("name") for scene in content.get("scenes", [])]
            if chosen not in names:
                raise ValueError(f"it has no scene named {chosen!r}, only {names}")
            chosen = names.index(chosen)
        listed = self._document.entry("scenes", content.get("scene", 0) if chosen is None else chosen).get("nodes", [])
        roots: dict[int, None] = {}
        for index in listed:
            with self._flaws.costing_only("a node of the scene", is_geometry=True):
                self._document.entry("nodes", index)
                roots[index] = None
        return [index for index in roots if roots.keys().isdisjoint(self._ancestors(index))]  # some exporters list all

    def _ancestors(self, index: int) -> list[int]:
        ancestors = []
        while index in self._parents:
            ancestors.append(index := self._parents[index])
        return ancestors

    def _add(self, index: int, parent: Node | None) -> Node:
        scene = self._scene
        source = self._sources[index]
        extensions = source.get("extensions", {})
        name = source.get("name")
        if not np.isfinite(self._locals[index]).all():
            _check_transform(source)
        primitives, copies = self._drawn(index) if "mesh" in source else ([], None)
        mesh, material = primitives.pop() if len(primitives) == 1 and copies is None else (None, None)
        visible = extensions.get("KHR_node_visibility", {}).get("visible", True)
        name = None if name is None else str(name)
        node = scene.add(
            mesh, transform=self._locals[index], material=material, parent=parent, name=name, visible=visible
        )
        for mesh, material in primitives:
            if copies is None:
                scene.add(mesh, material=material, parent=node)
            else:
                scene.add_many(mesh, copies, material=material, parent=node)
        if "camera" in source:
            with self._flaws.costing_only(f"the camera of {self._document.label('nodes', index)}"):
                scene.cameras.append(_viewpoint(self._document.entry("cameras", source["camera"]), node))
        return node

    def _drawn(self, index: int) -> tuple[list[Drawn], Matrices | None]:
        """A node's primitives, and the transforms of their instances if they have any."""
        with self._flaws.costing_only(f"the mesh of {self._document.label('nodes', index)}", is_geometry=True):
            primitives = self._primitives(index)
            self._document.source.spend("objects", len(primitives))
            instancing = self._sources[index].get("extensions", {}).get("EXT_mesh_gpu_instancing")
            return primitives, self._instances(index, instancing["attributes"], len(primitives)) if instancing else None
        return [], None

    def _primitives(self, index: int) -> list[Drawn]:
        source = self._sources[index]
        weights = tuple(source.get("weights", ()))
        if "skin" not in source:
            return list(self._meshes.shared(source["mesh"], weights))
        skin = self._document.entry("skins", source["skin"])
        if not skin["joints"]:
            raise ValueError("its skin has no joints")
        self._document.source.spend("objects", len(skin["joints"]))
        joints = np.array([self._world(joint) for joint in skin["joints"]])
        if "inverseBindMatrices" in skin:
            joints = self._document.accessor(skin["inverseBindMatrices"]).reshape(-1, 4, 4)[: len(joints)] @ joints
        # The joints alone place a skinned mesh, so its node's own transform is undone.
        return self._meshes.read(source["mesh"], weights, joints @ inverse(self._world(index), "its transform"))

    def _world(self, index: int) -> Matrix:
        self._document.entry("nodes", index)
        if index not in self._worlds:
            world = self._locals[index]
            for ancestor in self._ancestors(index):
                world = world @ self._locals[ancestor]
            self._worlds[index] = world
        return self._worlds[index]

    def _instances(self, index: int, attributes: Json, primitives: int) -> Matrices:
        parts = [
            self._document.accessor(attributes[key.upper()]) if key.upper() in attributes else np.array([rest])
            for key, rest in _AT_REST.items()
        ]
        self._document.source.spend("objects", max(map(len, parts)) * max(primitives, 1))
        if [part.shape[1] for part in parts] != [3, 4, 3] or len({len(part) for part in parts} - {1}) > 1:
            raise ValueError("the translations, rotations and scales of its instances do not fit together")
        copies = _compose(*parts)
        is_finite = np.isfinite(copies).all(axis=(1, 2))
        if not is_finite.all():
            label = self._document.label("nodes", index)
            self._flaws.warn(f"{label} loses {(~is_finite).sum():,} of its instances: a transform is NaN or infinite")
        return copies[is_finite]


def _viewpoint(camera: Json, node: Node) -> Viewpoint:
    if camera["type"] not in ("perspective", "orthographic"):
        raise ValueError(f"unknown type {camera['type']!r}")
    lens = camera[camera["type"]]
    node.name = node.name or str(camera.get("name", "camera"))
    if camera["type"] == "orthographic":
        return Viewpoint(node, lens["znear"], lens["zfar"], half_height=abs(lens["ymag"]))
    return Viewpoint(node, lens["znear"], lens.get("zfar", np.inf), float(np.degrees(lens["yfov"])))


def _local_matrices(nodes: list[Json]) -> Matrices:
    """A flawed transform gives NaN, so that it costs only its node."""
    matrices = _compose(*(_column(nodes, key, rest) for key, rest in _AT_REST.items()))
    given = [index for index, node in enumerate(nodes) if "matrix" in node]
    # Column-major is the row-vector layout.
    matrices[given] = _column([nodes[index] for index in given], "matrix", _NO_MATRIX).reshape(-1, 4, 4)
    return matrices


def _column(nodes: list[Json], key: str, default: tuple[float, ...]) -> Floats:
    column = np.full((len(nodes), len(default)), default, float)
    for index, node in enumerate(nodes):
        if key in node:
            try:
                column[index] = node[key] if len(node[key]) == len(default) else np.nan
            except (TypeError, ValueError):
                column[index] = np.nan
    return column


def _check_transform(node: Json) -> None:
    for key, default in (_AT_REST | {"matrix": _NO_MATRIX}).items():
        vector(node, key, default)


def _compose(translations: Points, quaternions: Floats, scales: Points) -> Matrices:
    """Matrices from rows of translations, xyzw rotations and scales; a single row stands for all."""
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
    matrices[:, 3, :3] = translations
    matrices[:, 3, 3] = 1
    return matrices
