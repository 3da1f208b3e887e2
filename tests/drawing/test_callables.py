"""Nodes that the game draws. `Stage.frame` compares each frame, and `Game` allows one run in it."""

import moderngl
import numpy as np
import pytest

import occlude
from harness.stage import BALL, look, paint
from occlude.shapes import place
from support.game import UNIT

BLENDING = moderngl.DEPTH_TEST | moderngl.CULL_FACE | moderngl.BLEND
pytestmark = pytest.mark.usefixtures("depth_test")


def crowd_behind_a_wall(game, count=2000):
    game.add((0, 0, 5), (9, 9, 0.2), game.cube((0, 0, 1, 1)), name="wall")
    return [game.add(spot, 0.2) for spot in np.random.default_rng(0).uniform((-5, -4, -20), (5, 4, 0), (count, 3))]


def test_each_kind_occludes_the_other(stage, game):
    screen, ball = game.add((-2, 0, 5), (3, 3, 0.2), game.cube((0, 0, 1, 1))), stage.ball((-4, 0, 0))
    wall, drawn = stage.wall((2, 0, 5), (3, 3, 0.2)), game.add((4, 0, 0))
    stage.settle()
    if stage.engine != "frustum":
        assert stage.triangles == 24
        assert not stage.renderer.is_visible(ball)
        assert not stage.renderer.is_visible(drawn)
    for occluder in (screen, wall):
        before = stage.red_pixels()
        occluder.remove()
        stage.frame()
        assert stage.red_pixels() > before


@pytest.mark.parametrize(("delay", "gating"), [(0, "exact"), (0, "lagged"), (2, "lagged")])
def test_hidden_callables_do_not_run(driver, make_stage, make_game, delay, gating):
    driver.reset(delay)
    stage = make_stage(gating=gating)
    game = make_game(stage)
    crowd_behind_a_wall(game)
    stage.settle(rounds=3)
    # Elsewhere the number of calls depends on when the answer arrives.
    answers_at_once = driver.ctx.info["GL_RENDERER"].startswith("llvmpipe")
    for frame in range(10):
        stats = stage.frame(look((frame * 0.01, 0, 10)))
        assert stats.calls == game.runs.total() <= (100 if delay or answers_at_once else 2001)


def test_with_late_answers_no_callable_outside_the_frustum_runs(driver, make_stage):
    driver.reset(delay=2)
    stage, called = make_stage(), set()
    stage.wall(size=(9, 9, 0.2))
    for x in range(-150, 150):
        stage.scene.add(lambda _, x=x: stage.culling and called.add(x), bounds=UNIT, transform=place((x, 0, 0), 0.1))
    stage.settle(rounds=2)
    assert called == set(range(-7, 8))


def test_answers_that_arrive_during_the_frame_spare_the_remaining_calls(driver, make_stage, make_game):
    driver.reset(delay=2)
    stage = make_stage()
    game = make_game(stage)

    def slow(call):
        cube(call)
        if stage.culling and game.runs.total() == 40:
            driver.frame += 2
            driver.call("glFinish")

    cube = game.cube()
    for node in crowd_behind_a_wall(game, 600):
        node.drawable = slow
    stage.settle(rounds=3)
    assert 40 <= stage.stats.calls < 100


def test_a_crowd_comes_back_in_the_frame_in_which_the_wall_goes(stage, game):
    crowd_behind_a_wall(game, 600)
    stage.settle(rounds=2)
    stage.scene.find("wall").remove()
    stage.frame()
    assert stage.red_pixels() > 100


def test_the_argument(plain_stage):
    calls = []
    parent = plain_stage.scene.add(transform=place((1, 0, 0)))
    node = plain_stage.scene.add(calls.append, bounds=UNIT, transform=place((0, 2, 0)), parent=parent)
    plain_stage.frame()
    call = calls[-1]
    assert (call.node, call.world[3].tolist(), call.world.dtype) == (node, [1, 2, 0, 1], np.float32)
    assert np.allclose([call.view, call.projection], [plain_stage.view, plain_stage.projection])


