"""The host's GL state, framebuffer and later work are left alone."""

import gc

import numpy as np
import pytest

import occlude
from harness.host import changes, live_objects, snapshot
from harness.stage import CUBE, Target, look, paint, perspective
from occlude.shapes import place
from support import programs


@pytest.mark.parametrize("arguments", ["0", "2", "2 plain", "2 indirect"])
def test_hostile_host_state(driver, arguments):
    """In a process of its own, since the state it sets would spoil other tests."""
    driver.skip_unless_it_runs(arguments.split()[-1])
    programs.run("-m", "support.hostile_program", *arguments.split())


def test_state_is_restored_when_a_draw_is_interrupted(driver, make_stage, monkeypatch):
    driver.reset(delay=2)
    stage = make_stage()
    stage.wall()
    stage.ball()
    stage.settle()
    stage.target.clear()
    before, api = snapshot(driver), stage.renderer.pipeline.context.api
    for name in ("DrawElements", "BeginConditionalRender"):
        real = getattr(api, name)

        def interrupted(*arguments, real=real):
            real(*arguments)
            raise KeyboardInterrupt

        with monkeypatch.context() as patch:
            patch.setattr(api, name, interrupted)
            with pytest.raises(KeyboardInterrupt):
                stage.renderer.draw(stage.view, stage.projection)
        assert not changes(before, snapshot(driver))
        stage.settle()  # a predicate left open would swallow the clear, and be a GL error
        stage.target.clear()


def test_draws_only_into_the_viewport_and_clears_nothing(stage):
    stage.wall(size=100, position=(0, 0, -60), material=paint(1, 0, 0))
    stage.target.fbo.use()
    stage.target.fbo.clear(0, 0, 1, 1)
    stage.target.fbo.viewport = 20, 30, 40, 50
    stage.renderer.draw(stage.view, stage.projection)
    color, _ = stage.target.read()
    inside = np.zeros((120, 160), bool)
    inside[40:90, 20:60] = True
    assert (color[inside] == (255, 0, 0, 255)).all()
    assert (color[~inside] == (0, 0, 255, 255)).all()


def test_what_the_host_drew_before_occludes(stage):
    ball = stage.ball()
    stage.target.clear_depth = 0.5
    stage.assert_culled(ball)


def test_host_work_after_the_scene(stage):
    ctx = stage.driver.ctx
    stage.wall()
    ball = stage.ball()
    copy = Target(ctx)
    hud = ctx.program(
        "#version 330\nvoid main() { gl_Position = vec4(gl_VertexID == 1, gl_VertexID == 2, -1, 1); }",
        "#version 330\nout vec4 color; void main() { color = vec4(0, 1, 0, 1); }",
    )
    triangle = ctx.vertex_array(hud, [])
    for _ in range(30):
        copy.clear()
        stage.target.clear()
        stage.renderer.draw(stage.view, stage.projection)
        triangle.render(vertices=3)
        ctx.copy_framebuffer(copy.fbo, stage.target.fbo)
        stage.driver.end_frame()
        assert tuple(copy.read()[0][50, 90]) == (0, 255, 0, 255)
    assert stage.engine == "frustum" or not stage.renderer.is_visible(ball)
    for part in (copy, triangle, hud):
        part.release()


def test_inside_an_occlusion_query_of_the_host(stage):
    stage.wall(size=1)
    stage.ball(size=3)
    stage.settle()
    stage.target.clear()
    with (query := stage.driver.ctx.query(samples=True)):
        assert stage.renderer.draw(stage.view, stage.projection).queries == 0
    assert query.samples > 0
    with (
        occlude.Renderer(stage.scene, stage.driver.ctx, "frustum") as boxless,
        (least := stage.driver.ctx.query(samples=True)),
    ):
        stage.target.clear()
        boxless.draw(stage.view, stage.projection)
    assert query.samples <= least.samples * 1.1  # the order of drawing may differ
    assert stage.driver.ctx.error == "GL_NO_ERROR"


