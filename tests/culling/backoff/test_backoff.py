"""Where testing does not pay it stops by itself, and it starts again when it does. All times are modelled."""

from contextlib import nullcontext

import numpy as np
import pytest

import occlude
from harness.stage import CUBE, look
from occlude import shapes
from occlude.shapes import place

PEBBLE = shapes.sphere(segments=8)
SPOTS = np.c_[np.stack(np.mgrid[:30, :20], -1).reshape(-1, 2) * 0.45 - [6.5, 4.3], np.zeros(600)]
SLOW, FAST = 1e-7, 1e-9  # seconds a triangle


@pytest.fixture(params=[("queries", 0), ("queries", 2), ("indirect", 2)], ids=["queries", "late", "indirect"])
def timed(request, driver, make_stage, modelled_time):
    """An empty stage on a slow GPU."""
    engine, delay = request.param
    driver.skip_unless_it_runs(engine)
    driver.reset(delay)
    modelled_time(SLOW)
    return make_stage(engine)


@pytest.fixture
def field(timed):
    """600 objects, all in plain view, on which testing has backed off."""
    timed.crowd = timed.scene.add_many(PEBBLE, place(SPOTS, 0.3))
    for _ in range(24):
        timed.frame()
    return timed


def drift(stage, frames):
    return [stage.frame(look((frame / 500, 0, 10))) for frame in range(frames)]


def is_untested(stats):
    return not (stats.boxes or stats.objects_undecided)


def hide_a_crowd(stage, count=1500, mesh=PEBBLE):
    stage.wall(size=(7, 7, 0.2))
    spots = np.random.default_rng(1).uniform((-9, -6, -30), (9, 6, 0), (count, 3))
    return stage.scene.add_many(mesh, place(spots, 0.4))


def test_few_frames_have_any_query(field):
    frames = drift(field, 80)
    assert 1 <= sum(not is_untested(stats) for stats in frames) <= 4
    assert max(stats.boxes for stats in frames) <= 16


def test_on_a_slow_gpu_testing_never_stops(timed):
    hide_a_crowd(timed)
    assert not any(is_untested(stats) for stats in drift(timed, 90))
    assert timed.triangles < timed.stats.triangles / 10


def test_on_a_gpu_100_times_faster_it_does(timed, modelled_time):
    modelled_time(FAST)
    hide_a_crowd(timed)
    assert sum(stats.boxes for stats in drift(timed, 90)[40:]) <= 2 * 16


def test_where_it_still_pays_a_faster_gpu_gets_far_fewer_queries(driver, make_stage, modelled_time, monkeypatch):
    monkeypatch.setattr("occlude.tuning.TRIAL_SHARE", 0)
    queries = []
    for price in (SLOW, FAST):
        modelled_time(price)
        stage = make_stage()
        hide_a_crowd(stage, 4000, shapes.sphere(segments=12))
        queries.append(sum(stats.queries for stats in drift(stage, 50)[30:]))
    assert queries[1] < queries[0] / 3


def test_dear_callables_keep_it_going_on_a_fast_gpu(timed, modelled_time, depth_test):
    clock = modelled_time(FAST)
    timed.wall(size=(9, 9, 0.2))
    for spot in SPOTS[::6] / 2:
        timed.scene.add(lambda _: clock.advance(1e-4), bounds=[spot, spot + 0.1])
    assert all(stats.queries for stats in drift(timed, 40))


def test_a_trial_that_turns_out_slower_is_ended(timed, modelled_time, depth_test):
    """Callables' own work on the GPU has no price until they are all drawn."""
    clock = modelled_time(FAST)
    timed.wall(size=(9, 9, 0.2))
    timed.frame()
    timed.scene.add(lambda _: None, bounds=[(0, 0, 0), (1, 1, 1)])
    clock.extra_gpu_seconds = lambda: 0.0 if timed.renderer.pipeline.engine._was_tested else 0.01
    untested = [drift(timed, 1) and not timed.renderer.pipeline.engine._was_tested for _ in range(60)]
    assert 0 < sum(untested) <= 8
    assert not any(untested[30:])


def test_without_timestamps_it_still_backs_off(driver, make_stage, modelled_time):
    modelled_time(SLOW)
    stage = make_stage()
    stage.renderer.pipeline.context.can.timestamps = False
    stage.scene.add_many(PEBBLE, place(SPOTS, 0.3))
    assert sum(stats.queries for stats in drift(stage, 40)[15:]) <= 16


