"""A game's own GLSL on meshes that the library draws."""

import numpy as np
import pytest

import occlude
from harness.stage import CUBE, look
from occlude.shapes import place

VERTEX = """
uniform vec3 shift;
flat out vec4 tint;
void main() {
    tint = occlude_color() * occlude_data(0) + occlude_data(1) + occlude_data(3);
    gl_Position = occlude_clip(position + shift);
}"""
FRAGMENT = "flat in vec4 tint; out vec4 color; void main() { color = tint; }"


def shaded(fragment=FRAGMENT, vertex=VERTEX, **uniforms):
    return occlude.Material(shader=occlude.Shader(vertex, fragment, uniforms))


def test_per_instance_data_in_one_batch(stage):
    spots = [(-3, 0, 0), (0, 0, 0), (3, 0, 0)]
    crowd = stage.scene.add_many(CUBE, place(spots), material=shaded(), data=np.eye(3))
    stage.frame()
    assert stage.frame().draw_calls == (5 if stage.engine == "indirect" else 1)  # one for each round
    assert stage.color[60, [49, 80, 111], :3].tolist() == (np.eye(3) * 255).tolist()
    crowd.data = np.c_[np.zeros((3, 4)), [0.2, 0.4, 0.6]]
    stage.frame()
    assert stage.color[60, [49, 80, 111], 0].tolist() == [51, 102, 153]


@pytest.mark.parametrize("remedy", [{"margin": 5}, {"bounds": [(4, -1, -1), (6, 1, 1)]}, {"never_cull": True}])
def test_displaced_vertices(stage, remedy):
    stage.wall()
    material = shaded(shift=(0, 0, 0))
    stage.scene.add(CUBE, material=material, data=(1, 0, 0, 1), **remedy)
    hidden = stage.scene.add(CUBE, material=shaded(), data=(1, 0, 0, 1))
    stage.assert_culled(hidden)
    material.shader.uniforms["shift"] = 5, 0, 0
    stage.frame()
    assert stage.red_pixels()


def test_check_names_a_mesh_that_is_displaced_without_a_margin(make_stage):
    stage = make_stage(check=True)
    stage.wall()
    stage.scene.add(CUBE, material=shaded(shift=(5, 0, 0)), name="flag")
    stage.target.clear()
    with pytest.raises(occlude.CullingError, match="flag"):
        for _ in range(9):
            stage.target.clear()
            stage.renderer.draw(stage.view, stage.projection)


def test_textures_and_uniforms_of_each_kind(plain_stage):
    fragment = """#version 330
    uniform sampler2D occlude_texture, own, foreign;
    uniform mat4 swap; uniform int choice; uniform bool on; uniform float weights[2];
    out vec4 color;
    void main() {
        color = swap * (texture(occlude_texture, vec2(0)) + texture(own, vec2(0)) + texture(foreign, vec2(0)));
        color *= on ? weights[choice] : 0.0;
    }"""
    red, green = (occlude.Texture(np.uint8([[color]])) for color in ((200, 0, 0), (0, 100, 0)))
    foreign = plain_stage.driver.ctx.texture((1, 1), 4, bytes((0, 0, 50, 0)))
    uniforms = {"own": green, "foreign": foreign, "swap": np.eye(4)[[2, 0, 1, 3]], "unused": 1}
    shader = occlude.Shader(VERTEX, fragment, uniforms | {"choice": 1, "on": True, "weights": (0, 0.5)})
    plain_stage.scene.add(CUBE, material=occlude.Material(texture=red, shader=shader))
    plain_stage.frame()
    assert plain_stage.color[60, 80, :3].tolist() == [50, 25, 100]
    shader.uniforms["own"] = occlude.Texture(np.uint8([[(0, 40, 0)]]))
    plain_stage.frame()
    assert plain_stage.color[60, 80, 0] == 20
    foreign.release()