def test_transparent_callables_and_meshes_share_one_order(stage, game):
    wall = stage.wall()
    game.ctx.blend_func = moderngl.DEFAULT_BLENDING
    for z, color in ((1, (1, 0, 0, 0.5)), (-3, (0, 0, 1, 0.5))):
        game.add((0, 0, z), 1, game.cube(color, flags=BLENDING), transparent=True)
    stage.assert_culled(stage.ball((0, 0, -1), material=paint(0, 1, 0, 0.5)))
    wall.remove()
    stage.frame()
    assert tuple(stage.color[60, 80, :3]) == pytest.approx((128, 64, 32), abs=2)


def test_callable_that_does_nothing_or_raises(stage, game):
    wall = stage.wall()
    game.add(draw=lambda call: None)
    node = game.add((0, 0, -2))
    stage.settle()
    wall.visible, node.drawable = False, lambda call: 1 / 0
    stage.target.clear()
    with pytest.raises(ZeroDivisionError):
        stage.renderer.draw(stage.view, stage.projection)
    node.drawable = game.cube()
    stage.settle(rounds=2)
    assert stage.red_pixels()


@pytest.mark.parametrize("remedy", ["margin", "bounds"])
def test_displaced_vertices(stage, game, remedy):
    stage.wall()
    node = game.add(draw=game.cube(shift=(5, 0, 0)))
    setattr(node, remedy, 5 if remedy == "margin" else [(4.5, -0.5, -0.5), (5.5, 0.5, 0.5)])
    stage.settle()
    assert stage.red_pixels()


def test_an_outline_through_walls_is_never_culled(stage, game):
    stage.wall()
    outline = game.add(draw=game.cube(flags=0), never_cull=True)
    stage.settle()
    assert stage.red_pixels()
    assert stage.renderer.is_visible(outline)


def test_callables_that_are_never_culled_run_in_order_around_the_rest(plain_stage):
    order, scene = [], plain_stage.scene
    for name, number in (("last", 3), ("after", 0), ("sky", -1), ("also after", 0), ("first", -5)):
        scene.add(lambda call: order.append(call.node.name), never_cull=True, order=number, name=name)
    scene.add(lambda call: order.append("glass"), bounds=UNIT, transparent=True)
    scene.add(lambda call: order.append("hidden"), never_cull=True, visible=False)
    plain_stage.target.clear()
    plain_stage.renderer.draw(plain_stage.view, plain_stage.projection)
    assert order == ["first", "sky", "glass", "after", "also after", "last"]


def test_one_that_is_never_culled_may_clear_query_and_draw_another_view(stage, make_stage):
    mirror = make_stage(stage.engine, stage.scene, layers=1)

    def reflect(call):
        mirror.target.clear()
        mirror.renderer.draw(look((0, 0, -10)), call.projection)
        stage.target.fbo.use()
        with stage.driver.ctx.query(samples=True):
            stage.target.fbo.clear(0, 0, 1, 1)

    stage.scene.add(reflect, never_cull=True, order=-1, layers=2)
    stage.wall()
    ball = stage.ball()
    stage.settle()
    assert stage.renderer.is_visible(ball) == (stage.engine == "frustum")
    assert tuple(stage.color[0, 0]) == (0, 0, 255, 255)
    assert tuple(mirror.target.read()[0][60, 80]) == (255, 0, 0, 255)


def test_one_that_may_be_culled_cannot_draw_another_view(plain_stage):
    plain_stage.scene.add(lambda call: plain_stage.truth.draw(call.view, call.projection), bounds=UNIT)
    plain_stage.target.clear()
    with pytest.raises(occlude.ContextError, match="never_cull"):
        plain_stage.renderer.draw(plain_stage.view, plain_stage.projection)


def test_edits_from_a_callable_wait_for_the_next_frame(plain_stage):
    scene, called = plain_stage.scene, []

    def explode(call):
        doomed.remove()
        call.node.remove()
        scene.add_many(BALL, place(np.zeros((300, 3))), material=paint(1, 0, 0))
        assert scene.object_count == 2

    scene.add(explode, bounds=UNIT, transform=place((0, 0, 3)))
    doomed = scene.add(lambda call: called.append(call.node.removed), bounds=UNIT)
    plain_stage.target.clear()
    plain_stage.renderer.draw(plain_stage.view, plain_stage.projection)
    plain_stage.frame()
    assert (scene.object_count, plain_stage.red_pixels() > 0, called) == (300, True, [True])


