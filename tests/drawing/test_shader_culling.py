"""A `Shader` keeps clusters and batches, and can build on the stock shading."""

import warnings

import numpy as np
import pytest

import occlude
from harness.stage import CUBE, look
from occlude.shapes import merge, place, quad, sphere

PLACING = "void main() { gl_Position = occlude_clip(position); }"
WHITE = "out vec4 color; void main() { color = vec4(1); }"
WITH_UV = "out vec2 at; void main() { at = uv; gl_Position = occlude_clip(position); }"
FIELD = merge((sphere(0.4, 24), place((x, y, 0)), (1, 1, 1)) for x in range(-4, 5) for y in range(-2, 3))


def material(vertex=None, fragment=None, uniforms=None, displacement=None, **options):
    return occlude.Material(shader=occlude.Shader(vertex, fragment, uniforms, displacement=displacement), **options)


def object_count(vertex, fragment=WHITE, **options):
    scene = occlude.Scene()
    scene.add(FIELD, material=material(vertex, fragment, **options))
    return scene.object_count


@pytest.mark.parametrize(
    "vertex",
    [
        None,
        PLACING,
        "out float w; void main() {\r\n gl_Position=occlude_clip( position ) ; w = gl_Position.w; /* position++; */ }",
        "out vec3 p; vec3 f() { return position; } void main() { p = position.x == 0 ? f() : p; " + PLACING[13:],
    ],
)
def test_a_shader_that_leaves_vertices_keeps_the_clusters(vertex):
    assert object_count(vertex) > 50


@pytest.mark.parametrize(
    "body",
    [
        "gl_Position = occlude_clip(position * 0.5);",
        "gl_Position = occlude_clip(position); gl_Position.xy *= 0.5;",
        "gl_Position = occlude_clip(position); (gl_Position)[0] -= 1;",
        "gl_Position = occlude_clip(position); --gl_Position.x;",
        "if (uv.x > 0) gl_Position = occlude_clip(position); else gl_Position = vec4(0);",
        "vec3 position = -position; gl_Position = occlude_clip(position);",
        "vec3 a, position; position = a; gl_Position = occlude_clip(position);",
        "gl_Position = occlude_clip(position); f(gl_Position); } void f(inout vec4 a) { a.x = 0;",
        "\n#define P \\\n gl_Position\n gl_Position = occlude_clip(position); P.x = 0;",
        "\n#define SHRINK(p) p.xy *= 0.2\n gl_Position = occlude_clip(position); SHRINK(gl_Position);",
        "gl_Position = occlude_clip(position); float a = modf(uv.x, gl_Position.x);",
        "gl_Position = occlude_clip(position); float a = gl_Position.x++;",
        "// gl_Position = occlude_clip(position);\n",
    ],
)
def test_one_that_may_move_them_leaves_the_mesh_whole_and_says_so(body):
    vertex = f"void main() {{ {body} }}"
    with pytest.warns(UserWarning, match="displacement"):
        assert object_count(vertex) == 1
    assert object_count(vertex, displacement=0.5) > 50


@pytest.mark.parametrize("name", ["gl_FragDepth", "gl_PrimitiveID"])
def test_a_fragment_stage_may_need_the_whole_mesh(name):
    assert object_count(PLACING, f"void main() {{ {name}; }}") == 1


@pytest.mark.parametrize("said", [{"displacement": 1.5}, {}])
def test_moved_vertices_stay_exact(stage, said):
    vertex = "uniform vec3 shift; void main() { gl_Position = occlude_clip(position + shift); }"
    moving = material(vertex, **said)
    with warnings.catch_warnings(action="ignore"):
        stage.scene.add(FIELD, material=moving, margin=0 if said else 1.5)
    stage.wall((-2, 0, 5), (4, 9, 0.2))
    for shift in (0, 0, 0, 1.5, -1.5, 1.5):
        moving.shader.uniforms["shift"] = shift, 0, 0
        stage.frame()


