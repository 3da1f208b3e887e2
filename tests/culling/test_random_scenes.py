"""The property behind all others: whatever the scene, edits and camera, frames equal `engine="none"`."""

import os

import numpy as np
import pytest

import occlude
from harness.stage import CUBE, look, orthographic, perspective
from occlude import shapes
from occlude.shapes import place

SEEDS = int(os.environ.get("OCCLUDE_TEST_SEEDS", "18"))
MESHES = [
    CUBE,
    shapes.sphere(segments=10),
    shapes.cylinder(segments=5),
    shapes.quad(),
    occlude.Mesh(CUBE.positions + 0.7, CUBE.indices),
    occlude.Mesh(CUBE.positions, mode="lines"),
]
FENCE = occlude.Texture(np.random.default_rng(0).integers(0, 256, (4, 4, 4), np.uint8), smooth=False)


class Editor:
    def __init__(self, scene, rng):
        self.scene, self.rng = scene, rng

    def transforms(self, count, size=1.0, spread=25):
        rng = self.rng
        turns = np.tile(np.eye(4), (count, 1, 1))
        turns[:, :3, :3] = np.linalg.qr(rng.normal(size=(count, 3, 3)))[0] * rng.choice([-1, 1], (count, 1, 1))
        scales = place(np.zeros((count, 3)), rng.uniform(0.3, 1.5, (count, 3)) * size)
        return scales @ turns @ place(rng.uniform(-spread, spread, (count, 3)))

    def material(self):
        rng = self.rng
        mode = rng.choice(["opaque", "mask", "blend"], p=[0.7, 0.1, 0.2])
        color = (*rng.random(3), 0.6 if mode == "blend" else 1)
        texture = self.pick([FENCE, occlude.Texture(rng.permutation(FENCE.pixels), smooth=False)])
        return occlude.Material(color, texture if mode == "mask" else None, mode, double_sided=rng.random() < 0.3)

    def pick(self, choices):
        return choices[self.rng.integers(len(choices))]

    def add(self):
        rng, nodes = self.rng, list(self.scene)
        parent = self.pick(nodes) if nodes and rng.random() < 0.2 else None
        options = {"material": self.material(), "parent": parent}
        if rng.random() < 0.1:
            options |= {"lods": [(15, self.pick(MESHES)), (30, self.pick(MESHES))], "draw_distance": 45}
        if rng.random() < 0.5:
            self.scene.add(self.mesh(), transform=self.transforms(1, rng.choice([1, 15]))[0], **options)
        else:
            self.scene.add_many(self.mesh(), self.transforms(rng.choice([0, 3, 40, 600])), **options)

    def edit(self):
        rng, node = self.rng, self.pick(list(self.scene) or [self.scene.add()])
        action = rng.integers(13)
        if action < 2:
            self.add()
        elif action == 2:
            node.remove()
        elif action == 3:
            node.visible = not node.visible
        elif action == 4:
            node.mesh, node.material = self.mesh(), self.material()
        elif action == 5:
            node.parent = None if node.parent else self.scene.add(transform=self.transforms(1, spread=3)[0])
        elif isinstance(node, occlude.Instances) and action == 6:
            chosen = rng.permutation(node.count)[: node.count // 3]
            node.move(chosen, self.transforms(len(chosen)))
        elif isinstance(node, occlude.Instances) and action == 7:
            node.colors, node.transforms = None, self.transforms(rng.choice([node.count, 5, 100]))
        elif action > 8 and (crowds := [each for each in self.scene if isinstance(each, occlude.Instances)]):
            self.edit_instances(self.pick(crowds))
        else:
            node.transform = node.transform @ self.transforms(1, spread=2)[0]
            assert (node.world_bounds[0] <= node.world_bounds[1]).all()

    def edit_instances(self, crowd):
        rng = self.rng
        chosen = rng.permutation(crowd.count)[: rng.choice([1, 1, 40])]
        action = rng.integers(3)
        if action == 0:
            crowd.add_instances(self.transforms(rng.choice([1, 70])), colors=self.pick([None, rng.random(3)]))
        elif action == 1:
            crowd.remove_instances(chosen)
        else:
            crowd.recolor(chosen, rng.random((len(chosen), 3)))

    def mesh(self):
        """Often a new one, which takes the storage that others have left."""
        mesh = self.pick(MESHES)
        return mesh if self.rng.random() < 0.5 else occlude.Mesh(mesh.positions, mesh.indices, mode=mesh.mode)


def copy_of(scene):
    copy = occlude.Scene()
    for node in scene:
        if node.mesh and scene.table.is_shown(node._row):
            options = {name: getattr(node, name) for name in ("material", "lods", "draw_distance")}
            if isinstance(node, occlude.Instances):
                copy.add_many(node.mesh, node.transforms, colors=node.colors, transform=node.world_transform, **options)
            else:
                copy.add(node.mesh, transform=node.world_transform, **options)
    return copy


@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_scenes_edits_and_cuts(driver, make_stage, seed):
    rng = np.random.default_rng(seed)
    driver.reset(delay=seed % 9, plain_3_3=seed % 4 == 3)
    stage = make_stage(
        "indirect" if seed % 4 == 1 and driver.ctx.version_code >= 430 else "queries", ring_size=int(rng.integers(1, 5))
    )
    stage.tied_pixels = 2
    editor = Editor(stage.scene, rng)
    stage.scene.add_many(CUBE, editor.transforms(25, size=(18, 18, 0.5)))
    for _ in range(12):
        editor.add()
    eye, target, frames = rng.uniform(-30, 30, 3), np.zeros(3), []
    for _ in range(50):
        if rng.random() < 0.1:
            eye, target = rng.uniform(-30, 30, (2, 3))
            stage.projection = orthographic(15) if rng.random() < 0.2 else perspective(rng.choice([0.05, 2]), 80)
        if rng.random() < 0.1:  # answers then arrive in a burst
            driver.delay = int(rng.integers(0, driver.delay + 1))
        for _ in range(rng.choice([0, 0, 1, 5])):
            editor.edit()
            stage.renderer.is_visible(editor.pick(list(stage.scene) or [stage.scene.add()]))
        eye += rng.normal(0, 0.4, 3)
        stats = stage.frame(look(eye, target))
        frames.append(stats)
    # Both renderers share the GPU's copy of the scene. One made in one go shows whether the edits kept it right.
    fresh = make_stage("none", copy_of(stage.scene))
    fresh.projection = stage.projection
    fresh.frame(stage.view)
    assert (abs(fresh.color.astype(int) - stage.color) > 3).any(axis=2).sum() <= 8
    assert sum(stats.objects_culled for stats in frames) > 0