def test_a_callable_may_delete_what_the_host_had_bound(plain_stage):
    doomed = []
    plain_stage.prepare = lambda: doomed.append(plain_stage.driver.ctx.buffer(reserve=4))
    plain_stage.scene.add(lambda call: doomed.pop().release(), bounds=UNIT)
    plain_stage.ball(material=paint(1, 0, 0, 0.5))
    plain_stage.frame()
    assert plain_stage.red_pixels()


@pytest.mark.parametrize("offset", [0, 3000, 1e5])
def test_float32_shaders_far_from_the_origin(stage, game, offset):
    origin = np.full(3, offset)
    stage.tied_pixels = np.inf
    game.add(origin, (9, 9, 1), game.cube((0, 0, 1, 1)))
    for index, gap in enumerate([-0.02, -0.002, 0, 0.002]):
        game.add(origin + np.array([index - 2, 0, gap]))
    for x in np.linspace(0, 3, 20):
        stage.frame(look(origin + np.array([x, 1, 10]), origin))
    assert (stage.color[60, 60:100, 3] == 255).all()


@pytest.mark.parametrize("delay", [0, 2])
@pytest.mark.parametrize(
    ("fault", "message"), [("strays", "outside its bounds"), ("x-ray", "depth test"), ("clears", "clears")]
)
def test_check_names_the_node_at_fault(driver, make_stage, make_game, delay, fault, message):
    driver.reset(delay)
    stage = make_stage(check=True)
    game = make_game(stage)
    crowd = crowd_behind_a_wall(game, 100)
    stage.ball()

    def frames():
        for _ in range(12):
            stage.target.clear()
            stage.prepare()
            stage.renderer.draw(stage.view, stage.projection)
            driver.end_frame()

    frames()
    crowd[7].name = "goblin"
    crowd[7].drawable = {
        "strays": game.cube(shift=-crowd[7].transform[3, :3] * 5 + [0, 0, 35]),
        "x-ray": game.cube(flags=0),
        "clears": lambda call: stage.target.fbo.clear(1, 1, 1, 1),
    }[fault]
    with pytest.raises(occlude.CullingError, match=f"goblin.*{message}") as raised:
        frames()
    assert raised.value.node is crowd[7]


def test_lagged_gating_is_exact_on_cuts_and_on_a_steady_strafe(driver, make_stage, make_game):
    driver.reset(delay=2)
    stage = make_stage(gating="lagged")
    game = make_game(stage)
    stage.wall()
    hidden = game.add()
    stage.settle()
    assert not game.runs[hidden]
    stage.frame(look((9, 0, 0)))
    assert stage.red_pixels()
    stage.settle(look())
    for x in np.arange(0, 6, 0.05):
        stage.frame(look((x, 0, 10), (x, 0, 0)))
    assert stage.red_pixels()


def test_lagged_gating_is_late_by_no_more_than_the_answers(driver, make_stage, make_game):
    driver.reset(delay=2)
    stage = make_stage(gating="lagged")
    game = make_game(stage)
    door, hidden = stage.wall(), game.add()
    stage.settle()
    door.remove()
    stage.culling, ran = True, []
    for _ in range(4):
        stage.target.clear()
        stage.prepare()
        stage.renderer.draw(stage.view, stage.projection)
        driver.call("glFinish")
        driver.end_frame()
        ran.append(game.runs[hidden])
    assert ran == [0, 0, 1, 1]


def test_changing_a_node_from_a_callable_neither_skips_nor_repeats_it(plain_stage):
    scene, runs = plain_stage.scene, []

    def meddle(call):
        runs.append("first")
        call.node.order, other.transparent = 1, True

    scene.add(meddle, never_cull=True, order=-1)
    other = scene.add(lambda call: runs.append("other"), bounds=UNIT)
    plain_stage.target.clear()
    plain_stage.renderer.draw(plain_stage.view, plain_stage.projection)
    assert runs == ["first", "other"]
