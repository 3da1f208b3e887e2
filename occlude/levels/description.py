"""What `occlude info SCENE` says of a level. It needs no GL."""

from collections.abc import Callable

import numpy as np

from ..scene.graph import Scene
from ..scene.instances import Instances
from ..scene.mesh import Mesh
from ..scene.states import style_id_of
from ..scene.style import Style
from ..spatial import boxes
from ..spatial.types import Mask, Vector
from .level import Level

SPRAWLING = 0.5  # of the level's longest side. A box that long holds the camera, or is in view, nearly everywhere.
MOST_NAMES = 3


def describe(level: Level) -> dict[str, str]:
    scene = level.scene
    shown = _Shown(scene)
    low, high = scene.bounds
    nodes = list(scene)
    meshes = {node.mesh for node in nodes if node.mesh}
    materials = {node.material for node in nodes if node.mesh}
    textures = {material.texture for material in materials if material.texture}
    texture_bytes = sum(texture.pixels.nbytes for texture in textures)
    is_cluster = shown.where_mesh(lambda mesh: mesh.whole is not mesh)
    return {
        "scene": level.name,
        "size": f"{_numbers(high - low, ' x ')}, from ({_numbers(low)}) to ({_numbers(high)})",
        "units": _units(level),
        "camera path": _path(level),
        "nodes": f"{len(nodes):,}",
        "instances": f"{sum(node.count for node in nodes if isinstance(node, Instances)):,}",
        "meshes": f"{len(meshes):,}, with {sum(mesh.triangle_count for mesh in meshes):,} triangles",
        "triangles": f"{scene.triangle_count:,} as placed",
        "objects": f"{scene.object_count:,}, each culled by itself",
        "clusters": shown.summary(is_cluster),
        "heaviest object": shown.heaviest(),
        "materials": f"{len(materials):,}",
        "textures": f"{len(textures):,}, with {texture_bytes / 1e3:,.0f} kB of pixels",
        "cameras": f"{len(scene.cameras):,}",
        "cannot occlude": shown.summary(shown.where_style(lambda style: style.blended), "blended"),
        "cut-outs": shown.summary(shown.where_style(lambda style: style.alpha_cutoff is not None)),
        "lines and points": shown.summary(shown.where_style(lambda style: style.mode != "triangles")),
        "hard to cull": shown.summary(shown.lengths > SPRAWLING * (high - low).max(), "half the scene's length"),
    }


class _Shown:
    """The objects that are shown. Each array has an entry for each."""

    def __init__(self, scene: Scene) -> None:
        self._table = scene.table
        self._objects = objects = scene.updated_objects()
        self._slots = np.sort(objects.bvh.leaves(objects.bvh.roots))
        self._triangles = objects.triangles_of_meshes(objects.mesh[self._slots]).astype(np.int64)
        low, high = boxes.to_corners(objects.bvh.boxes[self._slots])
        self.lengths = (high - low).max(axis=1)

    def where_mesh(self, holds: Callable[[Mesh], bool]) -> Mask:
        chosen = [index for index, mesh in self._objects.meshes.values.items() if holds(mesh)]
        return np.isin(self._objects.mesh[self._slots], chosen)

    def where_style(self, holds: Callable[[Style], bool]) -> Mask:
        chosen = [index for index, style in self._objects.styles.values.items() if holds(style)]
        return np.isin(style_id_of(self._objects.state[self._slots]), chosen)

    def summary(self, chosen: Mask, reason: str = "") -> str:
        """How many they are, their share of the triangles, and the nodes that have the most."""
        if not chosen.any():
            return "none"
        owners, owner_of = np.unique(self._objects.owner[self._slots[chosen]], return_inverse=True)
        heaviest_first = owners[np.argsort(-np.bincount(owner_of, self._triangles[chosen]), kind="stable")]
        names = list(dict.fromkeys(self._table.nodes[row].label for row in heaviest_first.tolist()))
        listed = ", ".join(names[:MOST_NAMES]) + (", ..." if len(names) > MOST_NAMES else "")
        share = self._triangles[chosen].sum() / max(self._triangles.sum(), 1)
        count = f"{chosen.sum():,} ({reason})" if reason else f"{chosen.sum():,}"
        return f"{count}, with {share:.1%} of the triangles, in {listed}"

    def heaviest(self) -> str:
        if not self._triangles.any():
            return "none"
        node = self._table.nodes[self._objects.owner.item(self._slots[self._triangles.argmax()])]
        return f"{self._triangles.max():,} triangles, in {node.label}"


def _units(level: Level) -> str:
    tour = level.tour
    if not tour or tour.given_units:
        return "metres"
    return f"{tour.units.name} (assumed)" if tour.units else "not known"


def _path(level: Level) -> str:
    tour = level.tour
    if not tour:
        kind = "its own"
    elif tour.survey:
        kind = "a walk indoors" if tour.survey.indoors else "a walk outdoors"
    else:
        kind = "an orbit, since it looks Z-up" if tour.looks_z_up else "an orbit"
    return f"{kind}, of {level.path.duration:.0f} s"


def _numbers(values: Vector, separator: str = ", ") -> str:
    return separator.join(f"{value + 0:.5g}" for value in values)
