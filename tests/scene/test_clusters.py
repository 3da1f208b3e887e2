"""A large mesh is split so that it culls, and stays one node."""

import numpy as np
import pytest

import occlude
from harness.stage import BALL, look, paint
from occlude.shapes import place
from support.level import LEVEL


def test_a_level_in_one_mesh_hides_its_own_parts(stage):
    node = stage.scene.add(LEVEL)
    stage.settle()
    assert list(stage.scene) == [node]
    assert (node.mesh, stage.scene.triangle_count, stage.renderer.visible_nodes()) == (LEVEL, 3612, {node})
    assert stage.engine == "frustum" or stage.triangles < 3612 / 3
    node.transform = place(yaw=90)
    stage.frame()
    assert stage.red_pixels()
    node.remove()
    assert stage.frame().objects == 0


def test_splitting_changes_no_pixel(make_stage):
    pictures = []
    for never_cull in (False, True):
        stage = make_stage()
        stage.scene.add(LEVEL, never_cull=never_cull)
        pictures.append((stage.frame(look((9, 3, 9))).objects > 1, stage.color.tobytes()))
    assert pictures == [(True, pictures[0][1]), (False, pictures[0][1])]


def test_instances_of_a_split_mesh(stage):
    crowd = stage.scene.add_many(
        LEVEL, place([(0, 0, 0), (0, 0, 500)]), colors=[(1, 1, 0.2), (1, 1, 1)], material=paint(1, 1, 1)
    )
    stage.frame()
    assert (stage.renderer.visible_instances(crowd).tolist(), stage.color[60, 80, 2]) == ([True, False], 51)
    crowd.move([1], [place((0, 0, 1))])
    stage.frame()
    assert stage.color[60, 80, 2] == 255
    crowd.colors, crowd.transforms = None, []
    assert (stage.frame().objects, stage.renderer.visible_instances(crowd).tolist()) == (0, [])


@pytest.mark.parametrize(("scale", "copies", "split"), [(1, 1, False), (30, 1, True), (30, 5000, False)])
def test_only_sprawling_meshes_of_few_copies_are_split(scale, copies, split):
    scene = occlude.Scene()
    scene.add_many(BALL, place(np.zeros((copies, 3)), scale))
    assert (scene.object_count > copies) == split