def test_other_colour_attachments_are_not_touched(stage):
    ctx = stage.driver.ctx
    parts = [ctx.texture((32, 24), 4), ctx.texture((32, 24), 4), ctx.depth_renderbuffer((32, 24))]
    target = ctx.framebuffer(parts[:2], parts[2])
    stage.ball(size=5)
    target.use()
    target.clear(0, 0, 1, 1)
    stage.renderer.draw(stage.view, stage.projection)
    assert b"\xff\0\0\xff" in parts[0].read()
    assert parts[1].read() == b"\0\0\xff\xff" * 32 * 24
    stage.target.clear()
    for part in (target, *parts):
        part.release()


def test_a_deleted_program_that_is_still_current(plain_stage):
    plain_stage.ball()
    program = plain_stage.driver.ctx.program("#version 330\nvoid main() { gl_Position = vec4(0); }")
    plain_stage.driver.call("glUseProgram", program.glo)
    program.release()
    plain_stage.frame()
    assert plain_stage.red_pixels()


@pytest.mark.parametrize("engine", ["queries", "indirect"])
def test_renderers_share_buffers_and_release_frees_everything(driver, engine):
    driver.skip_unless_it_runs(engine)
    target = Target(driver.ctx)
    target.clear()
    before = live_objects(driver)
    scene = occlude.Scene()
    texture = occlude.Texture(np.zeros((2, 2, 3), np.uint8))
    scene.add_many(CUBE, place(np.arange(300).reshape(-1, 3) * -0.1), material=occlude.Material(texture=texture))
    renderers, counts = [], []
    for _ in range(3):
        renderers.append(occlude.Renderer(scene, driver.ctx, engine))
        renderers[-1].draw(look(), perspective())
        counts.append(live_objects(driver) | {"Query": 0})
    own = ("Buffer", "VertexArray") if engine == "indirect" else ("Buffer",)  # each view has its own draws
    assert all(counts[0][kind] == counts[2][kind] for kind in counts[0] if kind not in own)
    for renderer in renderers:
        renderer.draw(look(), perspective())
        renderer.release()
        renderer.release()
    assert live_objects(driver) == before
    with pytest.raises(occlude.ContextError, match="released"):
        renderers[0].draw(look(), perspective())
    target.release()


def test_no_depth_buffer(plain_stage):
    flat = plain_stage.driver.ctx.framebuffer(color := plain_stage.driver.ctx.renderbuffer((8, 8)))
    flat.use()
    with pytest.raises(occlude.ContextError, match="no depth buffer"):
        plain_stage.renderer.draw(look(), perspective())
    plain_stage.frame()
    flat.release()
    color.release()


def test_no_context():
    result = programs.run_code("import occlude; occlude.Renderer(occlude.Scene())", check=False)
    assert "ContextError: no OpenGL context is current" in result.stderr


def test_embedding_imports_little():
    code = "import sys, occlude; print([name for name in ('pyglet', 'PIL', 'pyrr') if name in sys.modules])"
    assert programs.run_code(code).stdout.strip() == "[]"


@pytest.mark.parametrize("engine", ["queries", "indirect"])
def test_a_host_that_collects_its_own_garbage(driver, plain_stage, engine):
    driver.skip_unless_it_runs(engine)
    plain_stage.wall()
    plain_stage.frame()
    gc.collect()
    driver.ctx.gc_mode = "context_gc"
    try:
        with occlude.Renderer(plain_stage.scene, driver.ctx, engine) as renderer:
            for _ in range(5):
                renderer.draw(plain_stage.view, plain_stage.projection)
        del renderer
        gc.collect()
        assert driver.ctx.gc() == 0
    finally:
        driver.ctx.gc_mode = None


def test_state_is_restored_around_animated_meshes(stage):
    robot = occlude.load(programs.ROOT / "assets" / "robot.glb")
    for number in range(3):  # each makes the tables of poses grow
        stage.scene.add(robot, position=(number, 0, 0)).play(number)
        stage.target.clear()
        before = snapshot(stage.driver)
        stage.renderer.draw(stage.view, stage.projection)
        assert not changes(before, snapshot(stage.driver))
        stage.driver.end_frame()