def test_several_colour_attachments(plain_stage):
    ctx = plain_stage.driver.ctx
    fragment = "layout(location = 0) out vec4 a; layout(location = 1) out vec4 b; void main() { a = b = vec4(1); }"
    parts = [ctx.texture((32, 24), 4), ctx.texture((32, 24), 4), ctx.depth_renderbuffer((32, 24))]
    target = ctx.framebuffer(parts[:2], parts[2])
    plain_stage.ball(size=5, material=shaded(fragment))
    for _ in range(6):
        target.use()
        target.clear()
        plain_stage.renderer.draw(plain_stage.view, plain_stage.projection)
        assert b"\xff" in parts[0].read() == parts[1].read()
    plain_stage.target.clear()
    for part in (target, *parts):
        part.release()


def test_errors_name_the_line_or_the_uniform(plain_stage):
    node = plain_stage.ball(material=shaded(vertex="#version 330\n\nvoid main() { oops; }"))
    with pytest.raises(ValueError, match=r"(?s)does not compile.*0[:(]3\b"):
        plain_stage.frame()
    node.material = shaded(shift=(1, 2))
    with pytest.raises(ValueError, match=r"shift.*3 numbers"):
        plain_stage.frame()
    node.material = shaded(vertex=VERTEX.replace("uniform vec3", "in vec3"))
    with pytest.raises(ValueError, match="input shift"):
        plain_stage.frame()
    node.material = shaded()
    plain_stage.frame()


_PLACING = "void main() { gl_Position = occlude_clip(position); }"


def test_a_shader_reads_the_hosts_storage_buffers(stage):
    if stage.driver.ctx.version_code < 430:
        pytest.skip("storage buffers need OpenGL 4.3")
    tints = stage.driver.ctx.buffer(np.array([1, 0, 0, 1], "f4"))
    stage.prepare = lambda: tints.bind_to_storage_buffer(0)
    fragment = "layout(binding = 0) buffer Tints { vec4 tint; }; out vec4 color; void main() { color = tint; }"
    shader = occlude.Shader(*(f"#version 430\n{source}" for source in (_PLACING, fragment)))
    stage.wall((3, 0, 5), (1, 1, 0.2))
    stage.ball(size=3, material=occlude.Material(shader=shader))
    stage.settle()
    assert stage.red_pixels()
    tints.release()


def test_opaque_shaders_do_not_blend_into_later_attachments(stage):
    ctx = stage.driver.ctx
    outputs = "layout(location = 0) out vec4 first; layout(location = 1) out vec4 second;"
    shader = occlude.Shader(_PLACING, outputs + "void main() { first = second = vec4(1, 0, 0, 0.5); }")
    stage.ball(material=occlude.Material(shader=shader))
    parts = [ctx.renderbuffer((8, 6)), ctx.renderbuffer((8, 6)), ctx.depth_renderbuffer((8, 6))]
    target = ctx.framebuffer(parts[:2], parts[2])
    target.use()
    target.clear()
    with ctx.scope(target, ctx.BLEND):
        stage.renderer.draw(look((0, 0, 1)), stage.projection)
    ctx.finish()
    assert max(target.read(attachment=1)) == 255
    ctx.screen.use()
    for part in (target, *parts):
        part.release()


def test_a_survey_does_not_redraw_with_uniforms_that_have_changed(plain_stage, modelled_time):
    modelled_time(4e-8)
    stage = plain_stage
    vertex = "uniform float shift; void main() { gl_Position = occlude_clip(position + vec3(shift, 0, 0)); }"
    shader = occlude.Shader(vertex, "out vec4 color; void main() { color = vec4(1); }", uniforms={"shift": 0.0})
    stage.ball(material=occlude.Material(shader=shader), margin=3)
    stage.renderer.release()
    stage.renderer = occlude.Renderer(stage.scene, stage.driver.ctx, "queries")
    stage.prepare = lambda: (shader.uniforms.update(shift=0.0), stage.driver.ctx.enable(stage.driver.ctx.DEPTH_TEST))
    stage.scene.add(lambda _: shader.uniforms.update(shift=2.0), bounds=[(-1, -1, -9), (9, 9, -8)])
    stage.settle()
    stage.driver.ctx.enable_only(0)
