"""A mesh whose vertices are morphed and skinned, and the boxes that hold it in any pose.

A pose reaches a mesh as texels of four floats: first the morph weights, and then three columns of
each joint's matrix. deform.glsl does on the GPU what `posed` does here.
"""

import numpy as np

from ...spatial.arrays import frozen, run_starts
from ...spatial.boxes import ROUNDING
from ...spatial.types import Boxes, Floats, Integers, Points
from ..mesh import Mesh

_ROUNDINGS = 4  # blending two poses, morphing, blending the joints, and applying them


class DeformedMesh(Mesh):
    """`bind` is its shape before any pose.

    `targets` is (vertices, targets, 2, 3): what each morph target adds to a position and to a normal.
    `joints` and `weights` are (vertices, a multiple of 4), with no columns if it has no skin. Weights add up to 1.
    """

    is_deformed = True

    def __init__(self, bind: Mesh, targets: Floats, joints: Integers, weights: Floats) -> None:
        super().__init__(bind.positions, bind.indices, bind.normals, bind.uvs, bind.colors, mode=bind.mode)
        heaviest_first = (-weights).argsort(axis=1, kind="stable")
        self.targets = frozen(targets.astype(np.float32))
        self.joints = frozen(np.take_along_axis(joints, heaviest_first, axis=1).astype(np.int32))
        self.weights = frozen(np.take_along_axis(weights, heaviest_first, axis=1).astype(np.float32))
        self.target_count = targets.shape[1]
        self.set_count = joints.shape[1] // 4
        self.joint_count = int(self.joints.max(initial=-1)) + 1
        self.pose_size = weight_texels(self.target_count) + 3 * self.joint_count  # the texels of a pose that it reads

        # A posed vertex is a weighted mean of where its joints put it. So it lies within any box that holds, for
        # each joint, the place where that joint alone would put all the vertices that it has a part in.
        vertices, columns = (self.weights > 0).nonzero() if self.set_count else (np.arange(len(targets)), None)
        owners = self.joints[vertices, columns] if self.set_count else np.zeros_like(vertices)
        by_joint = owners.argsort(kind="stable")
        firsts = run_starts(owners[by_joint])
        self._used_joints = owners[by_joint[firsts]]

        def boxes_by_joint(points: Points) -> Boxes:
            return np.maximum.reduceat(np.hstack([-points, points])[vertices[by_joint]], firsts).astype(float)

        self._joint_boxes = boxes_by_joint(self.positions)
        moves = [boxes_by_joint(self.targets[:, target, 0]) for target in range(self.target_count)]
        self._target_boxes = np.reshape(moves, (self.target_count, len(firsts), 6))

    def vertex_texels(self) -> Floats:
        """For each vertex: its position, two texels for each target, and two for each set of four joints."""
        count = len(self.positions)
        points = np.concatenate([self.positions[:, None], self.targets.reshape(count, -1, 3)], axis=1)
        sets = np.stack([self.joints.reshape(count, -1, 4), self.weights.reshape(count, -1, 4)], axis=2)
        parts = np.pad(points, ((0, 0), (0, 0), (0, 1))), sets.reshape(count, -1, 4)
        return np.concatenate(parts, axis=1, dtype=np.float32).reshape(-1, 4)

    def posed(self, pose: Floats) -> tuple[Points, Points | None]:
        """The positions and normals in one pose."""
        moves = np.einsum("t,vtai->avi", self._morph_weights(pose[None])[0], self.targets)
        positions = self.positions + moves[0]
        normals = None if self.normals is None else self.normals + moves[1]
        if not self.set_count:
            return positions, normals
        columns = self._joint_columns(pose[None])[0].reshape(-1, 12)
        blended = (self.weights[:, None] @ columns[self.joints]).reshape(-1, 3, 4)
        positions = np.einsum("vij,vj->vi", blended[..., :3], positions) + blended[..., 3]
        return positions, None if normals is None else np.einsum("vij,vj->vi", blended[..., :3], normals)

    def boxes(self, poses: Floats, morphs_from: Floats | None = None) -> Boxes:
        """One for each pose. It allows for the GPU's rounding. The morph weights may be those of other poses."""
        weights = self._morph_weights(poses if morphs_from is None else morphs_from)
        mirrored_targets = np.roll(self._target_boxes, 3, axis=2)
        morphed = self._joint_boxes + np.tensordot(np.maximum(weights, 0), self._target_boxes, 1)
        morphed += np.tensordot(np.maximum(-weights, 0), mirrored_targets, 1)
        placed = _placed(morphed, self._used_columns(poses))
        return placed.max(axis=1) + self.rounding(poses, weights)[:, None]

    def rounding(self, poses: Floats, weights: Floats | None = None) -> Floats:
        """How far float32 may misplace a vertex in each pose. That follows the size of the terms, not of the sum."""
        weights = self._morph_weights(poses) if weights is None else weights
        size = np.abs(self._joint_boxes).max() + np.abs(weights) @ np.abs(self._target_boxes).max(axis=(1, 2))
        columns = np.abs(self._used_columns(poses))
        terms = columns[..., :3].sum(axis=3).max(axis=(1, 2)) * size + columns[..., 3].max(axis=(1, 2))
        return terms * ROUNDING * (_ROUNDINGS + self.target_count / 8)

    def farthest_move(self, differences: Floats) -> Floats:
        """How far a vertex may move along an axis if that is added to a pose's joints."""
        if not self.set_count:
            return np.zeros(len(differences))
        return np.abs(_placed(self._joint_boxes, self._used_columns(differences))).max(axis=(1, 2))

    def _morph_weights(self, poses: Floats) -> Floats:
        return poses.reshape(len(poses), -1)[:, : self.target_count].astype(float)

    def _joint_columns(self, poses: Floats) -> Floats:
        """(poses, joints, 3, 4)."""
        return poses[:, weight_texels(self.target_count) :].reshape(len(poses), -1, 3, 4).astype(float)

    def _used_columns(self, poses: Floats) -> Floats:
        if not self.set_count:
            return np.broadcast_to(np.eye(3, 4), (len(poses), 1, 3, 4))
        return self._joint_columns(poses)[:, self._used_joints]

    def _from_vertices(self, vertices: Integers, normals: Floats) -> "DeformedMesh":
        bind = super()._from_vertices(vertices, normals)
        return DeformedMesh(bind, self.targets[vertices], self.joints[vertices], self.weights[vertices])


def pose_texels(weights: Floats, columns: Floats) -> Floats:
    """(poses, texels, 4) from (poses, targets) and (poses, 3 x joints, 4)."""
    padded = np.zeros((len(weights), weight_texels(weights.shape[1]), 4))
    padded.reshape(len(weights), -1)[:, : weights.shape[1]] = weights
    return np.concatenate([padded, columns], axis=1)


def weight_texels(target_count: int) -> int:
    return (target_count + 3) // 4


def _placed(local_boxes: Boxes, columns: Floats) -> Boxes:
    """Boxes (..., joints, 6) under matrices (poses, joints, 3, 4)."""
    middle = (local_boxes[..., 3:, None] - local_boxes[..., :3, None]) / 2
    half = (local_boxes[..., 3:, None] + local_boxes[..., :3, None]) / 2
    centre = (columns[..., :3] @ middle)[..., 0] + columns[..., 3]
    extent = (np.abs(columns[..., :3]) @ half)[..., 0]
    return np.concatenate([extent - centre, extent + centre], axis=-1)
