"""What the GPU draws of animated models."""

import numpy as np
import pytest

import occlude
from harness.stage import look, paint
from occlude.shapes import place
from support.creatures import channel, clip, creature
from support.poses import Reference
from support.programs import ROOT, SHARED_DATA


def silhouette(stage):
    stage.frame()
    return stage.depth < 1


@pytest.mark.parametrize("by_hand", [False, True])
@pytest.mark.parametrize(("joints", "targets", "mode"), [(5, 0, 4), (0, 5, 4), (6, 2, 4), (5, 2, 1), (5, 2, 0)])
def test_the_picture_is_that_of_the_reference_pose(make_stage, tmp_path, joints, targets, mode, by_hand):
    path = creature(7, "CUBICSPLINE", targets, joints, mode=mode).save(tmp_path / "a.glb")
    stage, still = make_stage(), make_stage()
    stage.scene.add(occlude.shapes.box(0.01))  # so that the creature's vertices do not start the buffer
    stage.frame()
    model = stage.scene.add(occlude.load(path))
    model.find("body").material = material = occlude.Material(double_sided=True)
    model.play("A", start=0.83)
    edits = {}
    if by_hand:
        edits = {"joint 2": {"scale": (2, 1, 1)}} if joints else {"body": {"weights": (1, 0, 0, 0, -1)}}
        [(name, properties)] = edits.items()
        [(attribute, value)] = properties.items()
        setattr(model.find(name), attribute, value)
    kind = {4: "triangles", 1: "lines", 0: "points"}[mode]
    still.scene.add(occlude.Mesh(Reference(path).vertices(0, 0.83, edits), mode=kind), material=material)
    stage.view = still.view = look((0, 0, 4))
    drawn, expected = silhouette(stage), silhouette(still)
    assert expected.sum() > 20 and (drawn != expected).sum() <= 4 + 0.01 * expected.sum()
    assert np.median(np.abs(stage.depth - still.depth)[drawn & expected]) < 1e-5


def test_normals_turn_with_the_joints(make_stage):
    turned, bent = make_stage(), make_stage()
    robot = occlude.load(ROOT / "assets" / "robot.glb")
    turned.scene.add(robot).rotation = bent.scene.add(robot).find("hips").rotation = 0, 0.8, 0, 0.6
    for stage in (turned, bent):
        stage.frame(look((0, 1, 2.5), (0, 1, 0)))
    assert (turned.depth < 1).sum() > 500
    assert (np.abs(turned.color.astype(int) - bent.color).max(axis=2) > 2).sum() < 10


def test_one_that_steps_out_from_behind_a_wall_is_there_at_once(stage, tmp_path):
    file = creature(0)
    channel(file, clip(file, "Jump"), 0, "translation", [0, 1, 2], [(0, 0, 0), (6, 0, 0), (6, 0, 0)], "STEP")
    stage.wall()
    model = stage.scene.add(occlude.load(file.save(tmp_path / "a.glb")))
    body = model.find("body")
    body.material = paint(1, 0, 0)
    model.play("Jump", loop=False)
    stage.assert_culled(body)
    stage.scene.advance(1.5)
    stage.frame()
    assert stage.red_pixels()
    model.stop()
    stage.assert_culled(body)
    model.find("joint 0").position = -6, 0, 0
    stage.frame()
    assert stage.red_pixels()


def test_a_crowd_is_exact_while_it_plays_walks_and_changes(stage, tmp_path):
    rng = np.random.default_rng(0)
    models = [occlude.load(creature(seed, normals=seed == 1).save(tmp_path / "a.glb")) for seed in (1, 2)]
    shader = occlude.Shader("void main() { gl_Position = occlude_clip(position + 0.1 * normal); }", displacement=0.3)
    models[1].find("body").material = occlude.Material(shader=shader)
    stage.wall(size=(5, 3, 0.2))
    stage.tied_pixels = 2
    crowd = []
    for frame in range(24):
        while len(crowd) < 14:
            spot = place(rng.uniform((-9, -5, -9), (9, 5, 0)), rng.choice([-0.7, 0.7], 3))
            crowd.append(stage.scene.add(models[rng.integers(2)], transform=spot))
            crowd[-1].play("A", start=rng.uniform(0, 2))
        stage.scene.advance(0.11)
        crowd[1].play("AB"[frame // 5 % 2])
        crowd[2].position = np.add(crowd[2].position, (0.3, 0, 0))
        crowd[3].find("joint 1").scale = 1 + frame % 3
        if frame % 6 == 0:
            crowd.pop(0).remove()
            stage.scene.add(occlude.shapes.box(), parent=crowd[5].find("joint 2"))
        stage.frame()


def test_many_foxes_are_one_draw(make_stage):
    path = SHARED_DATA / "formats" / "Fox" / "glTF" / "Fox.gltf"
    if not path.exists():
        pytest.skip("the public samples are not here")
    fox, stage = occlude.load(path, scale=0.01), make_stage("none")
    for number in range(40):
        stage.scene.add(fox, transform=place((number % 8 - 4, number // 8 - 3, 0))).play(number % 3, start=number)
    assert stage.frame().draw_calls == 1
