"""Callables under host state that a box test cannot stand in for, and edits made while they run."""

import moderngl
import pytest

import occlude
from harness.stage import paint, perspective

DEPTH_CLAMP = 0x864F


@pytest.mark.parametrize("state", ["no depth test", "always", "greater", "offset", "clamp"])
def test_a_callable_behind_a_wall_stays_in_the_picture(stage, game, state):
    ctx = stage.driver.ctx
    begin_frame = stage.prepare

    def prepare():
        begin_frame()
        if state == "no depth test":
            ctx.disable(moderngl.DEPTH_TEST)
        elif state == "offset":
            ctx.polygon_offset = 0, -7e6  # drivers differ by a factor of two in the size of a unit
        elif state == "clamp":
            ctx.enable_direct(DEPTH_CLAMP)
        else:
            ctx.depth_func = {"always": "1", "greater": ">"}[state]

    stage.wall()
    stage.ball((0, 0, 2), 0.5, paint(0, 1, 0, 0.5, alpha_mode="blend"))
    game.add((0, 0, 9) if state == "clamp" else (0, 0, 0), 0.3 if state == "clamp" else 2)
    stage.projection = perspective(near=2)  # the clamped one lies before the near plane
    stage.prepare = prepare
    try:
        if stage.engine == "frustum":
            stage.settle()
        else:
            with pytest.warns(UserWarning, match="callables are culled by the frustum alone") as caught:
                stage.settle()
            assert len(caught) == 1
    finally:
        ctx.disable_direct(DEPTH_CLAMP)
        ctx.polygon_offset = 0, 0
        ctx.depth_func = "<"
    assert stage.red_pixels()


@pytest.mark.filterwarnings("ignore:polygon offset")
def test_meshes_are_still_culled_and_callables_again_afterwards(stage, game):
    ctx = stage.driver.ctx
    stage.wall()
    ball, hidden = stage.ball(), game.add()
    ctx.polygon_offset = 1, 1
    try:
        stage.settle()
        assert stage.triangles == 24 + ball.mesh.triangle_count * (stage.engine == "frustum")
        assert game.runs[hidden] == 1
    finally:
        ctx.polygon_offset = 0, 0
    stage.settle()
    assert stage.engine == "frustum" or stage.triangles == 12


@pytest.mark.parametrize("never_cull", [False, True])
@pytest.mark.parametrize("edit", ["remove", "replace"])
def test_an_edit_in_a_callable_waits_for_the_next_frame(plain_stage, make_game, never_cull, edit):
    stage, seen = plain_stage, []
    game = make_game(stage)

    def first(call):
        for node in nodes:
            if edit == "replace":
                node.drawable = lambda _: None
            elif not node.removed:
                node.remove()
        seen.append(call.world[3, 2])

    nodes = [game.add((0, 0, z), draw=first, never_cull=never_cull) for z in (3, 2, 1)]
    for _ in range(2):
        stage.target.clear()
        stage.prepare()
        stage.renderer.draw(stage.view, stage.projection)
    assert sorted(seen) == [1, 2, 3]


@pytest.mark.usefixtures("depth_test")
def test_an_early_callable_may_spawn_without_end(stage):
    scene, spawned = stage.scene, []
    vertex = "out vec4 tint; void main() { tint = occlude_data(0); gl_Position = occlude_clip(position); }"
    shader = occlude.Shader(vertex, "in vec4 tint; out vec4 color; void main() { color = tint; }")
    stage.ball(material=occlude.Material(shader=shader), data=[1, 0, 0, 1])

    def spawn(_):
        if stage.culling:
            number = stage.renderer.pipeline.objects.styles.version
            spawned.append(stage.ball((0, 60, 0), layers=2 * number + 1, data=[0] * min(4 + number, 16)))
            if len(spawned) > 3:
                spawned.pop(0).remove()

    scene.add(spawn, never_cull=True, order=-1)
    for _ in range(20):
        stage.frame()
        assert stage.red_pixels()
    assert len(scene.table.depth) < 12
