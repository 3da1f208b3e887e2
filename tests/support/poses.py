"""Poses a glTF file straight from the formulas of its specification. It shares only the reading of accessors."""

import bisect
import math

import numpy as np

from occlude.formats.files import Source, ignore
from occlude.formats.gltf_document import Document


class Reference:
    """Matrices here are for column vectors, as in the specification."""

    def __init__(self, path):
        document = Document(Source(path, ignore))
        self.json = document.json
        self.read = lambda index: document.accessor(index).astype(float)
        self.parents = {child: n for n, node in enumerate(self.json["nodes"]) for child in node.get("children", ())}

    def vertices(self, animation, time, edits=()):
        """In world space, for each primitive that has triangles. `edits` replace properties of nodes, by name."""
        nodes = [dict(node) for node in self.json["nodes"]]
        source = {"channels": ()} if animation is None else self.json["animations"][animation]
        for channel in source["channels"]:
            path = channel["target"]["path"]
            nodes[channel["target"]["node"]][path] = self._sample(source["samplers"][channel["sampler"]], path, time)
        for node in nodes:
            node.update(dict(edits).get(node.get("name"), {}))

        def world(index):
            local = _matrix(nodes[index])
            return world(self.parents[index]) @ local if index in self.parents else local

        found = []
        for index, node in enumerate(nodes):
            mesh = self.json["meshes"][node["mesh"]] if "mesh" in node else {"primitives": ()}
            for primitive in mesh["primitives"]:
                attributes = primitive["attributes"]
                points = self.read(attributes["POSITION"])
                weights = node.get("weights", mesh.get("weights", ()))
                for weight, target in zip(weights, primitive.get("targets", ()), strict=False):
                    points = points + weight * self.read(target["POSITION"])
                points = np.c_[points, np.ones(len(points))]
                if "skin" in node:
                    points = self._skinned(points, attributes, self.json["skins"][node["skin"]], world)
                else:
                    points = points @ world(index).T
                order = self.read(primitive["indices"]).astype(int) if "indices" in primitive else slice(None)
                found.append(points[order].reshape(-1, 4)[:, :3])
        return np.concatenate(found)

    def _skinned(self, points, attributes, skin, world):
        binds = self.read(skin["inverseBindMatrices"]).reshape(-1, 4, 4).swapaxes(1, 2)
        matrices = np.array([world(joint) @ bind for joint, bind in zip(skin["joints"], binds, strict=True)])
        posed = np.zeros_like(points)
        for number in range(2):
            if f"JOINTS_{number}" in attributes:
                joints, weights = (self.read(attributes[f"{name}_{number}"]) for name in ("JOINTS", "WEIGHTS"))
                posed += np.einsum("vk,vkij,vj->vi", weights, matrices[joints.astype(int)], points)
        return posed

    def _sample(self, sampler, path, time):
        times = self.read(sampler["input"]).ravel().tolist()
        kind = sampler.get("interpolation", "LINEAR")
        keys = self.read(sampler["output"]).reshape(len(times), 3 if kind == "CUBICSPLINE" else 1, -1)
        values = keys[:, keys.shape[1] // 2]
        k = bisect.bisect_right(times, time) - 1
        if k < 0 or k == len(times) - 1 or kind == "STEP":
            return values[max(k, 0)]
        span = times[k + 1] - times[k]
        t = (time - times[k]) / span
        a, b = values[k], values[k + 1]
        if kind == "CUBICSPLINE":
            ends = (2 * t**3 - 3 * t**2 + 1) * a + (-2 * t**3 + 3 * t**2) * b
            return ends + span * ((t**3 - 2 * t**2 + t) * keys[k, 2] + (t**3 - t**2) * keys[k + 1, 0])
        angle = math.acos(min(abs(a @ b), 1)) if path == "rotation" else 0
        if angle < 1e-6:
            return (1 - t) * a + t * b * (np.sign(a @ b) if path == "rotation" else 1)
        return (math.sin(angle * (1 - t)) * a + math.copysign(1, a @ b) * math.sin(angle * t) * b) / math.sin(angle)


def _matrix(node):
    if "matrix" in node:
        return np.reshape(node["matrix"], (4, 4)).T
    quaternion = np.array(node.get("rotation", (0, 0, 0, 1)), float)
    *axis, w = quaternion / np.linalg.norm(quaternion)
    cross = np.cross(np.eye(3), axis)
    matrix = np.eye(4)
    matrix[:3, :3] = (np.eye(3) + 2 * w * cross + 2 * cross @ cross) @ np.diag(node.get("scale", (1, 1, 1)))
    matrix[:3, 3] = node.get("translation", (0, 0, 0))
    return matrix


def drawn_vertices(scene):
    """The corners of every object as the GPU is told to draw them, and whether each lies in its object's box."""
    objects = scene.updated_objects()
    found = []
    for slot in objects.bvh.leaves(objects.bvh.roots).tolist():
        mesh = objects.meshes.values[objects.mesh[slot]]
        local = objects.posed_positions(slot) if mesh.is_deformed else mesh.positions
        world = scene.table.nodes[objects.owner[slot]].world_transform
        points = local[mesh.indices.ravel()] @ world[:3, :3] + world[3, :3]
        assert (np.c_[-points, points] <= objects.bvh.boxes[slot] + 1e-9).all(), "a vertex has left its box"
        found.append(points)
    return np.concatenate(found)


def distance_between(some, others):
    """The farthest that a point of either cloud is from the other, along any axis."""
    some, others = np.unique(some, axis=0), np.unique(others, axis=0)
    distances = np.max([np.abs(some[:, None, axis] - others[:, axis]) for axis in range(3)], axis=0)
    return max(distances.min(axis=0).max(), distances.min(axis=1).max())
