"""Frames stay exact where a box test could go wrong. `Stage.frame` compares each one."""

import ctypes

import numpy as np
import pytest

import occlude
from harness.stage import BALL, CUBE, look, orthographic, paint, perspective
from occlude import shapes
from occlude.shapes import place

AXES = [(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1)]


def reveal(stage):
    """Hides everything and then uncovers it, so that only the queries can bring it back."""
    eye = np.linalg.inv(stage.view)
    near_depth = np.array([0, 0, -0.999, 1]) @ np.linalg.inv(stage.projection)
    distance = -near_depth[2] / near_depth[3]
    cover = stage.scene.add(shapes.quad(), transform=place((0, 0, -distance), distance * 1000) @ eye)
    stage.settle(rounds=3)
    cover.remove()
    stage.frame()


@pytest.mark.parametrize(
    ("offset", "scale", "near", "far"),
    [(7e6, 1, 0.1, 1e3), (0, 1e-5, 1e-6, 1e-2), (0, 1, 0.01, 1e5), (0, 30, 0.01, 1e5), (0, 1e6, 1e5, 1e9)],
)
def test_precision(stage, offset, scale, near, far):
    origin = np.full(3, offset)
    world = stage.scene.add(transform=place(origin, scale))
    stage.projection = perspective(near, far)
    stage.wall(parent=world)
    ball = stage.ball(parent=world)
    stage.view = look(origin + np.array([0, 0, 10 * scale]), origin)
    stage.assert_culled(ball)
    for x in np.linspace(2, 7, 15):
        stage.frame(look(origin + np.array([x, 0, 10]) * scale, origin))
    assert stage.red_pixels()


def test_far_from_the_origin_looks_the_same(make_stage):
    pictures = []
    for origin in (np.zeros(3), np.full(3, 5e7)):
        stage = make_stage()
        stage.ball(origin + 0.3, material=occlude.Material())
        stage.frame(look(origin + np.array([0.1, 0.2, 2.3]), origin))
        pictures.append(stage.color.astype(int))
    assert (np.abs(pictures[0] - pictures[1]).max(axis=2) > 1).sum() <= 2


def test_precision_of_vertices_far_from_their_origin(stage):
    remote = occlude.Mesh(BALL.positions.astype(float) * 4 + 3e5, BALL.indices)
    ball = stage.scene.add(remote, transform=place([-3e5] * 3) @ place(yaw=33), material=paint(1, 0, 0))
    stage.wall(size=(6, 6, 0.2))
    stage.assert_culled(ball)
    for x in np.linspace(2, 7, 25):
        stage.frame(look((x, 0, 10)))
    assert stage.red_pixels()


@pytest.mark.parametrize("mirror", [(1, 1, 1), (-1, 1, 1), (-1, -1, -1)])
@pytest.mark.parametrize("double_sided", [False, True])
def test_winding_from_all_six_sides(stage, mirror, double_sided):
    stage.scene.add(CUBE, transform=place(scale=mirror), material=paint(1, 0, 0, double_sided=double_sided))
    for axis in AXES:
        stage.view = look(np.multiply(axis, 4))
        reveal(stage)
        clip = np.array([0, 0, -3.5, 1]) @ stage.projection
        assert stage.depth[60, 80] == pytest.approx(clip[2] / clip[3] / 2 + 0.5, abs=1e-6)  # the near face


@pytest.mark.parametrize("flipped", ["view", "projection"])
def test_mirrored_camera(stage, flipped):
    stage.wall()
    ball = stage.ball()
    setattr(stage, flipped, getattr(stage, flipped) @ np.diag([1, -1, 1, 1]))
    stage.assert_culled(ball)
    stage.ball((0, 0, 7), material=occlude.Material((1, 0, 0)))
    stage.settle()
    assert stage.red_pixels()


