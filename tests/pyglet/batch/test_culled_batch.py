"""CulledBatch beside Batch, in a real window."""

import numpy as np
import pyglet
import pytest
from pyglet import gl
from pyglet.graphics import Batch, Group
from pyglet.math import Mat4

import occlude
from harness.host import live_objects
from harness.stage import CUBE, look, perspective
from occlude.pyglet import CulledBatch
from support.twins import BLUE, RED, Custom, Twins, at, matrix


def test_models_are_culled_and_follow_their_matrices(twins):
    hidden, wall = twins.cube(), twins.wall()
    twins.settle()
    assert twins.triangles == 12
    for cube in hidden:
        cube.matrix = at(5, 0, 0)
    twins.frame()
    assert twins.red
    for cube in hidden:
        cube.matrix = at(0, 0, 0)
    twins.settle()
    assert twins.triangles == 12
    for cube in wall:
        cube.groups[0].visible = False
    twins.frame()
    assert twins.red


def test_with_the_indirect_engine(window):
    window.driver.reset(2)
    window.driver.skip_unless_it_runs("indirect")
    twins = Twins(window, engine="indirect")
    test_models_are_culled_and_follow_their_matrices(twins)
    twins.culled.release()


def test_a_walk_through_many_models(twins):
    rng = np.random.default_rng(0)
    for spot in rng.uniform((-12, -2, -30), (12, 2, 3), (150, 3)):
        twins.cube(spot, rng.uniform(0.3, 3, 3), (*rng.random(3), 1))
    for x in (*np.linspace(0, 3, 20), -9, -9, 4):
        twins.window.view = matrix(look((x, 0, 10)))
        twins.frame()
    assert twins.triangles < 150 * 12


def test_textured_models_under_stock_parents(twins):
    program, material = pyglet.model.get_default_textured_shader(), pyglet.model.codecs.base.SimpleMaterial
    data = {"NORMAL": ("f", CUBE.normals.ravel()), "TEXCOORD_0": ("f", [0.5] * 48), "COLOR_0": ("f", [1] * 96)}
    data["POSITION"] = "f", CUBE.positions.ravel()
    twins.wall()
    for x, parent in ((0, None), (5, None), (-5, Group()), (0.5, Group())):
        texture = pyglet.image.ImageData(1, 1, "RGBA", bytes((150 + int(x) * 20, 0, 0, 255))).get_texture()
        group = pyglet.model.TexturedMaterialGroup(material(), program, texture, parent=parent)
        group.matrix = at(x, 0, 0)
        twins.both(
            lambda batch, g=group: program.vertex_list_indexed(24, 4, CUBE.indices.ravel().tolist(), batch, g, **data)
        )
    twins.settle()
    assert (twins.triangles, twins.red > 0) == (36, True)


@pytest.mark.parametrize("indexed", [True, False])
def test_chunks_follow_edits_and_deletion(twins, indexed):
    twins.culled.trust(twins.program)
    wall = twins.chunk((0, 0, 5), (4, 4, 0.2), BLUE, indexed=indexed)
    chunks = [twins.chunk((x, y, 0), 0.3, indexed=indexed) for x in range(-3, 4) for y in np.arange(-3, 3, 0.5)]
    twins.settle()
    assert twins.triangles == 12
    for chunk in chunks[40]:
        chunk.position[0::3] = [x + 5 for x in chunk.position[0::3]]
    twins.frame()
    assert twins.red
    for chunk in chunks[40]:
        chunk.delete()
    twins.chunk((-5, 0, 0), indexed=indexed)  # takes its place in the buffers
    twins.frame()
    assert twins.red
    for chunk in wall:
        chunk.delete()
    for _ in range(3):  # what was hidden as one opens a level at a time
        twins.settle()
    assert twins.culled.stats.calls == 1