@pytest.mark.parametrize(
    ("lookup", "draws"),
    [
        ("texture(occlude_texture, at)", 1),
        ("texture( occlude_texture , vec2(at.x, at.y), 0.5)", 1),
        ("textureLod(occlude_texture, at, 0.0)", 1),
        ("texelFetch(occlude_texture, textureSize(occlude_texture, 0) - 1, 0)", 1),
        ("occlude_surface()", 1),
        ("look_up(occlude_texture)", 100),
        ("look_up(occlude_texture) * occlude_surface().a", 100),
    ],
)
def test_alike_textures_share_a_draw(make_stage, lookup, draws):
    fragment = f"""uniform sampler2D other, occlude_texture; in vec2 at; out vec4 color;
    vec4 look_up(sampler2D image) {{ return texture(image, at); }}
    void main() {{ color = {lookup}; }}"""
    shader, stage = occlude.Shader(WITH_UV, fragment), make_stage("none")
    for number in range(100):
        texture = occlude.Texture(np.full((4, 4, 3), 100 + number, np.uint8))
        spot = place((number % 10 - 4.5, number // 10 - 4.5, 0))
        stage.scene.add(quad(), transform=spot, material=occlude.Material(texture=texture, shader=shader))
    assert stage.frame().draw_calls == draws
    assert set(stage.color[..., 0].ravel().tolist()) == {0, *range(100, 200)}


def test_a_mesh_without_normals_has_those_of_its_faces(plain_stage):
    vertex = "out vec3 n; void main() { n = occlude_normal(normal); gl_Position = occlude_clip(position); }"
    shown = material(vertex, "in vec3 n; out vec4 color; void main() { color = vec4(abs(n), 1); }")
    corners, indices = np.unique(CUBE.positions[CUBE.indices.ravel()], axis=0, return_inverse=True)
    plain_stage.scene.add(occlude.Mesh(corners, indices.ravel()), material=shown)
    plain_stage.frame(look((2, 2, 2)))
    assert len(np.unique(plain_stage.color[..., :3].reshape(-1, 3), axis=0)) == 4
    assert set(plain_stage.color[..., :3].ravel().tolist()) == {0, 255}


@pytest.mark.parametrize("options", [{}, {"unlit": True}, {"double_sided": True}, {"color": (1, 0.5, 0.2, 0.5)}])
def test_the_stock_shading_can_be_called_and_added_to(plain_stage, options):
    stage = plain_stage
    stage.scene.fog = occlude.Fog((0, 0, 1), 5, 20)
    texture = occlude.Texture(np.random.default_rng(0).integers(100, 256, (4, 4, 3), np.uint8))
    node = stage.ball(size=6, material=occlude.Material(texture=texture, **options))
    stage.frame()
    stock = stage.color.astype(int)
    swapped = "out vec4 color; void main() { color = occlude_shade().grba; }"
    node.material = material(fragment=swapped, texture=texture, **options)
    stage.frame()
    assert stock[60, 80, 2] > 20 and np.abs(stage.color[..., [1, 0, 2, 3]] - stock).max() <= 3


@pytest.mark.parametrize("index", [0, 1])
def test_an_array_that_the_compiler_has_shortened(plain_stage, index):
    """Mesa shortens none, so the declaration here is shorter than what is given."""
    fragment = f"uniform vec4 tints[{index + 1}]; out vec4 color; void main() {{ color = tints[{index}]; }}"
    plain_stage.ball(material=material(PLACING, fragment, {"tints": np.eye(4)}))
    plain_stage.frame()
    assert plain_stage.color[60, 80, index] == 255


def test_an_extension_stays_under_its_condition(plain_stage):
    start = """#version 330
    #define WANTS_MADE_UP /* a comment
    of two lines */ 0
    // #extension GL_commented_out : require
    #if WANTS_MADE_UP
    #extension GL_made_up : require
    #elif defined(GL_ARB_shading_language_420pack)
    #extension GL_ARB_shading_language_420pack : require
    #endif
    #ifndef ONCE
    #define ONCE
    const float[] ones = {1.0};
    #endif
    """
    fragment = start + "out vec4 color; void main() { color = occlude_shade() * ones[0]; }"
    plain_stage.ball(material=material(start + PLACING, fragment))
    plain_stage.frame()
    assert plain_stage.color[60, 80, 0] > 100


def test_a_fragment_stage_alone_reads_uvs_data_and_a_white_texture(plain_stage):
    fragment = """uniform sampler2D occlude_texture; out vec4 color;
    void main() { color = vec4(occlude_uv.x, occlude_data(0).y, texture(occlude_texture, occlude_uv).b, 1); }"""
    plain_stage.scene.add(quad(9, 9), material=material(fragment=fragment), data=(0, 0.2))
    plain_stage.frame()
    assert np.allclose(plain_stage.color[60, 80, :3], [128, 51, 255], atol=2)


def test_a_missing_stage_is_named(plain_stage):
    with pytest.raises(ValueError, match=r"input uv.*occlude_uv"):
        occlude.Shader(fragment="out vec4 color; in vec2 uv; void main() { color = uv.xyxy; }")
    plain_stage.ball(material=material(WHITE))
    with pytest.raises(ValueError, match="fragment="):
        plain_stage.frame()


@pytest.mark.parametrize(("vertex", "fragment"), [(None, None), (PLACING, WHITE)])
def test_lines_seen_end_on_stay_exact(stage, vertex, fragment):
    rng = np.random.default_rng(0)
    stage.wall((0, 0, 5), (9, 9, 0.2))
    starts = np.c_[rng.uniform(-3, 3, (300, 2)), np.full(300, 4.0)]
    ends = starts + (starts - (0, 0, 10)) * 3 + rng.normal(0, 0.02, (300, 3))
    lines = occlude.Mesh(np.stack([starts, ends], axis=1).reshape(-1, 3), mode="lines")
    stage.scene.add(lines, material=material(vertex, fragment))
    stage.settle(rounds=2)
