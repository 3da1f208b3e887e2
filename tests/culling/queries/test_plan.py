"""A plan is kept while it holds, and never a frame longer. `Stage.frame` compares each frame."""

import numpy as np
import pytest

from harness.stage import CUBE, look, paint, perspective
from occlude.culling.queries.planner import Planner
from occlude.shapes import place


@pytest.fixture
def plans(monkeypatch):
    made, real = [], Planner.plan
    monkeypatch.setattr(Planner, "plan", lambda *arguments: made.append(1) or real(*arguments))
    return made


@pytest.fixture
def settled(driver, make_stage):
    driver.reset(delay=2)
    stage = make_stage()
    stage.wall(size=(12, 9, 0.2))
    spots = np.random.default_rng(1).uniform((-60, -6, -30), (60, 6, 0), (3000, 3))
    stage.crowd = stage.scene.add_many(CUBE, place(spots, 0.4))
    stage.outsider = stage.ball((0, 0, 40))
    stage.settle(rounds=10)
    return stage


def test_a_walk_needs_few_plans_and_few_predicates(settled, plans):
    frames = [settled.frame(look((step / 100, 0, 10), (step / 100, 0, 0))) for step in range(48)]
    assert len(plans) <= 6
    assert max(stats.draw_calls for stats in frames) <= 12


def test_hidden_objects_that_move_need_no_new_plan(settled, plans):
    for _ in range(32):
        settled.crowd.transform = settled.crowd.transform @ place((0, 0.001, 0))
        settled.frame()
    assert len(plans) <= 6


def test_a_skipped_object_that_moves_into_view_is_drawn_at_once(settled):
    settled.outsider.transform = place((0, 0, 41))  # from now on, a move only refits
    settled.settle()
    settled.outsider.transform = place((0, 0, 7))
    settled.frame()
    assert settled.red_pixels()


def test_a_tested_object_that_moves_onto_the_near_plane_is_drawn_at_once(settled):
    room = settled.ball((0, 0, -3), 2, paint(1, 0, 0, double_sided=True))
    room.transform = place((0, 0, -2), 2)
    settled.settle()
    room.transform = place((0, 0, 10), 2)
    settled.frame()
    assert settled.red_pixels() == 160 * 120


def test_a_wider_lens_shows_what_was_skipped(settled):
    settled.ball((12, 0, 6))
    settled.settle()
    settled.projection = perspective(fov=150)
    settled.frame()
    assert settled.red_pixels()
