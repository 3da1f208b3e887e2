"""What was drawn in vain, and why: each scene has one cause."""

import numpy as np
import pytest

import occlude
from harness.stage import Target, look, perspective
from occlude.inspector import Inspector
from occlude.profiling.advice import CAUSES
from occlude.profiling.waste import Waste
from occlude.shapes import box, merge, place, quad, sphere

WHITE = (1, 1, 1)


@pytest.fixture(params=["queries", "indirect"])
def engine(request, driver):
    driver.skip_unless_it_runs(request.param)
    return request.param


def ranking(driver, scene, engine, before_the_last_frame=lambda: None):
    """Of nodes and of clusters."""
    target = Target(driver.ctx)
    matrices = look(), perspective()
    with occlude.Renderer(scene, driver.ctx, engine) as renderer, Inspector(renderer) as inspector:
        for frame in range(12):
            if frame == 11:
                before_the_last_frame()
            target.clear()
            stats = renderer.draw(*matrices)
            driver.ctx.finish()
        waste = Waste(inspector, (160, 120))
        waste.add_frame(*matrices, stats.is_tested)
        found = waste.of_nodes(), waste.of_clusters()
    target.release()
    assert {cost.cause for costs in found for cost in costs if cost.wasted} <= set(CAUSES)
    return found


def with_a_wall(size):
    scene = occlude.Scene()
    scene.add(quad(size, size), transform=place((0, 0, 5)), name="wall")
    return scene


def test_a_ball_whose_box_shows_past_the_wall(driver, engine):
    scene = with_a_wall(1.05)
    ball = sphere(1, 24)
    scene.add(ball, name="ball")
    (first, second), clusters = ranking(driver, scene, engine)
    assert (first.name, first.wasted, first.cause) == ("ball", ball.triangle_count, "loose box")
    assert (second.name, second.drawn, second.wasted, clusters) == ("wall", 2, 0, [])


def test_only_a_mesh_that_is_whole_and_sprawls_is_to_be_split(driver, engine):
    beside_the_view = merge([(sphere(0.1, 24), place((x, 0, 0)), WHITE) for x in (-4, 4)])
    scene = occlude.Scene()
    scene.add(beside_the_view, transform=place((0, 0, 7)))
    (node,), clusters = ranking(driver, scene, engine)
    assert (node.cause, clusters) == ("sprawling", [])
    assert [key for key, cause in CAUSES.items() if "split" in cause.advice.lower()] == ["sprawling"]


def test_a_mesh_that_is_already_split_is_ranked_by_its_clusters(driver, engine):
    balls = merge([(sphere(1, 16), place((x, 0, 0)), WHITE) for x in (0, 100, 200, 300)])
    scene = with_a_wall(1.05)
    scene.add(balls, name="balls")
    nodes, clusters = ranking(driver, scene, engine)
    assert (nodes[0].name, nodes[0].cause) == ("balls", "loose cluster")
    assert (clusters[0].name, clusters[0].cause) == ("balls", "loose cluster")
    assert clusters[0].place == pytest.approx([0, 0, 0], abs=0.01)
    assert sum(cluster.wasted for cluster in clusters) == nodes[0].wasted


@pytest.mark.parametrize("mirror", [1, -1])
def test_copies_that_face_away_count_as_one(driver, engine, mirror):
    scene = occlude.Scene()
    poster = quad()
    for x in range(3):
        scene.add(poster, transform=place((x, 0, 0), scale=(mirror, 1, 1), yaw=180), name=f"poster {x}")
    (node,), _ = ranking(driver, scene, engine)
    assert (node.name, node.wasted, node.cause) == ("poster 0 and 2 more", 6, "facing away")


def test_specks(driver, engine):
    scene = occlude.Scene()
    spots = np.random.default_rng(0).uniform((-30, -20, -90), (30, 20, -80), (300, 3))
    scene.add_many(sphere(0.5, 4), place(spots))
    (node,), _ = ranking(driver, scene, engine)
    assert node.cause == "tiny"


@pytest.mark.parametrize(("engine", "cause"), [("queries", "lagging"), ("frustum", "untested")])
def test_a_box_that_a_test_would_cull(driver, engine, cause):
    scene = occlude.Scene()
    door = scene.add(quad(3, 3), transform=place((4, 0, 5)), name="door")
    scene.add_many(box(0.3), place(np.mgrid[-2:2:0.5, -2:2:0.5, :1].reshape(3, -1).T), name="crates")
    (node, _), _ = ranking(driver, scene, engine, lambda: setattr(door, "transform", place((0, 0, 5))))
    assert (node.name, node.wasted, node.cause) == ("crates", node.drawn, cause)


def test_an_empty_view(driver, engine):
    assert ranking(driver, occlude.Scene(), engine) == ([], [])
