"""Frames stay exact when the camera or the scene changes. `Stage.frame` compares each one."""

import numpy as np
import pytest

import occlude
from harness.stage import BALL, CUBE, look, paint
from occlude.shapes import place


def test_late_result_when_strafing_past_an_edge(stage):
    stage.wall()
    ball = stage.ball()
    stage.assert_culled(ball)
    for x in np.linspace(0, 7, 30):
        stage.frame(look((x, 0, 10), (x, 0, 0)))
    assert stage.red_pixels()


def test_late_result_when_teleporting_past_an_edge(stage):
    stage.wall()
    stage.assert_culled(stage.ball())
    stage.frame(look((9, 0, 0)))
    assert stage.red_pixels()


@pytest.mark.parametrize("change", ["remove", "hide", "move"])
def test_moving_occluder(stage, change):
    door = stage.wall()
    stage.assert_culled(stage.ball())
    if change == "remove":
        door.remove()
    elif change == "hide":
        door.visible = False
    else:
        door.transform = place((0, 50, 0))
    stage.frame()
    assert stage.red_pixels()


def test_swap_of_a_visible_node(stage):
    node = stage.wall((0, 0, 0), 1)
    stage.settle()
    node.mesh, node.material = BALL, paint(1, 0, 0)
    stage.frame()
    assert stage.red_pixels()
    node.remove()
    stage.ball(material=paint(0, 0, 1))
    stage.frame()
    assert tuple(stage.color[60, 80]) == (0, 0, 255, 255)


def test_swap_in_of_a_node_last_seen_hidden(stage):
    wall, ball = stage.wall(), stage.ball()
    stage.assert_culled(ball)
    ball.visible = False
    stage.frame()
    wall.remove()
    stage.frame()
    ball.visible = True
    assert stage.renderer.is_visible(ball)
    stage.frame()
    assert stage.red_pixels()
    assert stage.renderer.is_visible(ball)


def test_stale_result_for_a_node_that_moved(stage):
    stage.wall()
    ball = stage.ball()
    stage.assert_culled(ball)
    ball.transform = place((0, 0, 7))
    for _ in range(12):
        stage.frame()
        assert stage.red_pixels()
    assert stage.renderer.is_visible(ball)


def test_stale_result_for_a_reused_slot(stage):
    stage.wall()
    old = stage.ball()
    stage.assert_culled(old)
    old.remove()
    stage.frame()
    new = stage.ball((0, 0, 7))
    for _ in range(12):
        assert stage.renderer.is_visible(new)
        stage.frame()
        assert stage.red_pixels()


def test_empty_frames(stage):
    assert stage.frame().objects_drawn == 0
    for _ in range(3):
        ball = stage.ball()
        stage.frame()
        assert stage.red_pixels()
        ball.remove()
        stage.frame()
        assert stage.triangles == 0


def test_two_views_of_one_scene(stage, make_stage):
    stage.wall()
    ball = stage.ball()
    side = make_stage(stage.engine, stage.scene)
    for _ in range(25):
        stage.frame()
        side.frame(look((10, 0, 0)))
        assert side.red_pixels()
    stage.assert_culled(ball)
    assert side.renderer.is_visible(ball)


def test_one_renderer_alternating_between_views(stage):
    stage.wall()
    stage.ball()
    for _ in range(8):
        stage.frame(look())
        stage.frame(look((10, 0, 0)))
        assert stage.red_pixels()


def test_instances_behind_a_wall(stage):
    stage.wall()
    spots = np.stack(np.mgrid[:10, :10, :10], -1).reshape(-1, 3) * [0.5, 0.5, -1] - [2.25, 2.25, 0]
    spots[123] = 0, 0, 7
    crowd = stage.scene.add_many(CUBE, place(spots, 0.3), material=paint(1, 0, 0))
    stage.settle(rounds=10)
    assert stage.red_pixels()
    if stage.engine != "frustum":
        assert stage.triangles == 2 * 12
        assert stage.renderer.visible_instances(crowd).nonzero()[0].tolist() == [123]


def test_crowd_drops_out_when_a_door_closes(stage):
    door = stage.wall(visible=False)
    spots = np.c_[np.stack(np.mgrid[:20, :20], -1).reshape(-1, 2) * 0.3 - 3, np.zeros(400)]
    stage.scene.add_many(CUBE, place(spots, 0.2))
    stage.settle()
    door.visible = True
    stage.settle(rounds=10)
    assert stage.triangles == 12 or stage.engine == "frustum"


@pytest.mark.parametrize("limit", [0, 1, 7])
def test_pool_exhausted(driver, make_stage, monkeypatch, limit):
    monkeypatch.setattr("occlude.tuning.MOST_QUERIES_IN_FLIGHT", limit)
    driver.reset(delay=4)
    stage = make_stage()
    stage.wall(size=1)
    stage.scene.add_many(CUBE, place(np.random.default_rng(0).uniform(-4, 4, (500, 3)), 0.2), material=paint(1, 0, 0))
    for _ in range(12):
        assert stage.frame().queries <= limit
        assert stage.red_pixels()


def test_driver_whose_counter_has_no_bits(driver, make_stage):
    driver.reset(counter_bits=0)
    stage = make_stage()
    stage.wall()
    ball = stage.ball()
    stage.settle()
    assert stage.stats.queries == 0
    assert stage.renderer.is_visible(ball)


@pytest.mark.parametrize("name", ["city", "rooms"])
def test_built_in_levels_with_cuts(stage, make_stage, name):
    level = occlude.levels.BUILT_IN[name](4)
    stage = make_stage(stage.engine, level.scene)
    stage.tied_pixels = 20  # their ledges and trims meet in ties
    for time in [*np.arange(8) * 0.1, 9, 9.1, 9.2, 4]:
        camera = level.path.camera(time, 4 / 3)
        stage.projection = camera.projection
        stage.frame(camera.view)
    assert len(np.unique(stage.depth)) > 100


def test_first_frame_is_culled(stage):
    stage.wall(size=(20, 20, 0.2))
    spots = np.random.default_rng(0).uniform((-20, -15, -60), (20, 15, -20), (3000, 3))
    stage.scene.add_many(occlude.shapes.sphere(segments=8), place(spots))
    stage.frame()
    assert stage.triangles < stage.stats.triangles / 10 or stage.engine == "frustum"


def test_thousands_of_nodes_at_one_depth_are_culled(driver, make_stage, monkeypatch):
    monkeypatch.setattr("occlude.tuning.MOST_QUERIES_PER_FRAME", 300)
    stage = make_stage()
    spots = np.c_[np.stack(np.mgrid[:40, :30], -1).reshape(-1, 2) * 0.3 - [6, 4.5], np.zeros(1200)]
    stage.scene.add_many(CUBE, place(spots, 0.2))
    stage.settle()
    stage.wall(size=9, position=(0, 0, 5))
    stage.settle(rounds=20)
    assert stage.triangles == 12


def test_a_blinking_node_in_a_large_hidden_crowd(stage):
    wall = stage.wall(size=(9, 9, 0.2))
    stage.scene.add_many(CUBE, place(np.random.default_rng(0).uniform(-4, 4, (2000, 3)), 0.1))
    blinker = stage.ball((0, 0, 4))
    stage.settle()
    blinker.visible = False
    stage.settle(rounds=1)
    wall.remove()
    for _ in range(4):
        stage.frame()
        assert bool(stage.red_pixels()) == blinker.visible
        blinker.visible = not blinker.visible
