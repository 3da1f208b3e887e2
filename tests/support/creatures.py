"""Small animated glTF files with random skeletons, weights, morph targets and keys."""

import numpy as np

from harness.gltf import Gltf
from occlude import shapes


def channel(file, animation, node, path, times, values, interpolation="LINEAR"):
    entry = file.json["animations"][animation]
    output = np.float32(values).reshape(-1, {"rotation": 4, "weights": 1}.get(path, 3))
    sampler = {"input": file.accessor(np.float32(times)), "output": file.accessor(output)}
    entry["samplers"].append(sampler | {"interpolation": interpolation})
    entry["channels"].append({"sampler": len(entry["samplers"]) - 1, "target": {"node": node, "path": path}})


def clip(file, name):
    return file.add("animations", name=name, samplers=[], channels=[])


def creature(seed, interpolation="LINEAR", targets=2, joints=5, normals=True, **primitive):
    """About 3 units across. Its nodes are "joint 0" and so on, and "body". Its clips "A" and "B" last 2 seconds."""
    rng = np.random.default_rng(seed)
    file = Gltf()
    ball = shapes.sphere(1.0, 8)
    count = len(ball.positions)
    attributes = {"NORMAL": file.accessor(ball.normals)} if normals else {}
    for number in range(joints):
        file.add("nodes", name=f"joint {number}", translation=rng.uniform(-0.4, 0.4, 3).tolist())
        if number:
            file.json["nodes"][rng.integers(number)].setdefault("children", []).append(number)
    body = {"name": "body"}
    if joints:
        weights = rng.random((count, 8)) * (rng.random((count, 8)) < 0.4) + np.eye(8)[5] * 0.01
        weights /= weights.sum(axis=1, keepdims=True)
        for number in range(2):
            attributes[f"JOINTS_{number}"] = file.accessor(rng.integers(joints, size=(count, 4), dtype=np.uint8))
            attributes[f"WEIGHTS_{number}"] = file.accessor(np.float32(weights[:, 4 * number : 4 * number + 4]))
        binds = file.accessor(np.float32(shapes.place(rng.uniform(-0.3, 0.3, (joints, 3)), yaw=30)))
        body["skin"] = file.add("skins", joints=list(range(joints)), inverseBindMatrices=binds)
    moves = [{"POSITION": file.accessor(np.float32(rng.normal(0, 0.2, (count, 3))))} for _ in range(targets)]
    mesh = file.mesh(ball.positions, ball.indices.ravel(), attributes, targets=moves, **primitive)
    body = file.add("nodes", mesh=mesh, **body)

    def keys(animation, node, path, make):
        times = np.sort([*rng.uniform(0.1, 1.9, rng.integers(1, 4)), 2])
        values = np.array([make() for _ in times])
        if interpolation == "CUBICSPLINE":
            values = np.stack([rng.normal(0, 0.3, values.shape), values, rng.normal(0, 0.3, values.shape)], axis=1)
        channel(file, animation, node, path, times, values, interpolation)

    def turn():
        quaternion = rng.normal((0, 0, 0, 2))
        return quaternion / np.linalg.norm(quaternion) * (1 if interpolation == "CUBICSPLINE" else rng.choice([-1, 1]))

    for name, moved in (("A", range(joints - 1)), ("B", range(1, joints - 1))):  # no clip moves the last joint
        animation = clip(file, name)
        for joint in moved:
            keys(animation, joint, "rotation", turn)
        if joints and name == "A":
            keys(animation, 0, "translation", lambda: rng.uniform(-1, 1, 3))
            keys(animation, 1, "scale", lambda: rng.uniform(0.5, 1.5, 3))
        if targets:
            keys(animation, body, "weights", lambda: rng.uniform(-1, 1.5, targets))
    return file
