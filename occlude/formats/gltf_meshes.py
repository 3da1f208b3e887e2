"""glTF meshes: primitives of every mode, Draco, and the default pose of morphs and skins."""

from functools import cache

import numpy as np

from ..scene.material import Material
from ..scene.mesh import CORNERS, Mesh, Mode
from ..spatial.types import Array, Floats, Integers, Matrices
from .flaws import counted
from .gltf_document import Document, Json, normalised
from .gltf_materials import Materials, to_display

Drawn = tuple[Mesh, Material]
_POINTS, _LINES, _LINE_LOOP, _LINE_STRIP, _TRIANGLES, _TRIANGLE_STRIP, _TRIANGLE_FAN = range(7)
_WIDTHS = {"POSITION": (3,), "NORMAL": (3,), "TEXCOORD": (2,), "COLOR": (3, 4), "JOINTS": (4,), "WEIGHTS": (4,)}


class Meshes:
    """A document's meshes, each decoded once."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._flaws = document.source.flaws
        self._materials = Materials(document)
        self.shared = cache(self.read)

    def read(self, index: int, weights: tuple[float, ...] = (), joints: Matrices | None = None) -> list[Drawn]:
        """`weights` replace the mesh's own for its morph targets, and `joints` are a skin's matrices."""
        mesh = self._document.entry("meshes", index)
        label = self._document.label("meshes", index)
        weights = weights or tuple(mesh.get("weights", ()))
        primitives = mesh["primitives"]
        if not primitives:
            self._flaws.leave_out(label, "it has no primitives", is_geometry=True)
        found = []
        for number, primitive in enumerate(primitives):
            part = label if len(primitives) == 1 else f"primitive {number} of {label}"
            with self._flaws.costing_only(part, is_geometry=True):
                found.append(self._primitive(primitive, part, weights, joints))
        return found

    def _primitive(self, primitive: Json, part: str, weights: tuple[float, ...], joints: Matrices | None) -> Drawn:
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
            if name not in attributes:
                return None
            values = rows(whole(name), name)
            for weight, target in zip(weights, primitive.get("targets", ()), strict=False):
                if weight and name in target:
                    document.source.spend("vertices and indices", len(used))
                    values = values + weight * rows(document.accessor(target[name]), name).astype(float)
            return values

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
        if joints is not None and "JOINTS_0" in attributes:
            sets = [(attribute(f"JOINTS_{number}"), attribute(f"WEIGHTS_{number}")) for number in range(4)]
            matrices = _blended(joints, [(which, share) for which, share in sets if which is not None])
            positions = np.einsum("ni,nij->nj", positions, matrices[:, :3]) + matrices[:, 3]  # type: ignore[arg-type]
            normals = None if normals is None else np.einsum("ni,nij->nj", normals, matrices[:, :3])
        uvs = optional(f"TEXCOORD_{look.uv_set}", 0)
        colors = optional("COLOR_0", 1)
        uvs = None if uvs is None else uvs @ look.uv_transform[:2] + look.uv_transform[2]
        colors = None if colors is None else to_display(colors)
        mesh = Mesh(positions, indices, normals, uvs, colors, mode=mode)  # type: ignore[arg-type]
        is_faded = mesh.colors is not None and mesh.colors[:, 3].min() < 255
        return mesh, look.material if is_faded else look.solid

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


def _blended(joints: Matrices, sets: list[tuple[Array, Array | None]]) -> Floats:
    """(n, 4, 3): each vertex's weighted mean of its joints' matrices."""
    if any(weights is None for _, weights in sets):
        raise ValueError("it has joints without weights")
    which, weights = (np.hstack(columns) for columns in zip(*sets, strict=True))
    which = np.where(weights > 0, which, 0)
    if which.max() >= len(joints):
        raise ValueError(f"it refers to joint {which.max()}, but its skin has {len(joints)}")
    weights = weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-30)
    return np.sum(
        [joints[each, :, :3] * share[:, None, None] for each, share in zip(which.T, weights.T, strict=True)], axis=0
    )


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
