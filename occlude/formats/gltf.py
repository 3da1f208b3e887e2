"""Builds a scene from the nodes of a glTF 2.0 file."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from ..scene.animation.deformed import DeformedMesh
from ..scene.graph import Scene
from ..scene.nodes import Node
from ..scene.viewpoint import Viewpoint
from ..spatial import trs
from ..spatial.matrices import IDENTITY
from ..spatial.types import Floats, Matrices
from .files import DEEPEST, MOST_NODES, Source
from .gltf_clips import read_animations
from .gltf_contents import AT_REST, NodeContent, NodeContents, joined_trs
from .gltf_document import MESHOPT, Document, Json, vector
from .gltf_rigs import Deformed, Rigs
from .gltf_skins import AnchoredSkin, Skins

_SUPPORTED = {
    *MESHOPT,
    "KHR_draco_mesh_compression",
    "EXT_mesh_gpu_instancing",
    "KHR_mesh_quantization",
    "KHR_node_visibility",
}
# An extension's name is its vendor, its subject and the rest. These subjects leave the level's shape as it is.
_LOOKS = {"animation", "audio", "lights", "materials", "technique", "techniques", "texture", "xmp"}
_NO_MATRIX = tuple(IDENTITY.ravel())


def read(source: Source, chosen: int | str | None = None) -> Scene:
    document = Document(source)
    required = set(document.json.get("extensionsRequired", [])) - _SUPPORTED
    if unknown := sorted(name for name in required if _LOOKS.isdisjoint(name.split("_")[1:2])):
        raise ValueError(f"it requires the extension {', '.join(unknown)}, which occlude does not support")
    return _Builder(document).build(chosen)


class _Builder:
    """Turns a document's nodes into a scene."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._flaws = document.source.flaws
        self._scene = Scene()
        # An entry that is no object is reported where it is referred to.
        self._sources = [node if isinstance(node, dict) else {} for node in document.json.get("nodes", [])]
        if len(self._sources) > MOST_NODES:
            raise ValueError(f"it has {len(self._sources):,} nodes, and the limit is {MOST_NODES:,}")
        self._values = joined_trs([_column(self._sources, key, rest) for key, rest in AT_REST.items()])
        self._locals = _local_matrices(self._sources, self._values)
        self._unplaceable = set(np.flatnonzero(~np.isfinite(self._locals).all(axis=(1, 2))).tolist())
        self._parents: dict[int, int] = {}
        self._children: dict[int, list[int]] = {}
        self._nodes: dict[int, Node] = {}
        self._contents = NodeContents(document, Skins(document, self._locals, self._ancestors, self._nodes))
        self._skinned: list[int] = []
        self._deformed: list[Deformed] = []
        self._group: Node | None = None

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
        for index in self._skinned:
            self._add_skinned_mesh(index)
        self._add_rigs()
        return self._scene

    def _link(self) -> None:
        for index, source in enumerate(self._sources):
            children = source.get("children", [])
            for child in children if isinstance(children, list) else [children]:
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
        if chosen is None and not any(scene.get("nodes") for scene in content.get("scenes", ())):
            return self._existing(index for index in range(len(self._sources)) if index not in self._parents)
        if chosen is None:
            chosen = default = content.get("scene", 0)
            if not self._document.entry("scenes", default).get("nodes"):
                chosen = next(number for number, scene in enumerate(content["scenes"]) if scene.get("nodes"))
                self._flaws.warn(f"its default scene is empty, so {self._document.label('scenes', chosen)} is read")
        if isinstance(chosen, str):
            names = [scene.get("name") for scene in content.get("scenes", [])]
            if chosen not in names:
                raise ValueError(f"it has no scene named {chosen!r}, only {names}")
            chosen = names.index(chosen)
        roots = dict.fromkeys(self._existing(self._document.entry("scenes", chosen).get("nodes", [])))
        return [index for index in roots if roots.keys().isdisjoint(self._ancestors(index))]  # some exporters list all

    def _existing(self, listed: Iterable[int]) -> list[int]:
        found = []
        for index in listed:
            with self._flaws.costing_only("a node of the scene", is_geometry=True):
                self._document.entry("nodes", index)
                found.append(index)
        return found

    def _ancestors(self, index: int) -> list[int]:
        ancestors = []
        while index in self._parents:
            ancestors.append(index := self._parents[index])
        return ancestors

    def _add(self, index: int, parent: Node | None) -> Node:
        scene = self._scene
        source = self._sources[index]
        name = source.get("name")
        if index in self._unplaceable:
            _check_transform(source)
        visible = source.get("extensions", {}).get("KHR_node_visibility", {}).get("visible", True)
        name = None if name is None else str(name)
        content = self._contents.read(index) if "mesh" in source and "skin" not in source else None
        mesh, material = content.first if content and content.is_one_mesh else (None, None)
        local = self._locals[index]
        node = scene.add(mesh, material=material, transform=local, parent=parent, name=name, visible=visible)
        self._nodes[index] = node
        if content:
            self._fill(index, node, content)
        elif "mesh" in source and "skin" in source:
            self._skinned.append(index)  # its joints may not be there yet
        if "camera" in source:
            with self._flaws.costing_only(f"the camera of {self._document.label('nodes', index)}"):
                scene.cameras.append(_viewpoint(self._document.entry("cameras", source["camera"]), node))
        return node

    def _add_skinned_mesh(self, index: int) -> None:
        if content := self._contents.read(index):
            holder = self._anchored(index, content.skin) if content.skin else self._nodes[index]
            if content.is_one_mesh:
                holder.mesh, holder.material = content.first
            self._fill(index, holder, content)

    def _fill(self, index: int, holder: Node, content: NodeContent) -> None:
        """Adds the primitives below the node, unless it has the only one itself."""
        parts = {}
        for (mesh, material), shown in zip(content.primitives, content.at_rest, strict=True):
            if content.copies is not None:
                self._scene.add_many(shown, content.copies, material=material, parent=holder)
                continue
            node = holder if content.is_one_mesh else self._scene.add(shown, material=material, parent=holder)
            if isinstance(mesh, DeformedMesh):
                parts[node] = mesh
        if parts:
            skin = content.skin.skin if content.skin else None
            self._deformed.append(Deformed(index, holder, parts, skin, np.array(content.weights)))

    def _anchored(self, index: int, skin: AnchoredSkin) -> Node:
        """The node for a skinned mesh, below the skin's anchor. It is the file's own, unless that has other jobs."""
        node = self._nodes[index]
        anchor = self._group_above(skin.tops) if skin.anchor is None else self._nodes[skin.anchor]
        is_shown = self._scene.table.is_shown(node._row)
        if index in self._children or index in self._joints or "camera" in self._sources[index]:
            return self._scene.add(parent=anchor, name=node.name, visible=is_shown)
        del self._nodes[index]  # so that no clip moves it
        if node.parent is not anchor:
            node.parent = anchor
            node.visible = is_shown
        node.transform = IDENTITY
        return node

    def _group_above(self, tops: list[int]) -> Node:
        """An anchor for the skins whose joints have no node above them all."""
        self._group = self._group or self._scene.add()
        for index in tops:
            if index in self._nodes:
                self._nodes[index].parent = self._group
        return self._group

    def _add_rigs(self) -> None:
        counts = {each.index: len(each.weights) for each in self._deformed}
        animations = read_animations(self._document, lambda index: counts.get(index, 0))
        if animations or self._deformed:
            for index, source in enumerate(self._sources):
                if "matrix" in source and index not in self._unplaceable:
                    self._values[index] = trs.decompose(self._locals[index])
            Rigs(self._scene, self._nodes, self._values, self._locals).add(self._deformed, animations)

    @cached_property
    def _joints(self) -> set[int]:
        skins = (skin for skin in self._document.json["skins"] if isinstance(skin, dict))
        return {joint for skin in skins for joint in skin.get("joints") or () if isinstance(joint, int)}


def _viewpoint(camera: Json, node: Node) -> Viewpoint:
    if camera["type"] not in ("perspective", "orthographic"):
        raise ValueError(f"unknown type {camera['type']!r}")
    lens = camera[camera["type"]]
    node.name = node.name or str(camera.get("name", "camera"))
    if camera["type"] == "orthographic":
        return Viewpoint(node, lens["znear"], lens["zfar"], half_height=abs(lens["ymag"]))
    return Viewpoint(node, lens["znear"], lens.get("zfar", np.inf), float(np.degrees(lens["yfov"])))


def _local_matrices(nodes: list[Json], values: Floats) -> Matrices:
    """A flawed transform gives NaN, so that it costs only its node."""
    matrices = trs.compose(values)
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
    for key, default in (AT_REST | {"matrix": _NO_MATRIX}).items():
        vector(node, key, default)
