"""Finds the first triangle along each ray. Hold the scene's lock, and ignore numpy's floating-point errors.

There are two ways to test an object. A scan looks at all its triangles, and needs nothing prepared. A
walk goes down its mesh's tree, for many rays and objects at once.
"""

import numpy as np

from ..spatial import boxes, rays
from ..spatial.ray_walk import Visits, leaves_along, leaves_near_to_far, typical_size, visits_to_roots
from ..spatial.sah import WIDTH
from ..spatial.types import Floats, Integers, Mask, NodeIds, Points, Slots
from .objects import ObjectTable
from .surfaces import MOST_SCANNED_TRIANGLES, are_eligible, local_geometry, mesh_trees_of, roots_of, seen_from, turns_of

FEW_RAYS = 6  # So few are quicker to trace one by one.
FEW_TRIANGLES = 64  # So few are quicker to test than to sift first.


class Trace:
    """(n, 3) rays with unit directions, and the nearest hit that each has so far."""

    def __init__(self, objects: ObjectTable, origins: Points, directions: Points, reach: Floats, layers: int) -> None:
        self.origins = origins
        self.directions = directions
        self.reach = reach  # it shrinks to the distance of the hit
        self.slots: Slots = np.zeros(len(reach), np.intp)  # 0 for a miss
        self.corners: Floats = np.zeros((len(reach), 3, 3))  # of the triangle, in its object's space
        self._objects = objects
        self._mesh_trees = mesh_trees_of(objects)
        self._layers = layers

    def run(self) -> None:
        bvh = self._objects.bvh
        roots = roots_of(self._objects)
        slabs = np.ascontiguousarray(rays.slabs_of(self.origins.T, self.directions.T))
        if len(self.reach) <= FEW_RAYS:
            for ray in range(len(self.reach)):
                self._trace_one(ray, *leaves_along(bvh, roots, slabs[:, ray, None], self.reach.item(ray)))
        else:
            start = visits_to_roots(bvh, roots, slabs, self.reach)
            for visits in leaves_near_to_far(bvh, start, slabs, self.reach, typical_size(bvh)):
                self._test(visits.where(self._are_targets(visits.nodes)))

    def _are_targets(self, slots: Slots) -> Mask:
        objects = self._objects
        return are_eligible(objects, slots, self._layers) & (objects.triangles_of_meshes(objects.mesh.take(slots)) > 0)

    def _trace_one(self, ray: int, slots: Slots, entries: Floats) -> None:
        are_targets = self._are_targets(slots)
        for slot, entry in zip(slots[are_targets].tolist(), entries[are_targets].tolist(), strict=True):
            if entry > self.reach.item(ray):
                return
            if root := self._mesh_trees.root_if_large(self._objects, slot):
                self._walk_one(ray, slot, root)
            else:
                self._scan(ray, slot)

    def _test(self, visits: Visits) -> None:
        roots = self._mesh_trees.roots_for(self._objects, visits.nodes)
        has_tree = roots != 0
        self._walk(visits.where(has_tree), roots[has_tree])
        scanned = visits.where(~has_tree)
        for index in scanned.entries.argsort().tolist():
            if scanned.entries[index] <= self.reach[ray := scanned.rays.item(index)]:
                self._scan(ray, scanned.nodes.item(index))

    def _scan(self, ray: int, slot: int) -> None:
        positions, triangles = local_geometry(self._objects, slot)
        turn = turns_of(self._objects, slot)
        offset = seen_from(self._objects, slot, self.origins[ray])
        if len(triangles) > FEW_TRIANGLES:
            axes = rays.across(self.directions[ray])
            triangles = rays.triangles_round_origin(axes @ turn @ positions.T + (axes @ offset)[:, None], triangles)
        self._test_corners(ray, slot, positions.take(triangles, axis=0), turn, offset)

    def _walk_one(self, ray: int, slot: int, root: int) -> None:
        trees = self._mesh_trees.trees
        origin, direction = self._local_rays(np.array([ray]), np.array([slot]))
        packets, _ = leaves_along(trees, np.array([root]), rays.slabs_of(origin, direction), self.reach.item(ray))
        turn = turns_of(self._objects, slot)
        offset = seen_from(self._objects, slot, self.origins[ray])
        self._test_corners(ray, slot, trees.packets.take(packets, axis=0).reshape(-1, 3, 3), turn, offset)

    def _test_corners(self, ray: int, slot: int, corners: Floats, turn: Floats, offset: Points) -> None:
        """`corners` is (n, 3, 3), in the object's space."""
        if not len(corners):
            return
        turned = turn @ corners.transpose(1, 2, 0)
        distances = rays.triangle_distances(-offset[:, None], self.directions[ray].tolist(), turned)
        nearest = distances.argmin()
        if distances[nearest] < np.inf and distances[nearest] <= self.reach[ray]:
            self.reach[ray] = distances[nearest]
            self.slots[ray] = slot
            self.corners[ray] = corners[nearest]

    def _walk(self, visits: Visits, roots: NodeIds) -> None:
        """Each visit becomes a local ray: its own, in its object's space. Distances along both are the same."""
        if not len(roots):
            return
        trees = self._mesh_trees.trees
        origins, directions = self._local_rays(visits.rays, visits.nodes)
        start = Visits(np.arange(len(roots)), roots, visits.entries)
        slabs = rays.slabs_of(origins, directions)
        reach = self.reach.take(visits.rays)
        for found in leaves_near_to_far(trees, start, slabs, reach, self._packet_sizes(visits.nodes)):
            for local, packets, _ in found.blocks():
                corners = trees.packets.take(packets, axis=0)
                distances = rays.triangle_distances(
                    origins.take(local, axis=1)[:, None],
                    directions.take(local, axis=1)[:, None],
                    corners.transpose(2, 3, 1, 0).astype(float, order="C"),
                )
                in_packet, met = (distances < np.inf).nonzero()
                hit = local[met]
                self._keep_nearest(
                    visits.rays[hit], visits.nodes[hit], distances[in_packet, met], corners[met, in_packet]
                )
            reach[:] = self.reach.take(visits.rays)

    def _packet_sizes(self, slots: Slots) -> Floats:
        """About how large the leaves of their trees are. Infinite for a small mesh, which is walked in one stride."""
        triangles = self._objects.triangles_of_meshes(self._objects.mesh.take(slots))
        is_large = triangles > MOST_SCANNED_TRIANGLES
        sizes = np.full(len(slots), np.inf)
        areas = boxes.half_areas(self._objects.bvh.boxes[slots[is_large]])
        sizes[is_large] = np.where(areas > 0, np.sqrt(areas * WIDTH / triangles[is_large]), np.inf)
        return sizes

    def _keep_nearest(self, hit_rays: Integers, slots: Slots, distances: Floats, corners: Floats) -> None:
        np.minimum.at(self.reach, hit_rays, distances)
        nearest = (distances == self.reach[hit_rays]).nonzero()[0]
        self.slots[hit_rays[nearest]] = slots[nearest]
        self.corners[hit_rays[nearest]] = corners[nearest]

    def _local_rays(self, chosen: Integers, slots: Slots) -> tuple[Floats, Floats]:
        """(3, n) origins and directions in the objects' spaces."""
        inverses = rays.inverses_of(turns_of(self._objects, slots))
        origins = -seen_from(self._objects, slots, self.origins.take(chosen, axis=0))
        directions = self.directions.take(chosen, axis=0)
        return np.einsum("ijn,nj->in", inverses, origins), np.einsum("ijn,nj->in", inverses, directions)