@pytest.mark.parametrize(("samples", "gap"), [(0, 1.0), (4, 0.3)])
def test_narrow_gap(stage, samples, gap):
    stage.retarget(samples=samples)
    stage.projection = orthographic(half=60)  # a unit is a pixel
    left = stage.wall((-50, 0, 5), (100, 200, 0.2), material=paint(0, 0, 0))
    stage.wall((50, 0, 5), (100, 200, 0.2), material=paint(0, 0, 0))
    stage.assert_culled(stage.ball(size=(20, 20, 1)))
    left.transform = place((-50 - gap, 0, 5), (100, 200, 0.2))
    stage.frame()
    assert 0 < stage.red_pixels() <= 22


def test_orthographic_zoom_and_near_plane(stage):
    stage.wall()
    ball = stage.ball()
    for half in (5, 0.2, 40):
        stage.projection = orthographic(half)
        stage.assert_culled(ball)
    stage.projection = orthographic(3)
    seen = []
    for z in np.linspace(6, -1, 36):
        stage.frame(look((0, 0, z), (0, 0, -9)))
        seen.append(stage.red_pixels() > 0)
    assert any(seen)
    assert not seen[0]


def test_glass_does_not_occlude(stage):
    stage.wall(material=paint(0, 0, 1, 0.5))
    stage.ball()
    stage.settle()
    assert tuple(stage.color[60, 80, :3]) == pytest.approx((127, 0, 128), abs=1)


def test_glass_behind_a_wall_is_culled_and_comes_back_in_order(stage):
    wall = stage.wall()
    panes = [stage.ball((0, 0, -z), 2, paint(z % 2, 0.5, 1 - z % 2, 0.5)) for z in (2, 0, 3, 1)]
    stage.assert_culled(*panes)
    wall.remove()
    stage.frame()
    assert tuple(stage.color[60, 80, :3]) == pytest.approx((80, 120, 160), abs=2)


def test_fence_occludes_only_where_it_is_solid(stage):
    pixels = np.full((8, 8, 4), 255, np.uint8)
    solid = paint(0, 1, 0, texture=occlude.Texture(pixels), alpha_mode="mask")
    fence = stage.scene.add(shapes.quad(4, 4), transform=place((0, 0, 5)), material=solid)
    stage.assert_culled(stage.ball(size=3))
    pixels[:, ::2, 3] = 0
    fence.material = paint(0, 1, 0, texture=occlude.Texture(pixels, smooth=False), alpha_mode="mask")
    stage.frame()
    assert stage.red_pixels()


def test_large_object_at_the_screen_edge(stage):
    stage.wall((0, 0, 5), (7.6, 9, 0.01))
    stage.scene.add(CUBE, transform=place((5007, 0, -500), (10000, 50, 1000)), material=paint(1, 0, 0))
    reveal(stage)
    stage.settle()
    assert 0 < stage.red_pixels() <= 2 * 120


@pytest.mark.parametrize("lift", [1e-6, 1e-4, 1e-2])
def test_depth_ties_of_a_flat_object_on_a_floor(stage, lift):
    stage.wall((0, 0, -0.5), (30, 30, 1))
    stage.scene.add(shapes.quad(), transform=place((0, 0, lift)), material=paint(1, 0, 0))
    stage.tied_pixels = np.inf
    for eye in [(0, 0, 3), (3, 2, 1), (9, 0, 0.3), (0.4, -20, 5)]:
        stage.view = look(eye)
        reveal(stage)
    assert stage.red_pixels() or lift < 1e-2


def test_a_still_scene_with_ties_gives_a_still_picture(stage):
    for index in range(6):
        stage.wall((index * 0.4, index * 0.3, 0), (3, 3, 1), material=paint(index / 5, 0.5, 0))
    stage.frame()
    first = stage.color
    for _ in range(40):
        stage.frame()
        assert (stage.color == first).all()


def test_camera_inside_a_box_and_near_plane_cutting_it(stage):
    stage.ball(size=4, material=paint(1, 0, 0, double_sided=True))
    stage.projection = perspective(near=0.5)
    wall = stage.wall()
    stage.settle()
    wall.remove()
    for z in [0, 1.9, 2.0, 2.2, 2.49, 2.51, 3]:
        stage.view = look((0, 0, z), (0, 0, -9))
        reveal(stage)
        assert stage.red_pixels()


