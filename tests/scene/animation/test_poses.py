"""Poses agree with the glTF specification, and boxes hold them."""

import numpy as np
import pytest

import occlude
from harness.gltf import Gltf
from occlude import tuning
from occlude.shapes import place
from support.creatures import channel, clip, creature
from support.poses import Reference, distance_between, drawn_vertices
from support.programs import ROOT, SHARED_DATA

TURN = (0, 0.6, 0, 0.8)


def assert_posed(scene, expected):
    size = np.ptp(expected, axis=0).max()
    assert distance_between(drawn_vertices(scene), expected) < 3 * tuning.POSE_TOLERANCE * size


def assert_follows(path, times_each=7):
    reference = Reference(path)
    scene = occlude.load(path)
    assert_posed(scene, reference.vertices(None, 0))
    for number, duration in enumerate(scene.clips.values()):
        scene.stop()
        scene.play(number, loop=False)
        for step in range(times_each):
            assert_posed(scene, reference.vertices(number, scene.playback.time))
            scene.advance(duration / (times_each - 1.3) if step else 0.013)
        assert scene.playback.ended


@pytest.mark.parametrize("interpolation", ["LINEAR", "STEP", "CUBICSPLINE"])
@pytest.mark.parametrize(("joints", "targets"), [(5, 0), (0, 5), (6, 2)])
def test_random_creatures(tmp_path, interpolation, joints, targets):
    assert_follows(creature(joints, interpolation, targets, joints).save(tmp_path / "a.glb"), 13)


@pytest.mark.parametrize(
    "name", ["Fox", "SimpleSkin", "SimpleMorph", "AnimatedMorphCube", "BoxAnimated", "InterpolationTest"]
)
def test_public_samples(name):
    path = SHARED_DATA / "formats" / name / "glTF" / f"{name}.gltf"
    if not path.exists():
        pytest.skip("the public samples are not here")
    assert_follows(path)


def test_the_robot():
    assert_follows(ROOT / "assets" / "robot.glb", 3)


def test_a_clip_too_large_to_sample_is_posed_on_the_cpu(tmp_path, monkeypatch):
    monkeypatch.setattr(tuning, "LARGEST_TRACK", 4000)
    assert_follows(creature(1).save(tmp_path / "a.glb"))


@pytest.fixture
def path(tmp_path):
    return creature(3).save(tmp_path / "a.glb")


def test_a_step_changes_exactly_at_its_key(tmp_path):
    path = creature(2, "STEP").save(tmp_path / "a.glb")
    reference, scene = Reference(path), occlude.load(path)
    key = reference.read(reference.json["animations"][0]["samplers"][0]["input"]).item(1)
    for time in (key - 1e-9, key):
        scene.play("A", start=time)
        assert_posed(scene, reference.vertices(0, time))


def test_copies_keep_their_own_time_and_place(path):
    reference, model, scene = Reference(path), occlude.load(path), occlude.Scene()
    spots = [place((9, 0, 0), (-1, 2, 1), 40), place((0, 0, -9))]
    first, second = (scene.add(model, transform=spot) for spot in spots)
    first.play("A", speed=2)
    second.play("B", speed=-1)
    scene.advance(1.25)
    assert (first.playback.time, second.playback.time, model.playback) == (0.5, 0.75, None)
    poses = [reference.vertices(0, 0.5), reference.vertices(1, 0.75)]
    expected = [pose @ spot[:3, :3] + spot[3, :3] for pose, spot in zip(poses, spots, strict=True)]
    assert_posed(scene, np.concatenate(expected))
    assert np.allclose(second.world_bounds, [expected[1].min(axis=0), expected[1].max(axis=0)], atol=1e-4)
    first.remove()
    assert_posed(scene, expected[1])
    again = occlude.Scene()
    again.add(scene)
    again.advance(0.25)
    assert_posed(again, reference.vertices(1, 0.5) + spots[1][3, :3])