def test_edits_of_indices_and_sizes(twins):
    twins.culled.trust(twins.program)
    twins.wall()
    far_corner = CUBE.positions.copy()
    far_corner[-3:] = (9, -1, 0), (9, 1, 0), (5, 0, 0)
    edited, grown, _ = twins.chunk(), twins.chunk(indexed=False), twins.chunk(indexed=False)
    for chunk in edited:
        chunk.position, chunk.indices = far_corner.ravel().tolist(), [0, 1, 2] * 12
    twins.settle()
    for chunk in edited:
        chunk.indices = [21, 22, 23] * 12
    twins.frame()
    assert twins.red
    before = twins.red
    for chunk in grown:
        chunk.resize(39)
        chunk.position[-9:], chunk.color[-12:] = (-9, -1, 0, -5, 0, 0, -9, 1, 0), RED * 3
    twins.frame()
    assert twins.red > before
    for chunk in grown:
        chunk.resize(36)
    twins.frame()
    assert twins.red == before


def test_migration_between_groups_and_batches(twins):
    twins.wall()
    cubes, other = twins.cube((5, 0, 0)), Batch()
    twins.settle()
    for cube in cubes:
        cube.batch = other
    twins.frame()
    assert not twins.red
    for cube, batch in zip(cubes, (twins.plain, twins.culled), strict=True):
        cube.batch = batch
    twins.frame()
    assert twins.red
    twins.culled.trust(twins.program)
    chunks, moved = twins.chunk(group=Custom(twins.program)), Custom(twins.program)
    moved.matrix, before = at(-5, 0, 0), twins.red
    twins.settle()
    for chunk, batch in zip(chunks, (twins.plain, twins.culled), strict=True):
        batch.migrate(chunk, gl.GL_TRIANGLES, moved, batch)
    twins.frame()
    assert twins.red > before


def test_an_unknown_shader_is_always_drawn_unless_it_is_given_bounds(twins):
    twins.wall()
    twins.program["shift"] = 5, 0, 0
    seen, hidden = twins.chunk(), twins.chunk((-5, 0, 0))
    twins.settle()
    assert (twins.triangles, twins.red > 0) == (36, True)
    twins.culled.set_bounds(hidden[1], (-0.5,) * 3, (0.5,) * 3)
    twins.settle()
    assert (twins.triangles, twins.red > 0) == (24, True)
    twins.culled.set_bounds(seen[1], (4.5, -0.5, -0.5), (5.5, 0.5, 0.5))
    twins.settle()
    assert (twins.triangles, twins.red > 0) == (24, True)


def test_labels_sprites_and_shapes_are_always_drawn(twins):
    twins.wall()
    twins.cube()
    front, image = Group(1), pyglet.image.ImageData(2, 2, "RGBA", bytes((255, 0, 0, 128)) * 4)
    twins.both(lambda batch: pyglet.sprite.Sprite(image, 0, 0, 7, batch=batch, group=front))
    twins.both(lambda batch: pyglet.text.Label("Hi", -9, -9, 6, batch=batch, group=front))
    twins.both(lambda batch: pyglet.shapes.Rectangle(-9, 0, 4, 1, batch=batch, group=Group(-1)))
    twins.settle()
    assert twins.red
    assert twins.culled.stats.objects_culled + twins.culled.stats.objects_undecided == 1


@pytest.mark.parametrize("state", ["no depth test", "blending", "stencil"])
def test_state_in_which_order_matters(twins, state):
    def prepare():
        gl.glBlendFunc(gl.GL_SRC_ALPHA, gl.GL_ONE_MINUS_SRC_ALPHA)
        for switch in {
            "blending": (gl.GL_DEPTH_TEST, gl.GL_BLEND),
            "stencil": (gl.GL_DEPTH_TEST, gl.GL_STENCIL_TEST),
        }.get(state, ()):
            gl.glEnable(switch)

    twins.cube()
    twins.cube((0, 0, 5), (4, 4, 0.2), (0, 0, 1, 0.5))
    twins.cube((0, 0, -3))
    twins.settle()
    assert twins.triangles == 12
    twins.prepare = prepare
    twins.settle()
    assert twins.triangles == 36
    assert twins.red or state != "blending"