def test_camera_just_above_a_vast_floor(stage):
    stage.wall((0, -0.5, 0), (20000, 1, 20000), material=paint(1, 0, 0))
    stage.view, stage.projection = look((0, 0.2, 0), (0, 0, -9)), perspective(far=30000)
    reveal(stage)
    assert stage.red_pixels()


def test_odd_sizes_and_resizing_with_queries_in_flight(stage):
    stage.wall()
    ball = stage.ball()
    stage.ball((5, 0, 0))
    for size in [(161, 97), (1, 1), (3, 250), (333, 77)]:
        stage.retarget(size)
        stage.frame()
    stage.assert_culled(ball)
    stage.target.fbo.viewport = 0, 0, 0, 0
    assert stage.frame().draw_calls == 0
    stage.target.fbo.viewport = 10, 5, 200, 60
    stage.frame()
    assert stage.red_pixels()


@pytest.mark.parametrize("mode", ["points", "lines"])
def test_points_and_lines_reach_past_their_box(stage, mode):
    stage.projection = orthographic(half=60)  # a unit is a pixel
    stage.wall((-50, 0, 5), (100, 200, 0.2), material=paint(0, 0, 0))
    mesh = occlude.Mesh([[0, -9, 0], [0, 9, 0]], mode=mode)
    node = stage.scene.add(mesh, transform=place((-30, 0, 0)), material=paint(1, 0, 0, point_size=15))
    stage.settle()
    assert stage.engine == "frustum" or not stage.renderer.is_visible(node)
    node.transform = place((-5 if mode == "points" else 0.01, 0, 0))
    stage.frame()
    assert stage.red_pixels()


@pytest.mark.parametrize("kind", ["reversed", "infinite", "reversed-infinite", "zero-to-one", "flipped-range"])
def test_depth_conventions(stage, kind, request):
    call = stage.driver.call
    if "infinite" in kind:
        stage.projection[2, 2], stage.projection[3, 2] = -1, -0.2
    if kind != "infinite":
        stage.target.clear_depth = 0.0
    if kind == "flipped-range":
        call("glDepthRange", ctypes.c_double(1), ctypes.c_double(0))
        request.addfinalizer(lambda: call("glDepthRange", ctypes.c_double(0), ctypes.c_double(1)))
    elif kind == "zero-to-one" and stage.driver.ctx.version_code >= 450 and not stage.driver.plain_3_3:
        stage.projection[2, 2], stage.projection[3, 2] = 0, 0.1
        call("glClipControl", 0x8CA1, 0x935F)
        request.addfinalizer(lambda: call("glClipControl", 0x8CA1, 0x935E))
    elif kind != "infinite":
        stage.projection[:, 2] *= -1
    wall = stage.wall()
    stage.assert_culled(stage.ball())
    assert not stage.red_pixels()
    wall.remove()
    stage.frame()
    assert stage.red_pixels()


def test_oblique_near_plane(stage):
    plane = np.array([0.0, 0.8, -0.6, -1.0])  # in view space, as a mirror's would be
    stage.projection[:, 2] = plane * 0.5 - stage.projection[:, 3]
    stage.scene.add_many(CUBE, place(np.random.default_rng(0).uniform(-6, 6, (200, 3))), material=paint(1, 0, 0))
    for x in np.linspace(0, 3, 15):
        stage.frame(look((x, 0, 10)))
    assert stage.red_pixels()


def test_lines_seen_end_on_stay_behind_a_wall(stage):
    stage.wall((0, 0, 1), (30, 30, 0.1))
    starts = np.random.default_rng(0).uniform((-4, -3, 0), (4, 3, 0), (2000, 3))
    ends = starts + (starts - [0.03, 0.02, 10]) * 0.5
    lines = occlude.Mesh(np.stack([starts, ends], axis=1).reshape(-1, 3), mode="lines")
    stage.assert_culled(stage.scene.add(lines, material=paint(1, 0, 0)))
    assert not stage.red_pixels()
