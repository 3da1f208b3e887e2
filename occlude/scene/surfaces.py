"""The triangles of a scene's objects, as rays and overlaps see them. Hold the scene's lock to use anything here."""

from collections import Counter
from weakref import WeakKeyDictionary

import numpy as np

from ..spatial.arrays import grown
from ..spatial.triangle_trees import TriangleTrees
from ..spatial.types import Floats, Integers, Mask, NodeIds, Points, Slots
from .mesh import Mesh
from .objects import ObjectTable

MOST_SCANNED_TRIANGLES = 2048  # For one ray, so few are quicker to scan than to narrow down by a tree.
SCANS_BEFORE_TREE = 24  # rays. They cost about as much as a large mesh's tree, so a short-lived mesh gets none.


def roots_of(objects: ObjectTable) -> NodeIds:
    """The nodes below which all shown objects lie."""
    return np.concatenate([objects.bvh.roots, objects.bvh.never_culled])


def are_eligible(objects: ObjectTable, slots: Slots, layers: int) -> Mask:
    """Which are on one of `layers`, and belong to the finest level of detail."""
    states = objects.state.take(slots)
    return ((objects.layers.take(states) & layers) != 0) & (objects.ranges[states, 0] == 0)


def local_geometry(objects: ObjectTable, slot: int) -> tuple[Points, Integers]:
    """An object's vertices in its own space, and the indices of its triangles, lines or points."""
    mesh = objects.mesh_of(slot)
    positions = objects.posed_positions(slot) if mesh.is_deformed else mesh.positions
    indices = mesh.indices
    if len(positions) > indices.size:  # as in a cluster, which has all its mesh's vertices
        return positions.take(indices.ravel(), axis=0), np.arange(indices.size).reshape(indices.shape)
    return positions, indices


def turns_of(objects: ObjectTable, slots: Slots | int) -> Floats:
    """(..., 3, 3): the matrices that take column vectors from these objects' spaces to the world's."""
    return objects.records[slots, :3, :3].astype(float)


def seen_from(objects: ObjectTable, slots: Slots | int, points: Points) -> Points:
    """The objects' origins less `points`. Such numbers stay small, and so precise, anywhere in the world."""
    return objects.records[slots, :3, 3] - points + objects.records[slots, 3, :3]


class MeshTrees:
    """The hierarchies of the meshes that rays have reached. Each is built once it pays, and goes with its mesh."""

    def __init__(self) -> None:
        self.trees = TriangleTrees()
        self._roots: NodeIds = np.zeros(1, np.int32)  # by mesh id; 0 for a mesh without a tree
        self._scans: Counter[int] = Counter()  # likewise
        self._meshes: dict[int, Mesh] = {}  # those that the two are about
        self._version = 0

    def roots_for(self, objects: ObjectTable, slots: Slots) -> NodeIds:
        """The roots of their meshes' trees, or 0 where their triangles are to be scanned. List a slot for each ray."""
        mesh_ids = objects.mesh.take(slots)
        is_rigid = ~objects.is_deformed.take(slots)  # a pose would outdate a tree at once
        lacking = mesh_ids[is_rigid & (self._roots.take(mesh_ids) == 0)].tolist()
        self._scans.update(lacking)
        for mesh_id in set(lacking):
            mesh = self._meshes[mesh_id] = objects.meshes.values[mesh_id]
            if mesh.triangle_count <= MOST_SCANNED_TRIANGLES or self._scans[mesh_id] > SCANS_BEFORE_TREE:
                self._roots[mesh_id] = self.trees.add(mesh.positions, mesh.indices)
        return self._roots.take(mesh_ids)

    def root_if_large(self, objects: ObjectTable, slot: int) -> int:
        """The same for a single ray or box, which a tree helps only with a large mesh."""
        if objects.triangles_of_meshes(objects.mesh[slot]) <= MOST_SCANNED_TRIANGLES:
            return 0
        return int(self.roots_for(objects, np.array([slot]))[0])

    def forget_dropped(self, objects: ObjectTable) -> None:
        registry = objects.meshes
        if registry.version == self._version:
            return
        gone, _ = registry.changes(self._meshes, self._version)
        self._version = registry.version
        for mesh_id in gone:
            if root := self._roots.item(mesh_id):
                self.trees.remove(root)
            self._roots[mesh_id] = 0
            del self._meshes[mesh_id], self._scans[mesh_id]
        if registry.limit > len(self._roots):
            self._roots = grown(self._roots, 2 * registry.limit)


_MESH_TREES: WeakKeyDictionary[ObjectTable, MeshTrees] = WeakKeyDictionary()


def mesh_trees_of(objects: ObjectTable) -> MeshTrees:
    """Up to date with the meshes that the objects have now."""
    if (mesh_trees := _MESH_TREES.get(objects)) is None:
        mesh_trees = _MESH_TREES[objects] = MeshTrees()
    mesh_trees.forget_dropped(objects)
    return mesh_trees
