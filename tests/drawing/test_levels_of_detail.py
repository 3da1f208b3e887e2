"""Levels of detail and the draw distance. `Stage` also checks each frame against the unculled one."""

from functools import partial

import numpy as np
import pytest

import occlude
from harness.stage import BALL, CUBE, look, paint
from occlude.shapes import place, quad

QUAD = quad(1, 1)
LODS = [(20, CUBE), (40, QUAD)]


def test_the_level_follows_the_distance_at_once(stage):
    node = stage.ball(size=3, lods=LODS, draw_distance=60)
    for distance, mesh in [(10, BALL), (19.99, BALL), (20, CUBE), (45, QUAD), (60, None), (39, CUBE), (5, BALL)]:
        stage.frame(look((0, 0, distance)))
        assert bool(stage.red_pixels()) == stage.renderer.is_visible(node) == (mesh is not None)
        stage.settle()
        assert stage.triangles == (mesh.triangle_count if mesh else 0)


def test_each_instance_has_its_own_level(stage):
    spots = [(-3, 0, 0), (0, 0, -20), (12, 0, -40), (-20, 0, -70)]
    crowd = stage.scene.add_many(BALL, place(spots), lods=LODS, draw_distance=70)
    stage.settle()
    assert stage.triangles == BALL.triangle_count + CUBE.triangle_count + QUAD.triangle_count
    assert stage.renderer.visible_instances(crowd).tolist() == [True, True, True, False]


def test_an_occluder_that_changes_level_hides_nothing_wrongly(stage):
    stage.wall(position=(0, 0, 5), size=(9, 9, 0.2), lods=[(12, quad(0.01, 0.01))])
    stage.assert_culled(stage.ball())
    stage.frame(look((0, 0, 17.5)))
    assert stage.red_pixels()


def test_both_can_be_changed_and_apply_to_all_kinds(depth_test, stage):
    calls = []
    nodes = [
        stage.ball(material=paint(1, 0, 0, 0.5)),
        stage.ball(position=(3, 0, 0), never_cull=True),
        stage.scene.add(calls.append, bounds=[(-1, 2, -1), (1, 3, 1)]),
    ]
    for node in nodes:
        node.draw_distance = 5
    stage.frame()
    assert not stage.red_pixels()
    assert not calls
    for node in nodes:
        node.draw_distance = None
    nodes[0].lods = nodes[1].lods = [(1, CUBE)]
    stage.settle()
    assert calls
    assert stage.triangles == 2 * CUBE.triangle_count


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lods": [CUBE]}, "pairs of a distance"),
        ({"lods": [(5, "cube")]}, "pairs of a distance"),
        ({"lods": [(9, CUBE), (5, CUBE)]}, "must rise"),
        ({"lods": [(np.nan, CUBE)]}, "must rise"),
        ({"draw_distance": 0}, "above 0"),
        ({"draw_distance": "far"}, "above 0"),
    ],
)
def test_bad_values(options, message):
    scene = occlude.Scene()
    with pytest.raises((TypeError, ValueError), match=message):
        scene.add(BALL, **options)
    assert not scene.children


def test_a_shadow_map_chooses_detail_as_the_player_does(stage):
    stage.ball(size=30, draw_distance=60)
    sun = look((0, 0, 200))
    stage.frame(sun)
    assert not stage.red_pixels()
    for renderer in (stage.renderer, stage.truth):
        renderer.draw = partial(renderer.draw, lod_origin=(5, 0, 0))
    stage.frame(sun)
    assert stage.red_pixels() and stage.renderer.visible_nodes()
    with pytest.raises(ValueError, match="lod_origin"):
        stage.renderer.draw(sun, stage.projection, lod_origin=(1, 2))
