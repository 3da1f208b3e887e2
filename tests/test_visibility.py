import numpy as np
import pytest

from harness.stage import CUBE, look
from occlude.shapes import place


def test_unknown_is_visible_and_outside_the_frustum_is_not(stage):
    behind = stage.ball((0, 0, 30))
    assert stage.renderer.is_visible(behind)
    stage.frame()
    assert not stage.renderer.is_visible(behind)
    assert stage.renderer.is_visible(stage.ball((0, 0, 30)))
    stage.frame(look(target=(0, 0, 30)))
    assert stage.renderer.is_visible(behind)


def test_groups_and_hidden_nodes(stage):
    stage.wall()
    group = stage.scene.add()
    occluded, seen = stage.ball(parent=group), stage.ball((5, 0, 0), parent=group)
    stage.assert_culled(occluded)
    assert stage.renderer.is_visible(group)
    seen.visible = False
    assert not stage.renderer.is_visible(seen)
    assert stage.renderer.is_visible(group) == (stage.engine == "frustum")
    seen.remove()
    with pytest.raises(ValueError, match="removed"):
        stage.renderer.is_visible(seen)


def test_a_moving_hidden_node_stays_hidden(stage):
    stage.wall()
    ball = stage.ball()
    stage.assert_culled(ball)
    for x in np.linspace(-1, 1, 15):
        ball.transform = place((x, 0, 0))
        stage.frame()
        assert stage.renderer.is_visible(ball) == (stage.engine == "frustum")


@pytest.mark.parametrize("delay", [0, 2])
def test_a_node_that_is_asked_about_is_tested_every_frame(driver, make_stage, delay):
    driver.reset(delay)
    stage = make_stage()
    spots = np.c_[np.stack(np.mgrid[:40, :30], -1).reshape(-1, 2) * 0.35 - [7, 5], np.zeros(1200)]
    stage.scene.add_many(CUBE, place(spots, 0.2))
    enemy = stage.wall((0, 0, 1), 0.2)
    for _ in range(40):
        stage.frame()
        assert stage.renderer.is_visible(enemy)
    assert stage.stats.queries < 20  # testing has backed off
    stage.wall((0, 0, 2), 0.4)
    for _ in range(2 * delay + 3):
        stage.frame()
    assert not stage.renderer.is_visible(enemy)


def test_a_node_shown_again_does_not_inherit_its_neighbours_verdict(stage):
    stage.wall()
    balls = [stage.wall(spot, 0.1) for spot in np.random.default_rng(0).uniform(-2, 2, (200, 3))]
    stage.settle()
    balls[0].visible = False
    stage.settle()
    balls[0].transform, balls[0].visible = place((0, 0, 7)), True
    for _ in range(12):
        stage.frame()
        assert stage.renderer.is_visible(balls[0])


def test_answers_from_before_a_cut_are_ignored(stage):
    stage.wall()
    spots = np.c_[np.stack(np.mgrid[:9, :5], -1).reshape(-1, 2) * 0.6 - [2.4, 1.2], np.zeros(45)]
    crowd = stage.scene.add_many(CUBE, place(spots, 0.3))
    stage.settle()
    for _ in range(12):
        stage.frame(look((0, 0, -10)))
        assert stage.renderer.visible_instances(crowd).all()


def test_a_verdict_lapses_when_it_cannot_be_renewed(stage):
    wall, ball = stage.wall(), stage.ball()
    stage.assert_culled(ball)
    wall.remove()
    with stage.driver.ctx.query(samples=True):
        for _ in range(12):
            stage.renderer.draw(stage.view, stage.projection)
            stage.driver.end_frame()
    assert stage.renderer.is_visible(ball)


def test_volumes_in_bulk_and_their_changes(stage):
    renderer, wall = stage.renderer, stage.wall()
    behind, beside = (stage.scene.add(bounds=[(-1, -1, -1), (1, 1, 1)], transform=place((x, 0, 0))) for x in (0, 5))
    stage.settle()
    assert stage.triangles == 12
    occluded = {behind} if stage.engine == "frustum" else set()
    assert renderer.visible_nodes() == {wall, beside} | occluded
    assert renderer.visibility_changes() == renderer.visibility_changes() == (renderer.visible_nodes(), set())
    wall.remove()
    beside.transform = place((0, 0, 50))
    entered, left = [], []
    for _ in range(12):
        stage.frame()
        changes = renderer.visibility_changes()
        entered += changes[0]
        left += changes[1]
    assert entered == list({behind} - occluded)
    assert sorted(left, key=id) == sorted([wall, beside], key=id)