def test_a_wall_that_arrives_is_noticed_at_once(field):
    field.wall(size=(9, 9, 0.2))
    field.settle(rounds=3)
    assert field.triangles < field.stats.triangles / 10


def test_the_hosts_own_wall_is_noticed_although_nothing_changes(field):
    field.target.clear_depth = 0.5
    for _ in range(75):
        field.frame()
    assert field.triangles == 0


def test_a_wall_is_noticed_while_the_camera_keeps_moving(field):
    drift(field, 5)
    field.wall(size=(9, 9, 0.2))
    drift(field, 75)
    assert field.triangles == 12


@pytest.mark.parametrize("eye", [(0, 0, 10), (0, 0, 25)], ids=["turn", "cut"])
def test_a_change_of_view_costs_no_unculled_frame(field, eye):
    field.wall((0, 0, 30), (60, 60, 0.2))
    count = 5000 if eye[2] == 10 else 500  # too few to tell by their number
    field.scene.add_many(PEBBLE, place(np.random.default_rng(0).uniform((-9, -9, 40), (9, 9, 60), (count, 3)), 0.3))
    field.settle()
    assert is_untested(field.stats)
    field.frame(look(eye, (0, 0, 50)))
    assert field.triangles < count * PEBBLE.triangle_count / 5


def test_a_node_that_is_asked_about_gets_a_query_of_its_own(field):
    speck = field.scene.add(CUBE, transform=place((0, 0, -5), 0.2))
    wall = field.wall((0, 0, 1), 0.4)
    field.settle()
    for _ in range(8):
        field.renderer.is_visible(speck)
        field.frame()
    assert not field.renderer.is_visible(speck)
    assert (field.stats.queries, field.stats.objects_drawn) == (1, 602)
    wall.remove()
    field.settle(rounds=1)
    assert field.renderer.is_visible(speck)


def test_a_hidden_node_stays_hidden_while_testing_stops_and_starts(timed):
    timed.scene.add_many(PEBBLE, place(SPOTS, 0.3))
    timed.wall((0, 0, 1), 0.6)
    enemy = timed.scene.add(CUBE, transform=place((0, 0, -5), 0.2))
    answers, drawn = [], []
    for frame in range(80):
        if frame == 40:
            timed.wall(size=(9, 9, 0.2))
        drawn.append(timed.frame().objects_drawn)
        answers.append(timed.renderer.is_visible(enemy))
    assert drawn[35] == 602 > 10 * drawn[-1]
    assert answers == sorted(answers, reverse=True)
    assert not answers[20]


def test_a_game_that_asks_rarely_gets_true_answers(field):
    field.wall((0, 0, 1), 0.4)
    enemy = field.scene.add(CUBE, transform=place((0, 0, -5), 0.3))
    field.renderer.is_visible(enemy)
    for _ in range(80):
        field.frame()
    assert not field.renderer.is_visible(enemy)


def test_a_game_that_asks_about_all_gets_true_answers_on_a_fast_gpu(timed, modelled_time):
    modelled_time(FAST)
    crowd = hide_a_crowd(timed)
    for _ in range(60):
        timed.frame()
        timed.renderer.visible_nodes()
    assert timed.renderer.visible_instances(crowd).sum() < 150


def test_a_sample_waits_for_a_frame_without_a_query_of_the_host(field):
    field.target.clear_depth = 0.5
    for frame in range(400):
        field.target.clear()
        with field.driver.ctx.query(samples=True) if frame % 4 != 3 else nullcontext():
            stats = field.renderer.draw(field.view, field.projection)
        field.driver.end_frame()
    assert not is_untested(stats)


def test_nodes_asked_about_in_bulk_leave_the_set_soon(timed):
    nodes = [timed.scene.add(CUBE, transform=place(spot, 0.3)) for spot in SPOTS]
    for frame in range(45):
        if frame == 20:
            timed.wall((*SPOTS[590, :2] * 0.9, 1), 0.45)
        timed.frame()
        visible = timed.renderer.visible_nodes()
    assert nodes[590] not in visible


def test_a_still_picture_stays_still_when_testing_stops(timed):
    timed.tied_pixels = np.inf
    for index in range(6):  # their fronts tie, and their boxes begin at different depths
        depth = 1 + index
        timed.wall((index * 0.4, 0, -depth / 2), (3, 3, depth), material=occlude.Material((index / 5, 0.5, 0)))
    timed.frame()
    first = timed.color
    for _ in range(30):
        timed.frame()
        assert (timed.color == first).all()
    assert is_untested(timed.stats)
