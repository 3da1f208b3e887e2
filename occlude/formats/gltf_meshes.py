"""glTF meshes: primitives of every mode, Draco, morph targets and the weights of joints."""

from functools import cache
from typing import NamedTuple

import numpy as np

from ..scene.animation.deformed import DeformedMesh
from ..scene.material import Material
from ..scene.mesh import CORNERS, Mesh, Mode
from ..spatial.types import Array, Floats, Integers
from .flaws import counted
from .gltf_document import Document, Json, normalised
from .gltf_materials import Materials, to_display

_POINTS, _LINES, _LINE_LOOP, _LINE_STRIP, _TRIANGLES, _TRIANGLE_STRIP, _TRIANGLE_FAN = range(7)
_MOST_JOINT_SETS = 8
_WIDTHS = {"POSITION": (3,), "NORMAL": (3,), "TEXCOORD": (2,), "COLOR": (3, 4), "JOINTS": (4,), "WEIGHTS": (4,)}


class Drawn(NamedTuple):
    """A primitive. With morph targets or joints, its mesh is a `DeformedMesh`."""

    mesh: Mesh
    material: Material


class Meshes:
    """A document's meshes, each decoded once."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._flaws = document.source.flaws
        self._materials = Materials(document)
        self.get = cache(self._read)

    def target_count(self, index: int) -> int:
        primitives = self._document.entry("meshes", index)["primitives"]
        return max((len(each.get("targets") or ()) for each in primitives if isinstance(each, dict)), default=0)

    def _read(self, index: int, is_skinned: bool) -> list[Drawn]:
        mesh = self._document.entry("meshes", index)
        label = self._document.label("meshes", index)
        target_count = self.target_count(index)
        primitives = mesh["primitives"]
        if not primitives:
            self._flaws.leave_out(label, "it has no primitives", is_geometry=True)
        found = []
        for number, primitive in enumerate(primitives):
            part = label if len(primitives) == 1 else f"primitive {number} of {label}"
            with self._flaws.costing_only(part, is_geometry=True):
                found.append(self._primitive(primitive, part, target_count, is_skinned))
        return found

    def _primitive(self, primitive: Json, part: str, target_count: int, is_skinned: bool) -> Drawn:
        document = self._document
        attributes = primitive["attributes"]
        if "POSITION" not in attributes:
            raise ValueError("it has no positions")
        decoded, order = self._draco(primitive)

        def whole(name: str) -> Array:
            return decoded[name] if name in decoded else document.accessor(attributes[name])

        count = len(whole("POSITION"))
        if order is None:
            order = document.accessor(primitive["indices"]).ravel() if "indices" in primitive else np.arange(count)
        document.source.spend("vertices and indices", 2 * len(order) + 100)
        if order.dtype.kind not in "iu":
            raise ValueError("its indices are not integers")
        mode, indices = _assemble(_TRIANGLES if decoded else primitive.get("mode", _TRIANGLES), order)
        indices = self._sound(indices.reshape(-1, CORNERS[mode]), whole("POSITION"), mode, part)
        # Primitives may share one large accessor, so each keeps only the vertices that it uses.
        used, indices = np.unique(indices.ravel(), return_inverse=True)

        def rows(values: Array, name: str) -> Array:
            if len(values) != count:
                raise ValueError(f"{name} has {len(values)} elements, but there are {count} positions")
            if values.shape[1] not in _WIDTHS[name.partition("_")[0]]:
                raise ValueError(f"{name} cannot have {counted(values.shape[1], 'component')}")
            return values[used]

        def attribute(name: str) -> Array | None:
            return rows(whole(name), name) if name in attributes else None

        def morph_targets() -> Floats:
            document.source.spend("vertices and indices", len(used) * target_count)
            moves = np.zeros((len(used), target_count, 2, 3), np.float32)
            for number, target in enumerate(primitive.get("targets") or ()):
                with self._flaws.costing_only(f"morph target {number} of {part}"):
                    for column, name in enumerate(("POSITION", "NORMAL")):
                        if name in target:
                            moves[:, number, column] = _finite(rows(document.accessor(target[name]), name), name)
            return moves

        def optional(name: str, stand_in: float) -> Array | None:
            """An attribute that the shape does not depend on."""
            with self._flaws.costing_only(f"{name} of {part}"):
                values = attribute(name)
                if values is None or np.isfinite(values).all():
                    return values
                if name != "NORMAL":  # exporters leave such normals on degenerate faces, where nobody sees them
                    self._flaws.warn(f"{name} of {part} holds NaN or infinity, which is read as {stand_in}")
                return np.where(np.isfinite(values), values, stand_in)
            return None

        look = self._materials.look(primitive.get("material"))
        positions = attribute("POSITION")
        normals = optional("NORMAL", 0)
        uvs = optional(f"TEXCOORD_{look.uv_set}", 0)
        colors = optional("COLOR_0", 1)
        uvs = None if uvs is None else uvs @ look.uv_transform[:2] + look.uv_transform[2]
        colors = None if colors is None else to_display(colors)
        mesh = Mesh(positions, indices, normals, uvs, colors, mode=mode)  # type: ignore[arg-type]
        sets = [n for n in range(_MOST_JOINT_SETS) if is_skinned and f"JOINTS_{n}" in attributes]
        influences = [(attribute(f"JOINTS_{n}"), attribute(f"WEIGHTS_{n}")) for n in sets]
        if influences or target_count:
            mesh = DeformedMesh(mesh, morph_targets(), *_joints_and_weights(influences, len(used)))
        is_faded = mesh.colors is not None and mesh.colors[:, 3].min() < 255
        return Drawn(mesh, look.material if is_faded else look.solid)

    def _sound(self, indices: Integers, positions: Array, mode: Mode, part: str) -> Integers:
        """The rows of `indices` whose vertices all exist and are finite."""
        if not len(indices):
            raise ValueError(f"it has too few vertices for {mode}")
        if indices.min() >= 0 and indices.max() < len(positions) and np.isfinite(positions).all():
            return indices
        exists = (indices >= 0) & (indices < len(positions))
        is_finite = np.isfinite(positions[np.where(exists, indices, 0)]).all(axis=2)
        is_sound = (exists & is_finite).all(axis=1)
        if is_sound.all():
            return indices
        cause = "a position is NaN or infinite"
        if not exists.all():
            cause = f"index {indices[~exists].max()} is out of range for {len(positions)} positions"
        if not is_sound.any():
            raise ValueError(cause)
        self._flaws.warn(f"{part} loses {(~is_sound).sum():,} of its {len(indices):,} {mode}: {cause}")
        return indices[is_sound]

    def _draco(self, primitive: Json) -> tuple[dict[str, Array], Array | None]:
        compressed = primitive.get("extensions", {}).get("KHR_draco_mesh_compression")
        if not compressed:
            return {}, None
        import DracoPy

        accessors = {
            name: self._document.entry("accessors", primitive["attributes"][name]) for name in compressed["attributes"]
        }
        self._document.source.spend("vertices and indices", accessors["POSITION"]["count"])
        data = bytes(self._document.view(compressed["bufferView"]))
        try:
            mesh = DracoPy.decode(data)
            decoded = {
                name: mesh.get_attribute_by_unique_id(id_)["data"] for name, id_ in compressed["attributes"].items()
            }
            faces = mesh.faces.ravel()
        except Exception as error:  # DracoPy has no class of its own for all its errors
            raise ValueError("its Draco data cannot be decoded") from error
        return {name: normalised(values, accessors[name]) for name, values in decoded.items()}, faces


def _finite(moves: Array, name: str) -> Array:
    if name == "POSITION" and not np.abs(moves).max() < 1e18:
        raise ValueError("a position is NaN or infinite")
    return np.nan_to_num(moves, posinf=0, neginf=0)


def _joints_and_weights(sets: list[tuple[Array | None, Array | None]], count: int) -> tuple[Integers, Floats]:
    """The weights of each vertex are made to add up to 1. One that has none follows its first joint."""
    if not sets:
        return np.zeros((count, 0), int), np.zeros((count, 0))
    if any(weights is None for _, weights in sets):
        raise ValueError("it has joints without weights")
    joints, weights = (np.hstack(columns) for columns in zip(*sets, strict=True))
    if joints.dtype.kind not in "iu" or joints.min() < 0:
        raise ValueError("its joints are not numbers from 0")
    weights = np.nan_to_num(weights.astype(float), posinf=0).clip(0)
    weights[~weights.any(axis=1), 0] = 1
    return np.where(weights > 0, joints, 0), weights / weights.sum(axis=1, keepdims=True)


def _assemble(gl_mode: int, order: Integers) -> tuple[Mode, Integers]:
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
