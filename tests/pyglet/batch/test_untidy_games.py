"""Batches as games really fill them. `Twins.frame` compares each picture with a Batch's."""

import gc
import warnings
import weakref

import numpy as np
import pyglet
import pytest
from pyglet import gl
from pyglet.graphics import Group, ShaderGroup
from pyglet.graphics.shader import Shader, ShaderProgram
from pyglet.math import Mat4
from pyglm import glm

from harness.stage import CUBE, look, perspective
from occlude.pyglet import CulledBatch
from support.twins import BLUE, FRAGMENT, RED, VERTEX, Custom, Twins, at, matrix

SPOTS = np.random.default_rng(0).uniform((-2, -2, -12), (2, 2, 0), (200, 3))


class Parent(Group):
    """Unknown to the batch. It counts how often it is set."""

    entered = 0
    __eq__, __hash__ = object.__eq__, object.__hash__

    def __init__(self, switch=gl.GL_CULL_FACE, **options):
        super().__init__(**options)
        self.switch = switch

    def set_state(self):
        self.entered += 1
        gl.glEnable(self.switch)

    def unset_state(self):
        gl.glDisable(self.switch)


class XRay(Custom):
    xray = False

    def set_state(self):
        super().set_state()
        if self.xray:
            gl.glDisable(gl.GL_DEPTH_TEST)

    def unset_state(self):
        gl.glEnable(gl.GL_DEPTH_TEST)


def own_model_shader():
    group = pyglet.model.MaterialGroup
    return ShaderProgram(Shader(group.default_vert_src, "vertex"), Shader(group.default_frag_src, "fragment"))


def crowd(twins, options_for=lambda number: {}):
    """Two hundred cubes, and then the wall that hides them."""
    for number, spot in enumerate(SPOTS):
        twins.cube(spot, (0.3,) * 3, **options_for(number))
    return twins.wall(**options_for(len(SPOTS) - 1))


def assert_culls_and_uncovers(twins, wall, most):
    twins.settle()
    assert twins.triangles <= 12 * most
    for cube in wall:
        cube.matrix = at(50, 0, 0)
    twins.frame()
    assert twins.red


def test_some_models_have_a_shader_of_their_own(twins):
    program = own_model_shader()
    wall = crowd(twins, lambda number: {"program": program} if number % 10 == 0 else {})
    assert_culls_and_uncovers(twins, wall, 21)


@pytest.mark.parametrize("ordered", [False, True])
def test_many_parents_are_each_set_once(twins, ordered):
    switches = (gl.GL_CULL_FACE, gl.GL_MULTISAMPLE, gl.GL_DITHER)
    parents = [Parent(switches[number % 3], order=number * ordered) for number in range(40)]
    wall = crowd(twins, lambda number: {"group": parents[number % 40]})
    twins.cube((0, 0, 10), (30, 30, 50), group=parents[0])  # around the camera: its parent culls all of its faces
    assert_culls_and_uncovers(twins, wall, 2)
    assert {parent.entered for parent in parents} == {2 * twins.culled.stats.frame}


def test_many_orders(twins):
    wall = crowd(twins, lambda number: {"group": Group(number % 40)})
    assert_culls_and_uncovers(twins, wall, 1)


def test_a_later_order_wins_ties_under_lequal(twins):
    twins.prepare = lambda: (gl.glEnable(gl.GL_DEPTH_TEST), gl.glDepthFunc(gl.GL_LEQUAL))
    twins.cube(group=Group(1))
    below, wall = twins.cube(color=BLUE), twins.wall()
    twins.settle()
    for cube in wall:
        cube.groups[0].visible = False
    for x in (0, 60, 0):
        for cube in below:
            cube.matrix = at(x, 0, 0)
        twins.settle()
        assert twins.red
    assert "GL_LEQUAL" in twins.culled.explain()


def test_blending_left_on_that_changes_nothing(twins):
    twins.prepare = lambda: [gl.glEnable(each) for each in (gl.GL_DEPTH_TEST, gl.GL_BLEND)]
    gl.glBlendFunc(gl.GL_ONE, gl.GL_ZERO)
    assert_culls_and_uncovers(twins, crowd(twins), 1)


def test_blending_that_lets_models_show_through_is_named(twins):
    """pyglet's model shaders write an alpha below 1 where a face is lit at a slant."""
    twins.prepare = lambda: [gl.glEnable(each) for each in (gl.GL_DEPTH_TEST, gl.GL_BLEND)]
    crowd(twins)
    with pytest.warns(UserWarning, match=r"blending is on.*glDisable\(GL_BLEND\)") as caught:
        twins.settle()
    assert len(caught) == 1