def test_a_joint_that_no_clip_moves_stays_as_it_is_put(path):
    reference, scene = Reference(path), occlude.load(path)
    joint = scene.find("joint 4")
    joint.rotation = TURN
    edit = {"joint 4": {"rotation": TURN}}
    assert_posed(scene, reference.vertices(None, 0, edit))
    scene.play("A")
    for _ in range(2):
        scene.advance(0.4)
        assert_posed(scene, reference.vertices(0, scene.playback.time, edit))
    joint.rotation = 0, 0, 0, 1
    assert_posed(scene, reference.vertices(0, 0.8))
    assert not scene.table.animator._on_cpu


def test_what_a_clip_sets_is_overridden_until_it_advances(path):
    reference, scene = Reference(path), occlude.load(path)
    scene.play("B", start=0.5)
    joint, body = scene.find("joint 2"), scene.find("body")
    joint.rotation, joint.position, body.weights = TURN, (0, 1, 0), (1, -1)
    edits = {"joint 2": {"rotation": TURN, "translation": (0, 1, 0)}, "body": {"weights": (1, -1)}}
    assert_posed(scene, reference.vertices(1, 0.5, edits))
    scene.advance(0.25)
    lasting = {"joint 2": {"translation": (0, 1, 0)}}
    assert_posed(scene, reference.vertices(1, 0.75, lasting))
    scene.stop()
    assert_posed(scene, reference.vertices(None, 0, lasting))


def test_what_a_joint_carries_follows_it(path):
    scene = occlude.load(path)
    scene.play("A")
    scene.advance(0.3)
    scene.updated_objects()
    hand = scene.find("joint 3")
    sword = scene.add(occlude.shapes.box(0.1), parent=scene.add(parent=hand), layers=2)
    for _ in range(3):
        scene.advance(0.3)
        objects = scene.updated_objects()
        drawn_at = objects.records[scene.table.slots_of(sword._row)[0], :3, 3]
        assert np.allclose(drawn_at, hand.world_transform[3, :3], atol=1e-5)
        assert scene.overlapping(drawn_at - 0.2, drawn_at + 0.2, layers=2) == [sword]
    sword.remove()
    scene.updated_objects()
    assert not scene.table.animator._on_cpu


def test_copies_that_play_a_clip_cost_no_pose_and_no_refit():
    robot, scene = occlude.load(ROOT / "assets" / "robot.glb"), occlude.Scene()
    for number in range(20):
        scene.add(robot, transform=place((2 * number, 0, 0))).play("Walk", start=number / 20)
    objects = scene.updated_objects()
    before = objects.version, [model.version for model in scene.table.animator.models]
    for _ in range(30):
        scene.advance(0.05)
        scene.play(np.int64(1))
        scene.updated_objects()
    assert (objects.version, [model.version for model in scene.table.animator.models]) == before
    assert len(objects.meshes.values) == len(objects.styles.values) == 1


def test_the_box_follows_a_clip_that_travels(tmp_path):
    file = creature(0)
    channel(file, clip(file, "Run"), 0, "translation", [0, 10], [(0, 0, 0), (100, 0, 0)])
    scene = occlude.load(file.save(tmp_path / "a.glb"))
    scene.play("Run", start=5)
    drawn_vertices(scene)
    low, high = scene.bounds
    assert 40 < low[0] < 50 < high[0] < 60


def test_rays_meet_the_pose(path):
    reference, scene = Reference(path), occlude.load(path)
    scene.play("A")
    rng = np.random.default_rng(0)
    for _ in range(3):
        scene.advance(0.6)
        still = occlude.Scene()
        still.add(occlude.Mesh(reference.vertices(0, scene.playback.time)))
        origins = rng.normal(size=(40, 3)) * 9
        directions = np.mean(still.bounds, axis=0) + rng.normal(0, 0.3, (40, 3)) - origins
        hits, expected = scene.raycast_many(origins, directions), still.raycast_many(origins, directions)
        assert np.isclose(hits.distance, expected.distance, atol=0.02).sum() >= 38 and hits.hit.sum() > 20
        first = hits.hit.argmax()
        assert scene.raycast(origins[first], directions[first]).distance == pytest.approx(hits.distance[first])


