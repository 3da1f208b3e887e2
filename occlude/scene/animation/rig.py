"""What all copies of an animated model share: its nodes at rest, its skins and its clips."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from ...spatial import trs
from ...spatial.types import Floats, Integers, Matrices
from .clips import Clip
from .deformed import DeformedMesh, pose_texels


class Skin:
    """Joints, by their numbers in a rig. Their matrices lead into the space of the node above them all.

    `parents` has every joint and every node between it and that one, which is given as -1.
    """

    def __init__(self, joints: Sequence[int], inverse_binds: Matrices, parents: Mapping[int, int]) -> None:
        self.nodes: Integers = np.array(list(parents), np.intp)
        self._joints = np.array(joints, np.intp)
        self._inverse_binds = inverse_binds
        children = defaultdict(list)
        for node, parent in parents.items():
            children[parent].append(node)
        self._tiers: list[tuple[Integers, Integers]] = []  # from the top down: nodes, and their parents
        tier = children[-1]
        while tier := [child for node in tier for child in children[node]]:
            self._tiers.append((np.array(tier), np.array([parents[node] for node in tier])))

    def columns(self, locals_: Matrices) -> Floats:
        """(poses, 3 x joints, 4) from the nodes' transforms, (poses, nodes, 4, 4)."""
        worlds = locals_.copy()
        for nodes, parents in self._tiers:
            worlds[:, nodes] = worlds[:, nodes] @ worlds[:, parents]
        matrices = self._inverse_binds @ worlds[:, self._joints]
        return matrices[..., :3].swapaxes(2, 3).reshape(len(worlds), -1, 4)


class Deformer:
    """Turns a rig's poses into the texels for some meshes, which have the same skin and morph weights."""

    def __init__(self, skin: Skin | None, weights: slice) -> None:
        self.skin = skin
        self.weights = weights  # among a pose's values
        self.meshes: list[DeformedMesh] = []

    def texels(self, values: Floats, locals_: Matrices) -> Floats:
        """(poses, texels, 4) float32."""
        columns = self.skin.columns(locals_) if self.skin else np.zeros((len(values), 0, 4))
        return pose_texels(values[:, self.weights], columns).clip(-1e18, 1e18).astype(np.float32)


class Rig:
    """Nodes that are animated together, numbered from 0.

    A pose's *values* are ten numbers for each node (see `trs`), and then the morph weights.
    """

    def __init__(
        self, rest_values: Floats, rest_locals: Matrices, clips: Sequence[Clip], deformers: Mapping[int, Deformer]
    ) -> None:
        self.rest_values = rest_values
        self.rest_locals = rest_locals
        self.clips = {clip.name: clip for clip in clips}
        self.deformers = deformers  # by the nodes that have deformed meshes, or whose children are such
        self.in_skeleton = np.zeros(len(rest_locals), bool)
        self.shapes_meshes = np.zeros(len(rest_values), bool)  # for each value
        for deformer in deformers.values():
            self.shapes_meshes[deformer.weights] = True
            if deformer.skin:
                self.in_skeleton[deformer.skin.nodes] = True
        self.shapes_meshes[: len(rest_locals) * trs.SIZE] = self.in_skeleton.repeat(trs.SIZE)

    def transforms(self, values: Floats, nodes: Integers) -> Matrices:
        """(poses, nodes, 4, 4)."""
        return trs.compose(values[:, : len(self.rest_locals) * trs.SIZE].reshape(len(values), -1, trs.SIZE)[:, nodes])

    def poses(self, clip: Clip | None, times: Floats) -> tuple[Floats, Matrices]:
        """The values and transforms at those times, if nothing is moved by hand."""
        values = np.tile(self.rest_values, (len(times), 1))
        locals_ = np.tile(self.rest_locals, (len(times), 1, 1, 1))
        if clip:
            values[:, clip.columns] = clip.sample(times)
            locals_[:, clip.nodes] = self.transforms(values, clip.nodes)
        return values, locals_
