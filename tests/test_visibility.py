import numpy as np
import pytest
from support.stage import CUBE, look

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
