"""Random scenes, and their triangles as the public attributes give them, to check rays and overlaps against."""

import numpy as np

import occlude
from occlude import shapes


def soup(rng, count, size=0.4):
    corners = rng.uniform(-1, 1, (count, 1, 3)) + rng.uniform(-size, size, (count, 3, 3))
    return occlude.Mesh(corners.reshape(-1, 3))


def sheet(side, rng=None):
    """Two triangles a cell, from 0 to `side` along x and z. With `rng` it is bumpy."""
    x, z = np.indices((side + 1, side + 1)).reshape(2, -1)
    corners = (np.arange(side)[:, None] * (side + 1) + np.arange(side)).reshape(-1, 1)
    heights = np.zeros(len(x)) if rng is None else rng.uniform(-0.2, 0.2, len(x))
    return occlude.Mesh(np.c_[x, heights, z], (corners + np.array([0, 1, side + 2, 0, side + 2, side + 1])).ravel())


def transforms(rng, count, spread=8.0):
    """Sheared, half of them mirrored, and some flattened to a plane, a line or a point."""
    matrices = np.tile(np.eye(4), (count, 1, 1))
    matrices[:, :3, :3] = rng.normal(size=(count, 3, 3)) * 0.6
    matrices[:, :3, :3] *= rng.random((count, 3, 1)) > 0.08
    matrices[:, 3, :3] = rng.uniform(-spread, spread, (count, 3))
    return matrices


def random_scene(rng):
    scene = occlude.Scene()
    meshes = [shapes.box(), shapes.sphere(1, 8), soup(rng, 1), soup(rng, 5), soup(rng, 70)]
    parents = [None, *(scene.add(transform=shapes.place(rng.normal(size=3), yaw=yaw)) for yaw in (30, 200))]

    def options():
        return {
            "parent": parents[rng.integers(3)],
            "layers": int(rng.integers(1, 4)),
            "visible": rng.random() > 0.1,
            "never_cull": rng.random() < 0.15,
            "lods": [(2, shapes.box((3, 3, 3)))] if rng.random() < 0.2 else None,
            "draw_distance": 1 if rng.random() < 0.2 else None,
        }

    for matrix in transforms(rng, 25):
        scene.add(meshes[rng.integers(5)], transform=matrix, **options())
    for mesh in meshes[:4]:
        scene.add_many(mesh, transforms(rng, 20), **options())
    scene.add_many(sheet(15, rng), transforms(rng, 2))  # it is split
    scene.add(soup(rng, 2100, 0.06), transform=np.diag([3, -4, 5, 1]), never_cull=True)  # large and whole
    return scene


def edit(scene, rng):
    for node in rng.permutation([node for node in scene if node.mesh])[:10]:
        choice = rng.integers(4)
        if isinstance(node, occlude.Instances):
            node.add_instances(transforms(rng, 2))
            node.remove_instances(rng.integers(node.count, size=2))
            node.move(0, transforms(rng, 1)[0])
        elif choice == 0:
            node.remove()
        elif choice == 1:
            node.visible = not node.visible
        elif choice == 2:
            node.mesh = soup(rng, 30)
        else:
            node.transform = transforms(rng, 1)[0]
    scene.children[0].transform = shapes.place(rng.normal(size=3), yaw=rng.uniform(0, 360))


def world_triangles(scene, layers=0xFFFFFFFF):
    """(n, 3, 3) corners, and the node and instance of each."""
    corners, owners = [], []
    for node in scene:
        if node.mesh and node.layers & layers and is_shown(node):
            is_many = isinstance(node, occlude.Instances)
            worlds = node.transforms @ node.world_transform if is_many else [node.world_transform]
            for number, world in enumerate(worlds):
                corners.append(node.mesh.positions[node.mesh.indices] @ world[:3, :3] + world[3, :3])
                owners += [(node, number if is_many else None)] * len(corners[-1])
    return np.concatenate(corners), owners


def is_shown(node):
    return node is None or (node.visible and is_shown(node.parent))