def test_there_is_no_limit_on_runs(twins):
    twins.wall()
    for order in range(12):
        twins.cube((0, 0, -20), (0.1,) * 3, group=Parent(gl.GL_BLEND, order=order))
        for spot in SPOTS[:25]:
            twins.cube(spot, (0.3,) * 3, group=Group(order))
    twins.settle()
    assert twins.triangles <= 12 * 13


@pytest.mark.parametrize("method", ["set_state", "unset_state"])
def test_a_parent_that_starts_to_clear_the_depth(twins, method):
    clears = []
    layer = type("Layer", (Group,), {method: lambda _: clears and gl.glClear(gl.GL_DEPTH_BUFFER_BIT)})
    twins.wall()
    twins.cube((0.5, 0, 0), group=layer(1))
    twins.cube(group=Group(2))
    twins.settle()
    assert twins.triangles == 12
    clears.append(True)
    twins.frame()
    assert twins.red
    twins.settle()
    assert "clears" in twins.culled.explain()


def test_a_parent_that_draws_into_its_own_framebuffer(twins):
    target = pyglet.image.Framebuffer()
    target.attach_texture(pyglet.image.Texture.create(160, 120))

    class Elsewhere(Group):
        def set_state(self):
            gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, target.id)

        def unset_state(self):
            gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, 0)

    twins.cube()
    twins.chunk((0, 0, 5), 4, BLUE, ShaderGroup(twins.program, parent=Elsewhere(1)))
    twins.cube((3, 0, 0), group=Group(2))
    twins.settle()
    assert twins.red


@pytest.mark.filterwarnings("ignore:CulledBatch cannot cull")
def test_an_attribute_assigned_on_one_of_many_groups_counts_at_once(twins):
    twins.culled.trust(twins.program)
    twins.wall()
    groups = [XRay(twins.program) for _ in SPOTS]
    for group, spot in zip(groups, SPOTS, strict=True):
        twins.chunk(spot, 0.3, group=group)
    twins.settle()
    groups[137].xray = True
    twins.frame()
    assert twins.red
    twins.settle()
    assert twins.triangles == 24
    del groups[137].xray
    twins.settle()
    assert (twins.triangles, twins.red) == (12, 0)
    XRay.xray = True
    try:
        twins.frame()
    finally:
        XRay.xray = False
    assert twins.red


@pytest.mark.filterwarnings("ignore:CulledBatch cannot cull")
def test_an_attribute_assigned_on_a_trusted_parent_counts_for_its_children(twins):
    twins.culled.trust(XRay)
    twins.wall()
    parent = XRay(twins.program)
    for spot in SPOTS:
        twins.cube(spot, (0.3,) * 3, group=parent)
    twins.settle()
    assert twins.triangles == 12
    parent.xray = True
    twins.frame()
    assert twins.red


def test_a_child_that_undoes_its_parents_blending(twins):
    class Undoing(Group):
        def unset_state(self):
            gl.glDisable(gl.GL_BLEND)

    glass = Custom(twins.program, on=[gl.GL_BLEND], order=1)
    twins.culled.trust(glass)
    twins.wall()
    twins.chunk((0, 0, 0), group=Undoing(parent=glass))
    twins.chunk((0, 0, 7), color=(1, 0, 0, 0.5), group=Group(parent=glass))
    twins.settle()
    assert twins.red


def test_a_program_with_a_camera_of_its_own(twins):
    source = VERTEX.replace("uniform WindowBlock { mat4 projection; mat4 view; } window;", "uniform mat4 eye;")
    twins.program = program = ShaderProgram(
        Shader(source.replace("window.projection * window.view", "eye"), "vertex"), Shader(FRAGMENT, "fragment")
    )
    program["eye"], program["model"] = matrix(look() @ perspective()), Mat4()
    twins.window.view, twins.window.projection = Mat4(), Mat4.orthogonal_projection(0, 160, 0, 120, -255, 255)
    twins.culled.trust(program)
    twins.chunk((0, 0, 5), (4, 4, 0.2), BLUE)
    twins.chunk((-5, -3, 0))
    for spot in SPOTS:
        twins.chunk(spot, 0.3)
    with pytest.warns(UserWarning, match=r"camera of its own.*batch\.draw\(view, projection\)"):
        twins.settle()
    assert twins.red
    for _ in range(30):
        twins.frame(look(), perspective())
    assert twins.triangles == 24


