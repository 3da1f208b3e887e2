"""What is particular to the indirect engine. The `stage` fixture runs it through the other engines' tests."""

import sys

import numpy as np
import pytest

import occlude
from harness.stage import CUBE, look
from occlude.shapes import place


@pytest.fixture
def compute(driver):
    driver.skip_unless_it_runs("indirect")


def test_needs_gl_4_3(driver):
    driver.reset(plain_3_3=True)
    with pytest.raises(occlude.ContextError, match=r"needs OpenGL 4\.3"):
        occlude.Renderer(occlude.Scene(), driver.ctx, "indirect")


def grid(side):
    return place(np.mgrid[:side, :1, :side].reshape(3, -1).T * (3, 1, -3))


@pytest.fixture(params=["objects", "bytes"])
def lower_the_limit(request, monkeypatch, driver):
    def lower(stage):
        can = stage.renderer.pipeline.context.can
        if request.param == "bytes":
            monkeypatch.setattr(can, "largest_storage_block", 15)
        else:
            monkeypatch.setattr(can, "driver", "llvmpipe")
            monkeypatch.setattr("occlude.culling.indirect.scene.MOST_ON_LLVMPIPE", 15)

    return lower


def test_a_scene_over_the_drivers_limits_is_refused_until_it_fits(compute, make_stage, monkeypatch, lower_the_limit):
    stage = make_stage("indirect")
    stage.scene.add_many(CUBE, grid(4))
    lower_the_limit(stage)
    with pytest.raises(occlude.ContextError, match="16 objects are too many"):
        stage.frame()
    monkeypatch.undo()
    stage.settle()
    assert stage.triangles


def test_auto_falls_back_when_a_limit_is_passed(compute, make_stage, lower_the_limit):
    stage = make_stage("auto")
    stage.wall()
    ball = stage.ball()
    assert stage.frame().engine == stage.renderer.engine == "indirect"
    stage.scene.add_many(CUBE, grid(4))
    lower_the_limit(stage)
    assert stage.frame().engine == stage.renderer.engine == "queries"
    stage.assert_culled(ball)


def count_calls(stage, monkeypatch):
    """The GL calls, and the Python function calls, of a frame."""
    api, calls = stage.renderer.pipeline.context.api, {"gl": 0, "python": 0}

    def counted(real):
        def call(*arguments):
            calls["gl"] += 1
            return real(*arguments)

        return call

    def note(frame, event, argument):
        calls["python"] += event in ("call", "c_call")

    with monkeypatch.context() as patch:
        for name, real in list(vars(api).items()):
            if name[0].isupper() and callable(real):
                patch.setattr(api, name, counted(real))
        sys.setprofile(note)
        try:
            stage.renderer.draw(stage.view, stage.projection)
        finally:
            sys.setprofile(None)
    return calls


def test_calls_do_not_grow_with_the_scene(compute, make_stage, monkeypatch):
    counts = []
    for side in (30, 300):
        stage = make_stage("indirect")
        stage.scene.add_many(CUBE, grid(side))
        stage.settle(look((-2, 0.2, 2), (20, 0, -9)), rounds=2)
        counts.append(count_calls(stage, monkeypatch))
    assert counts[0]["gl"] == counts[1]["gl"] > 0
    assert counts[1]["python"] <= counts[0]["python"] * 1.05


def test_counts_arrive_late_and_add_up(compute, driver, make_stage):
    driver.reset(delay=2)
    stage = make_stage("indirect")
    stage.wall()
    stage.ball()
    stage.settle()
    stats = stage.frame()
    assert (stats.objects_drawn, stats.objects_undecided) == (0, 2)
    assert (stage.renderer.settled_stats.frame, stage.renderer.settled_stats.objects_drawn) == (stats.frame - 2, 1)
    stage.settle()
    assert (stats.objects_drawn, stats.triangles_drawn, stats.objects_undecided) == (1, 12, 0)