def test_play_goes_on_or_starts_again(path):
    scene = occlude.load(path)
    assert scene.clips == {"A": 2, "B": 2}
    scene.play("A")
    scene.advance(2.5)
    scene.play("A", loop=False)
    assert scene.playback == ("A", 0.5, 2, 1, False, False)
    scene.advance(9)
    assert scene.playback == ("A", 2, 2, 1, False, True)
    scene.play("A")
    assert scene.playback.time == 0
    for call, message in [
        (lambda: scene.play("Run"), r"'Run'.*\['A', 'B'\]"),
        (lambda: scene.play(2), "no clip 2"),
        (lambda: scene.play("A", speed=np.nan), "speed"),
        (lambda: scene.advance("1"), "dt"),
        (lambda: occlude.Scene().play(), "there are none"),
        (lambda: setattr(scene.find("body"), "weights", [1]), "2 numbers"),
        (lambda: setattr(scene.find("joint 0"), "weights", [1]), "no morph targets"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


def test_parts_of_a_level_play_their_own_clips_at_once():
    level = occlude.load(ROOT / "assets" / "keep.glb", scale=2)
    first, second, third, *_ = (node for node in level if node.name == "door")
    first.play(loop=False)
    level.advance(0.3)
    second.play(loop=False)
    level.advance(0.3)
    assert np.allclose([door.world_bounds[0][1] for door in (first, second, third)], [5.2, 2.6, 0], atol=1e-5)


@pytest.mark.parametrize("own", [{"scale": [0, 0, 0]}, {"translation": [50, 0, 0], "children": [7]}])
def test_a_skinned_nodes_own_transform_is_ignored(tmp_path, own):
    file = creature(4)
    file.json["nodes"][5] |= own
    file.add("nodes", children=[5], scale=[0, 3, 0])
    file.add("nodes")
    assert_follows(file.save(tmp_path / "a.glb"), 4)


def test_scale_and_up_apply_to_what_is_animated(path):
    scene = occlude.load(path, scale=2, up="z")
    scene.play("A", start=0.7)
    assert_posed(scene, Reference(path).vertices(0, 0.7)[:, [0, 2, 1]] * (2, 2, -2))


def test_edits_of_an_animated_node(path):
    reference, scene = Reference(path), occlude.load(path)
    body = scene.find("body")
    scene.play("A", start=1)
    body.material = occlude.Material(double_sided=True)
    scene.find("joint 4").remove()
    assert_posed(scene, reference.vertices(0, 1))
    body.mesh = occlude.shapes.box()
    assert np.allclose(scene.bounds, [[-0.5] * 3, [0.5] * 3])
    for node in scene.children:
        node.remove()
    assert (scene.updated_objects().poses.used_texels, scene.table.animator.models) == (0, {})


@pytest.mark.parametrize(
    ("times", "values", "cause"),
    [([1, 0], np.zeros((2, 3)), "out of order"), ([0, 1], np.zeros((3, 3)), "keys need"), ([0], [[np.nan] * 3], "NaN")],
)
def test_a_flawed_channel_costs_only_itself(tmp_path, times, values, cause):
    file = Gltf()
    file.add("nodes", mesh=file.mesh())
    channel(file, clip(file, "A"), 0, "scale", times, values)
    channel(file, 0, 0, "translation", [0, 1], [(0, 0, 0), (4, 0, 0)])
    with pytest.warns(UserWarning, match=f"channel 0 of animations.0. .A. is left out.*{cause}"):
        scene = occlude.load(file.save(tmp_path / "a.glb"))
    scene.play("A", start=0.5)
    assert scene.children[0].position.tolist() == [2, 0, 0]