def test_later_orders_are_culled_by_earlier_ones_and_keep_their_sequence(twins):
    twins.culled.trust(twins.program)
    wall, glass = twins.wall(), Custom(twins.program, on=[gl.GL_BLEND], order=1)
    for z, color in ((0, (1, 0, 0, 0.5)), (2, (0, 0, 1, 0.5)), (1, (0, 1, 0, 0.5))):
        twins.chunk((0, 0, z), 0.5, color, glass)
    twins.settle()
    assert twins.triangles == 12
    for cube in wall:
        cube.vertex_lists[0].delete()
    twins.frame()
    assert twins.red


def test_groups_that_set_their_own_state(twins):
    twins.prepare = lambda: None
    twins.culled.trust(twins.program)
    groups = [Custom(twins.program, on=[gl.GL_DEPTH_TEST]) for _ in range(3)]
    twins.chunk((0, 0, 5), (4, 4, 0.2), BLUE, groups[0])
    for group in groups[1:]:
        group.matrix = np.eye(4)
        twins.chunk(group=group)
    twins.settle()
    assert twins.triangles == 12
    groups[1].matrix[3, 0] = 5  # in place
    twins.frame()
    before = twins.red
    groups[2].on = ()
    twins.frame()
    assert twins.red > before > 0


def test_an_unknown_parent_is_set_once_and_may_hold_the_camera(twins):
    class Camera(Group):
        entered = 0

        def set_state(self):
            Camera.entered += 1
            twins.window.view = matrix(look())

        def unset_state(self):
            twins.window.view = Mat4()

    twins.window.view = Mat4()
    twins.wall(group=Camera())
    twins.cube(group=Camera())
    twins.settle()
    Camera.entered = 0
    twins.frame()
    assert (twins.triangles, Camera.entered) == (12, 2)


def test_a_matrix_that_cannot_be_bounded_is_drawn(twins):
    twins.wall()
    cubes = twins.cube()
    twins.settle()
    for cube in cubes:
        cube.matrix = matrix(np.array(at(0, 0, 0.35)).reshape(4, 4) * [0.05, 0.05, 1, 1] @ np.diag([1, 1, 1, 0.1]))
    twins.frame()
    assert (twins.triangles, twins.red > 0) == (24, True)


def test_camera_from_arguments_with_a_key_for_each_view(twins):
    twins.wall()
    twins.cube()
    for _ in range(20):
        for key, eye in (("side", (10, 0, 0)), ("front", (0, 0, 10))):
            twins.window.view = matrix(look(eye))
            twins.frame(look(eye), perspective(), key=key)
    assert twins.triangles == 12


def test_check_names_the_group_at_fault(window):
    twins, group = Twins(window, check=True), Custom(window.program)
    twins.culled.trust(group)
    twins.wall()
    twins.chunk(group=group)
    twins.program["shift"] = 5, 0, 0
    gl.glEnable(gl.GL_DEPTH_TEST)
    with pytest.raises(occlude.CullingError) as raised:
        for _ in range(20):
            window.clear()
            twins.culled.draw()
            window.driver.end_frame()
    assert raised.value.node is group
    twins.culled.release()


def test_release_frees_every_object(twins):
    twins.wall()
    twins.cube()
    twins.plain.draw()
    before = live_objects(twins.driver)
    twins.settle()
    twins.culled.release()
    assert all(count <= before[kind] for kind, count in live_objects(twins.driver).items())


def test_misuse(twins):
    with pytest.raises(ValueError, match="no attribute 'vertices'"):
        twins.culled.trust(twins.program, "vertices")
    with pytest.raises(ValueError, match="in this batch"):
        twins.culled.set_bounds(twins.chunk()[0], (0, 0, 0), (1, 1, 1))
    with pytest.raises(ValueError, match="ring_size"):
        CulledBatch(ring_size=0)


@pytest.mark.parametrize("switch", [gl.GL_DEPTH_TEST, gl.GL_CULL_FACE])
def test_a_group_that_leaves_other_state_behind(twins, switch):
    twins.prepare = lambda: [gl.glEnable(each) for each in (gl.GL_DEPTH_TEST, gl.GL_CULL_FACE)]
    twins.culled.trust(twins.program)
    twins.wall()
    twins.cube()
    twins.cube((0, 0, 10), (3, 3, 3))  # around the camera, so that only its back faces show
    twins.chunk((5, 0, 0), group=Custom(twins.program, on=[switch]))
    twins.settle()
    assert twins.red