@pytest.mark.parametrize("indexed", [True, False])
def test_a_level_in_one_list_is_culled_in_parts(twins, indexed):
    rng = np.random.default_rng(0)
    spots = rng.uniform((-3, -3, -30), (3, 3, 0), (600, 1, 3))
    corners = CUBE.positions[CUBE.indices]
    triangles = np.concatenate([corners * (9, 9, 0.2) + (0, 0, 5), *(corners * 0.2 + spot for spot in spots)])
    points = rng.permutation(triangles).reshape(-1, 3)
    data = {"position": ("f", points.ravel().tolist()), "color": ("f", RED * len(points))}
    twins.culled.trust(twins.program)
    twins.chunk((0, 0, 60), indexed=indexed)  # so that the level does not start at 0
    if indexed:
        indices = list(range(len(points)))
        lists = twins.both(lambda batch: twins.program.vertex_list_indexed(len(points), 4, indices, batch, **data))
    else:
        lists = twins.both(lambda batch: twins.program.vertex_list(len(points), 4, batch, **data))
    twins.settle()
    twins.settle()
    assert twins.triangles < len(triangles) / 5
    for level in lists:
        level.position = np.where(points[:, 2:] > 4, np.add(points, (0, 7, 0)), points).ravel().tolist()
    twins.settle()
    assert twins.triangles > len(triangles) / 2
    twins.prepare = lambda: [gl.glEnable(each) for each in (gl.GL_DEPTH_TEST, gl.GL_BLEND)]
    twins.frame()


def test_edits_touch_only_the_groups_that_they_change(twins):
    class Counting(Custom):
        sets = 0

        def set_state(self):
            Counting.sets += 1
            super().set_state()

    twins.culled.trust(twins.program)
    twins.wall()
    groups = [Counting(twins.program) for _ in SPOTS]
    for group, spot in zip(groups, SPOTS, strict=True):
        twins.chunk(spot * (1, 1, 0) + (0, 0, 20), 0.3, group=group)  # behind the camera
    twins.settle()
    Counting.sets = 0
    gl.glEnable(gl.GL_DEPTH_TEST)
    twins.chunk((0, 0, 20), group=Counting(twins.program))
    groups[7].visible = False
    gl.glViewport(0, 0, 100, 100)
    twins.culled.draw()
    gl.glViewport(0, 0, 160, 120)
    assert Counting.sets < 10


def test_stats_cover_the_whole_batch(twins):
    twins.wall()
    twins.cube()
    twins.chunk()
    twins.chunk()
    twins.both(lambda batch: twins.program.vertex_list(2, gl.GL_LINES, batch, position="f", color="f"))
    twins.settle()
    stats = twins.culled.settled_stats
    assert (stats.objects, stats.objects_drawn, stats.triangles, stats.triangles_drawn) == (5, 4, 48, 36)


def test_explain_and_the_warning_name_the_cure(twins):
    assert "not been drawn" in twins.culled.explain()
    twins.wall()
    twins.settle()
    assert twins.culled.explain() == "Every list can be culled."
    for spot in SPOTS:
        twins.chunk(spot, 0.3, group=Custom(twins.program))
    with pytest.warns(UserWarning, match=r"200 lists with 2,400 triangles.*batch\.trust\(Custom\)") as caught:
        for _ in range(3):
            twins.settle()
    assert len(caught) == 1
    assert "batch.trust(Custom)" in twins.culled.explain()
    twins.culled.trust(Custom)
    twins.settle()
    assert (twins.culled.explain(), twins.triangles) == ("Every list can be culled.", 12)


def test_a_flat_game_gets_no_warning(twins):
    twins.window.view, twins.window.projection = Mat4(), Mat4.orthogonal_projection(0, 160, 0, 120, -255, 255)
    for number in range(100):
        twins.both(lambda batch, x=number: pyglet.shapes.Circle(x, x, 9, color=(255, 0, x), batch=batch))
        twins.chunk((number, 50, 0), 5)
    with warnings.catch_warnings(action="error"):
        twins.settle()
    assert "sprites, shapes or text" in twins.culled.explain()


def test_pyglets_own_draw_still_works_on_it(twins):
    cubes = [twins.cube((x, 0, 0)) for x in (-2, 0, 2)]
    twins.frame()
    for cube in cubes[0]:
        cube.vertex_lists[0].delete()
    twins.cube((0, 2, 0))
    pyglet.graphics.Batch.draw(twins.culled)
    twins.frame()
    assert twins.triangles == 36


def test_deleted_models_and_dropped_batches_are_let_go(window):
    twins = Twins(window)
    batch = twins.culled
    gl.glEnable(gl.GL_DEPTH_TEST)
    groups = []
    for _ in range(5):
        cube = pyglet.model.Cube(batch=batch, group=Parent())
        groups += [weakref.ref(cube.groups[0]), weakref.ref(cube.groups[0].parent)]
        batch.draw()
        cube.vertex_lists[0].delete()
    gc.collect()
    assert sum(group() is not None for group in groups) == 2
    dropped = weakref.ref(batch)
    del batch, twins, cube
    gc.collect()
    assert dropped() is None


