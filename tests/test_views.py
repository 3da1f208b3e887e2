"""Several views of one scene in a frame."""

import gc

import numpy as np

import occlude
from harness.host import live_objects
from harness.stage import CUBE, look, orthographic, paint
from occlude.shapes import place


def test_split_screen(stage, make_stage):
    stage.wall()
    ball = stage.ball()
    other = make_stage(stage.engine, stage.scene).renderer
    for _ in range(30):
        stage.target.fbo.viewport = 0, 0, 160, 120
        stage.target.clear()
        for x, renderer, eye in ((0, stage.renderer, (0, 0, 10)), (80, other, (10, 0, 0))):
            stage.target.fbo.viewport = x, 30, 80, 60
            renderer.draw(look(eye), stage.projection)
        color, _ = stage.target.read()
        stage.driver.end_frame()
        assert color[60, 40, 1] > 0
        assert tuple(color[60, 120]) == (255, 0, 0, 255)
    assert other.is_visible(ball)
    assert stage.engine == "frustum" or not stage.renderer.is_visible(ball)


def test_shadow_map(stage):
    ctx, scene = stage.driver.ctx, stage.scene
    stage.wall((0, 5, 0), (4, 0.2, 4))
    shaded = stage.ball()
    stage.ball((4, 0, 0))
    shadow = ctx.framebuffer(depth_attachment=(depth := ctx.depth_texture((64, 64))))
    with occlude.Renderer(scene, ctx, stage.engine) as sun:
        for _ in range(30):
            maps = []
            for renderer in (sun, stage.truth):
                shadow.use()
                shadow.clear()
                renderer.draw(look((0, 20, 0)), orthographic())
                maps.append(depth.read())
            assert maps[0] == maps[1]
            stage.frame()
        assert len(np.unique(np.frombuffer(maps[0], np.float32))) > 3
        assert stage.renderer.is_visible(shaded)
        assert stage.engine == "frustum" or not sun.is_visible(shaded)
    shadow.release()
    depth.release()


def test_layers_choose_what_draws_and_what_occludes(stage, game):
    group = stage.scene.add(layers=2)
    wall = stage.wall(parent=group, size=(9, 9, 0.2))
    drawn = game.add((0, 0, 7), parent=group, draw=game.cube((0, 0, 1, 1)))
    stage.scene.add_many(CUBE, place(np.random.default_rng(0).uniform(-3, 3, (900, 3)), 0.1), parent=group)
    ball = stage.ball()
    stage.assert_culled(ball)
    stage.renderer.layers = stage.truth.layers = 1
    for _ in range(12):
        stage.frame()
        assert (stage.triangles, game.runs[drawn]) == (ball.mesh.triangle_count, 0)
    assert (stage.renderer.is_visible(wall), stage.renderer.visible_nodes()) == (False, {ball})
    group.layers = 3
    stage.frame()
    assert not stage.red_pixels()


def test_multisampled_edges(stage, game):
    stage.retarget(samples=4)
    stage.wall(material=paint(0, 0, 0))
    game.add()
    stage.ball((0, 2, 0))
    for x in np.linspace(2.5, 3.6, 40):
        stage.frame(look((x, 0, 10), (x, 0, 0)))
    assert stage.red_pixels()


def test_a_forgotten_renderer_is_freed(plain_stage):
    plain_stage.frame()
    before = live_objects(plain_stage.driver)
    scene = occlude.Scene()
    scene.add(bounds=[(0, 0, 0), (1, 1, 1)])
    occlude.Renderer(scene, plain_stage.driver.ctx).draw(plain_stage.view, plain_stage.projection)
    gc.collect()
    plain_stage.frame()
    assert live_objects(plain_stage.driver) == before