def test_a_lone_trusted_group_is_set_once_whatever_it_leaves_behind(twins):
    group = Custom(twins.program, on=[gl.GL_DEPTH_TEST])
    group.shader = group.__dict__.pop("program")  # found under any name
    group.set_state = lambda: (entered.append(1), group.shader.use(), gl.glEnable(gl.GL_DEPTH_TEST))
    group.unset_state = lambda: None
    entered = []
    twins.prepare = lambda: None
    twins.culled.trust(twins.program)
    twins.chunk((0, 0, 5), (4, 4, 0.2), BLUE, group)
    twins.chunk(group=group)
    twins.settle()
    entered.clear()
    twins.frame()
    assert (twins.triangles, len(entered)) == (12, 2)


def test_a_trusted_class_of_parents(twins):
    class Entity(Group):
        __eq__, __hash__ = object.__eq__, object.__hash__

        def set_state(self):
            pass

    twins.culled.trust(Entity)
    for x in np.linspace(-2, 2, 30):
        twins.cube((x, 0, 0), group=Entity())
    twins.wall()
    twins.settle()
    assert twins.triangles == 12


@pytest.mark.parametrize("check", [False, True])
def test_one_of_many_groups_changes_its_state(window, check):
    window.driver.reset()
    twins = Twins(window, check=check)
    twins.culled.trust(twins.program)
    twins.wall()
    groups = [Custom(twins.program, off=[]) for _ in range(40)]
    for group in groups:
        twins.chunk(group=group)
    twins.settle()
    groups[25].off.append(gl.GL_DEPTH_TEST)  # in place, so that nothing announces it
    if check:
        with pytest.raises(occlude.CullingError, match="invalidate"):
            twins.frame()
    twins.culled.invalidate()
    twins.frame()
    assert twins.red
    twins.culled.release()


def test_whose_matrix_counts(twins):
    twins.culled.trust(twins.program)
    twins.wall()
    camera, late = type("Camera", (Group,), {"matrix": at(0, 0, -50)})(), Custom(twins.program)
    twins.chunk((0, 0, 7), 0.3, group=Custom(twins.program, parent=camera))
    twins.chunk(group=late)
    twins.settle()
    before, late.matrix = twins.red, at(5, 0, 0)
    twins.frame()
    assert twins.red > before > 0


def test_empty_lists_and_restart_indices(twins):
    twins.culled.trust(twins.program)
    twins.chunk()
    empty = twins.program.vertex_list_indexed(0, 4, [], twins.culled, position="f", color="f")
    twins.culled.set_bounds(empty, (0, 0, 50), (1, 1, 51))
    gl.glEnable(gl.GL_PRIMITIVE_RESTART)
    for chunk in twins.chunk((3, 0, 0)):
        gl.glPrimitiveRestartIndex(2**31 + chunk.start)
        chunk.indices = [2**31] * 36
    twins.settle()
    gl.glDisable(gl.GL_PRIMITIVE_RESTART)
    assert twins.red


def test_a_group_with_nothing_to_draw_is_still_set(twins):
    class Layer(Group):
        def set_state(self):
            gl.glClear(gl.GL_DEPTH_BUFFER_BIT)

    twins.wall()
    for cube in twins.cube(group=Layer(1)):
        cube.groups[0].visible = False
    twins.cube(group=Group(2))
    twins.settle()
    assert twins.red


def test_a_target_without_depth_is_drawn_with_a_warning(twins):
    target = pyglet.image.Framebuffer()
    target.attach_texture(pyglet.image.Texture.create(160, 120))
    twins.cube()
    target.bind()
    with pytest.warns(UserWarning, match="no depth buffer"):
        twins.frame()
    target.unbind()
    assert twins.triangles == 12


def test_a_recorder_follows_a_batch(twins):
    twins.wall()
    recorder = occlude.Recorder(twins.culled)
    twins.settle()
    recorder.stop()
    assert [phase.name for phase in recorder.frames[-1].phases][:3] == ["update", "harvest", "draw"]