def test_a_pyglet_without_the_private_parts_is_named(window, monkeypatch):
    monkeypatch.setattr(pyglet.graphics.Batch, "__init__", lambda _: None)
    with pytest.raises(RuntimeError, match=r"does not work with pyglet 2\.1.*no group_map"):
        CulledBatch()


def test_pyglm_matrices(twins):
    twins.culled.trust(twins.program)
    twins.wall()
    group = Custom(twins.program)

    def set_state():
        twins.program.use()
        twins.program["model"] = matrix(group.matrix.to_list())

    group.set_state = set_state
    group.matrix = glm.mat4()
    twins.chunk((5, 0, 0), group=group)
    view = glm.lookAt((0, 0, 10), (0, 0, 0), (0, 1, 0))
    for angle in np.linspace(0, 1.6, 30):
        group.matrix = glm.rotate(glm.translate((0, 0, 0.5)), angle, (0, 1, 0))
        twins.frame(view, glm.perspective(glm.radians(60), 4 / 3, 0.1, 1000))
    assert twins.triangles == 12


def test_a_blended_group_that_clears_afterwards_clears_once(twins):
    class Glass(Custom):
        def unset_state(self):
            super().unset_state()
            gl.glClear(gl.GL_DEPTH_BUFFER_BIT)

    twins.wall()
    twins.chunk(group=Glass(twins.program, on=[gl.GL_BLEND], order=1))
    twins.cube((4, 0, 0), color=BLUE, group=Group(2))
    twins.frame()
    assert not twins.red


def test_a_model_matrix_under_another_name_is_not_culled_by_guess(twins):
    class Thing(ShaderGroup):
        def set_state(self):
            self.program.use()
            self.program["model"] = at(0, 0, -30)

    twins.culled.trust(Thing)
    twins.chunk((0, 0, 30), group=Thing(twins.program))
    twins.settle()
    assert twins.red
    assert "named matrix" in twins.culled.explain()


def test_a_parent_that_assigns_its_models_matrices(twins):
    class Rig(Group):
        x = 0

        def set_state(self):
            for cube in cubes:
                cube.matrix = at(Rig.x, 0, 0)

    cubes = twins.cube(group=Rig())
    culled = []
    for x in (0, 60):
        Rig.x = x
        gl.glEnable(gl.GL_DEPTH_TEST)
        twins.culled.draw()
        culled.append(twins.culled.stats.objects_culled)
    assert culled == [0, 1]


def test_a_list_that_is_made_during_a_draw_can_be_deleted(twins):
    class Maker(Group):
        def set_state(self):
            if not made:
                made.extend(twins.chunk(group=group))

    made, group = [], ShaderGroup(twins.program, parent=Maker())
    twins.culled.trust(twins.program)
    twins.chunk((3, 0, 0), color=BLUE, group=group)
    gl.glEnable(gl.GL_DEPTH_TEST)
    twins.culled.draw()
    for chunk in made:
        chunk.delete()
    twins.frame()
    assert not twins.red


def test_a_group_that_clears_on_the_way_in_and_out(twins):
    class Sky(Group):
        def set_state(self):
            gl.glClear(gl.GL_COLOR_BUFFER_BIT)

        def unset_state(self):
            gl.glClear(gl.GL_DEPTH_BUFFER_BIT)

    twins.cube(group=Sky())
    twins.cube((3, 0, 0), color=BLUE, group=Group(1))
    twins.frame()
    assert twins.red


def test_an_error_in_a_group_reaches_the_game_and_does_no_lasting_harm(twins):
    class Faulty(Group):
        faults = ("set", "sort")

        def set_state(self):
            self.fail_once("set")

        def __lt__(self, other):
            self.fail_once("sort")
            return super().__lt__(other)

        def fail_once(self, where):
            if where in Faulty.faults:
                Faulty.faults = set(Faulty.faults) - {where}
                raise RuntimeError(where)

    twins.cube()
    twins.cube((3, 0, 0), group=Faulty(1))
    gl.glEnable(gl.GL_DEPTH_TEST)
    for where in ("sort", "set"):
        with pytest.raises(RuntimeError, match=where):
            twins.culled.draw()
    twins.frame()
    assert twins.red


def test_an_isometric_game_is_told_all_that_it_needs(twins):
    source = VERTEX.replace("position", "aPos").replace("window.view", "view")
    source = source.replace("uniform mat4 model;", "uniform mat4 model, view;")
    program = ShaderProgram(Shader(source, "vertex"), Shader(FRAGMENT, "fragment"))
    twins.window.projection = Mat4.orthogonal_projection(-9, 9, -9, 9, 0, 99)
    for _ in range(30):
        twins.both(lambda batch: program.vertex_list(3, gl.GL_TRIANGLES, batch, aPos="f", color="f"))
    with pytest.warns(UserWarning, match=r"trust\(program, 'aPos'\).*draw\(view, projection\)"):
        twins.frame()
