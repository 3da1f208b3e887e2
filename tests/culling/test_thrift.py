"""What the engines may spend, counted in triangles and queries."""

import numpy as np
import pytest

from harness.stage import CUBE, look
from occlude import shapes
from occlude.shapes import place

PROP = shapes.sphere(segments=16)


@pytest.mark.parametrize(("engine", "delay"), [("queries", 0), ("queries", 2), ("indirect", 2)])
@pytest.mark.parametrize("panels", [1, 6])
def test_a_door_that_opens_lets_through_little_more_than_the_next_room(driver, make_stage, engine, delay, panels):
    driver.skip_unless_it_runs(engine)
    driver.reset(delay)
    stage = make_stage(engine)
    door = stage.wall(size=(30, 30, 0.2))
    side = 24 / panels
    spots = (np.indices((panels, panels, 60)).reshape(3, -1).T + 0.5) * (side, side, -10) - (12, 12, -5)
    stage.scene.add_many(CUBE, place(spots, (side, side, 0.2)))
    stage.scene.add_many(PROP, place(np.random.default_rng(0).uniform((-4, -4, -590), (4, 4, 4), (3000, 3)), 0.5))
    stage.settle()
    door.visible = False
    for _ in range(6):
        stage.frame()
        assert stage.triangles < stage.stats.triangles / 6


def test_objects_that_flicker_between_pixels_are_not_tested_over_and_over(plain_stage):
    stage = plain_stage
    stage.wall((0, 0, -150), (30, 30, 1))
    stage.scene.add_many(PROP, place(np.random.default_rng(0).uniform((-70, -50, -200), (70, 50, -190), (400, 3)), 1.2))
    frames = [stage.frame(look((frame * 0.7, 0, 10), (frame * 0.7, 0, 0))) for frame in list(range(6)) * 10]
    assert np.mean([stats.queries for stats in frames[30:]]) < 80
