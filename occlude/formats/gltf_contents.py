"""What a glTF node draws: its primitives in the file's own pose, their instances, and their skin."""

from functools import cache
from typing import NamedTuple

import numpy as np

from ..scene.animation.deformed import DeformedMesh, pose_texels
from ..scene.mesh import Mesh
from ..spatial import trs
from ..spatial.arrays import numbers
from ..spatial.types import Floats, Matrices
from .gltf_document import Document, Json
from .gltf_meshes import Drawn, Meshes
from .gltf_skins import AnchoredSkin, Skins

AT_REST = {"translation": (0, 0, 0), "rotation": (0, 0, 0, 1), "scale": (1, 1, 1)}


class NodeContent(NamedTuple):
    """`at_rest` has a still mesh for each of the primitives."""

    primitives: list[Drawn]
    at_rest: list[Mesh]
    copies: Matrices | None
    skin: AnchoredSkin | None
    weights: tuple[float, ...]

    @property
    def first(self) -> Drawn:
        return Drawn(self.at_rest[0], self.primitives[0].material)

    @property
    def is_one_mesh(self) -> bool:
        return len(self.primitives) == 1 and self.copies is None


class NodeContents:
    """Reads them for a document's nodes."""

    def __init__(self, document: Document, skins: Skins) -> None:
        self._document = document
        self._flaws = document.source.flaws
        self._meshes = Meshes(document)
        self._skins = skins
        self._at_rest = cache(self._posed)

    def read(self, index: int) -> NodeContent | None:
        """None, with a warning, if it is flawed."""
        source = self._document.entry("nodes", index)
        with self._flaws.costing_only(f"the mesh of {self._document.label('nodes', index)}", is_geometry=True):
            primitives = self._meshes.get(source["mesh"], "skin" in source)
            self._document.source.spend("objects", len(primitives))
            instancing = source.get("extensions", {}).get("EXT_mesh_gpu_instancing")
            copies = self._instances(index, instancing["attributes"], len(primitives)) if instancing else None
            deformed = [mesh for mesh, _ in primitives if isinstance(mesh, DeformedMesh)]
            skin = source["skin"] if any(mesh.set_count for mesh in deformed) else None
            weights = self._weights(source) if deformed else ()
            at_rest = [self._at_rest(mesh, weights, skin) for mesh, _ in primitives]
            return NodeContent(primitives, at_rest, copies, None if skin is None else self._skins.get(skin), weights)
        return None

    def _weights(self, node: Json) -> tuple[float, ...]:
        """Those of its morph targets at rest."""
        if not (count := self._meshes.target_count(node["mesh"])):
            return ()
        given = node.get("weights") or self._document.entry("meshes", node["mesh"]).get("weights") or ()
        return tuple(numbers([*given, *[0] * count][:count], "weights").tolist())

    def _posed(self, mesh: Mesh, weights: tuple[float, ...], skin: int | None) -> Mesh:
        """The mesh in the file's own pose."""
        if not isinstance(mesh, DeformedMesh):
            return mesh
        self._document.source.spend("vertices and indices", len(mesh.positions) * (1 + len(weights)))
        columns = np.zeros((0, 4)) if skin is None else self._skins.get(skin).rest_columns
        if 3 * mesh.joint_count > len(columns):
            raise ValueError(f"it refers to joint {mesh.joint_count - 1}, but its skin has {len(columns) // 3}")
        positions, normals = mesh.posed(pose_texels(np.array([weights]), columns[None])[0])
        return Mesh(positions, mesh.indices, normals, mesh.uvs, mesh.colors, mode=mesh.mode)

    def _instances(self, index: int, attributes: Json, primitives: int) -> Matrices:
        parts = [
            self._document.accessor(attributes[key.upper()]) if key.upper() in attributes else np.array([rest])
            for key, rest in AT_REST.items()
        ]
        self._document.source.spend("objects", max(map(len, parts)) * max(primitives, 1))
        if [part.shape[1] for part in parts] != [3, 4, 3] or len({len(part) for part in parts} - {1}) > 1:
            raise ValueError("the translations, rotations and scales of its instances do not fit together")
        copies = trs.compose(joined_trs(parts))
        is_finite = np.isfinite(copies).all(axis=(1, 2))
        if not is_finite.all():
            label = self._document.label("nodes", index)
            self._flaws.warn(f"{label} loses {(~is_finite).sum():,} of its instances: a transform is NaN or infinite")
        return copies[is_finite]


def joined_trs(parts: list[Floats]) -> Floats:
    """Rows of ten numbers from translations, rotations and scales; a single row stands for all."""
    count = max(map(len, parts))
    return np.hstack([np.broadcast_to(part, (count, part.shape[1])) for part in parts], dtype=float)
