"""Where nothing is hidden, testing stops by itself, and it starts again when something is."""

from contextlib import nullcontext

import numpy as np
import pytest

from harness.stage import CUBE, look
from occlude import shapes
from occlude.shapes import place

PEBBLE = shapes.sphere(segments=8)
SPOTS = np.c_[np.stack(np.mgrid[:30, :20], -1).reshape(-1, 2) * 0.45 - [6.5, 4.3], np.zeros(600)]


def strewn(stage):
    stage.crowd = stage.scene.add_many(PEBBLE, place(SPOTS, 0.3))
    return stage


@pytest.fixture(params=[0, 2])
def field(request, driver, make_stage):
    """A stage with 600 objects, all in plain view, on which testing has backed off."""
    driver.reset(request.param)
    stage = strewn(make_stage())
    stage.settle(rounds=8)
    return stage


def drift(stage, frames):
    return [stage.frame(look((frame / 500, 0, 10))) for frame in range(frames)]


def test_few_frames_have_any_query(field):
    frames = drift(field, 80)
    assert 1 <= sum(stats.queries > 0 for stats in frames) <= 4
    assert max(stats.queries for stats in frames) <= 16


def test_a_wall_that_arrives_is_noticed_at_once(field):
    field.wall(size=(9, 9, 0.2))
    field.settle(rounds=2)
    assert field.triangles < field.stats.triangles / 10


def test_the_hosts_own_wall_is_noticed_although_nothing_changes(field):
    field.target.clear_depth = 0.5
    for _ in range(60):
        field.frame()
    assert field.triangles == 0


def test_a_wall_is_noticed_while_the_camera_keeps_moving(field):
    drift(field, 5)
    field.wall(size=(9, 9, 0.2))
    drift(field, 60)
    assert field.triangles == 12


@pytest.mark.parametrize("eye", [(0, 0, 10), (0, 0, 25)], ids=["turn", "cut"])
def test_a_change_of_view_costs_no_unculled_frame(field, eye):
    field.wall((0, 0, 30), (60, 60, 0.2))
    count = 5000 if eye[2] == 10 else 500  # too few to tell by their number
    field.scene.add_many(PEBBLE, place(np.random.default_rng(0).uniform((-9, -9, 40), (9, 9, 60), (count, 3)), 0.3))
    field.settle()
    assert not field.stats.queries
    field.frame(look(eye, (0, 0, 50)))
    assert field.triangles < count * PEBBLE.triangle_count / 5


def test_asking_what_is_visible_brings_testing_back(field):
    speck = field.scene.add(CUBE, transform=place((0, 0, -5), 0.05))
    field.wall((0, 0, 1), 0.4)
    field.settle()
    assert not field.stats.queries
    for _ in range(20):
        field.renderer.is_visible(speck)
        field.frame()
    assert not field.renderer.is_visible(speck)


def test_a_game_that_asks_rarely_gets_true_answers(field):
    field.renderer.is_visible(field.crowd)
    field.wall((0, 0, 1), 0.4)
    enemy = field.scene.add(CUBE, transform=place((0, 0, -5), 0.3))
    for _ in range(80):
        field.frame()
    assert not field.renderer.is_visible(enemy)


@pytest.mark.parametrize("delay", [0, 2, 6])
def test_one_hidden_node_among_many_in_view_stays_culled(driver, make_stage, delay):
    driver.reset(delay)
    stage = strewn(make_stage())
    stage.wall((0, 0, 1), 0.5)
    stage.assert_culled(stage.scene.add(CUBE, transform=place((0, 0, -5), 0.3)))


def test_a_sample_waits_for_a_frame_without_a_query_of_the_host(field):
    field.target.clear_depth = 0.5
    for frame in range(70):
        field.target.clear()
        with field.driver.ctx.query(samples=True) if frame % 16 != 5 else nullcontext():
            stats = field.renderer.draw(field.view, field.projection)
        field.driver.end_frame()
    assert stats.queries


def test_nodes_asked_about_in_bulk_leave_the_set_soon(plain_stage):
    stage = plain_stage
    nodes = [stage.scene.add(CUBE, transform=place(spot, 0.3)) for spot in SPOTS]
    for frame in range(45):
        if frame == 20:
            stage.wall((*SPOTS[590, :2] * 0.9, 1), 0.45)
        stage.frame()
        visible = stage.renderer.visible_nodes()
    assert nodes[590] not in visible
