import numpy as np
import pyrr
import pytest

import occlude
from harness.stage import BALL, CUBE, look, orthographic, perspective
from occlude.shapes import place

NAN = np.full((4, 4), np.nan)


@pytest.fixture
def scene():
    return occlude.Scene()


def corners(bounds):
    return [corner.round(9).tolist() for corner in bounds]


def test_children_follow_their_parent(scene):
    room = scene.add(transform=place((10, 0, 0)), name="room")
    crate = scene.add(CUBE, transform=place((0, 0, -2)), parent=room)
    scene.add_many(CUBE, place([(0, 5, 0)]), parent=crate)
    assert corners(scene.bounds) == [[9.5, -0.5, -2.5], [10.5, 5.5, -1.5]]
    room.transform = place(yaw=90)
    assert crate.world_transform[3].round(9).tolist() == [-2, 0, 0, 1]
    assert corners(room.world_bounds) == [[-2.5, -0.5, -0.5], [-1.5, 5.5, 0.5]]
    assert (crate.parent, room.children, scene.children, scene.find("room")) == (room, [crate], [room], room)


def test_reparenting_keeps_the_local_transform(scene):
    deep = scene.add(transform=place((1, 0, 0)), parent=scene.add(transform=place((1, 0, 0))))
    crate = scene.add(CUBE)
    lid = scene.add(CUBE, parent=crate)
    crate.parent = deep
    assert corners(lid.world_bounds)[0] == [1.5, -0.5, -0.5]
    crate.parent = None
    assert corners(lid.world_bounds)[0] == [-0.5, -0.5, -0.5]


def test_hiding_and_removing_take_the_children_along(scene):
    room = scene.add()
    crate = scene.add(CUBE, parent=room)
    scene.add(BALL)
    room.visible = False
    assert (scene.object_count, crate.visible) == (1, True)
    room.visible = True
    assert scene.triangle_count == 12 + BALL.triangle_count
    room.remove()
    assert (scene.object_count, crate.removed, len(list(scene))) == (1, True, 1)


def test_instances_move_and_change_in_number(scene):
    crowd = scene.add_many(CUBE, place(np.zeros((3, 3))).astype(np.float32))
    crowd.move([1], [place((1e7 + 0.25, 0, 0))])
    assert scene.bounds[1][0] == 1e7 + 0.75
    crowd.transforms = place(np.ones((5, 3)))
    assert (crowd.count, scene.object_count, corners(scene.bounds)[0]) == (5, 5, [0.5] * 3)
    crowd.transforms = []
    assert corners(scene.bounds) == [[0] * 3] * 2


def test_arrays_are_copied_in_and_read_only_out(scene):
    matrix = np.eye(4)
    crate = scene.add(CUBE, transform=matrix)
    matrix[3, 0] = 9
    assert crate.transform[3, 0] == 0
    with pytest.raises(ValueError, match="read-only"):
        crate.transform[3, 0] = 9


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_matrices_of_pyrr_pyglet_and_plain_lists(scene):
    from pyglet.math import Mat4, Vec3

    moved = [Mat4.from_translation(Vec3(1, 2, 3)), pyrr.Matrix44.from_translation([1, 2, 3])]
    for matrix in (*moved, place((1, 2, 3)).ravel().tolist()):
        assert scene.add(transform=matrix).transform[3].tolist() == [1, 2, 3, 1]
    assert scene.add_many(CUBE, [moved[0]] * 2).transforms[1, 3].tolist() == [1, 2, 3, 1]


def test_a_chain_of_thousands_of_nodes(scene):
    top = node = scene.add()
    for _ in range(3000):
        node = scene.add(CUBE, transform=place((1, 0, 0)), parent=node)
    assert scene.bounds[1][0] == 3000.5
    top.remove()
    assert scene.object_count == 0


def removed(scene):
    node = scene.add()
    node.remove()
    return node


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda scene, node: scene.add(CUBE, transform=NAN), "NaN"),
        (lambda scene, node: scene.add(CUBE, transform=place((1, 2, 3)).T), "transposed"),
        (lambda scene, node: scene.add(CUBE, transform=perspective()), "not affine"),
        (lambda scene, node: scene.add(CUBE, transform=np.eye(3)), "4x4"),
        (lambda scene, node: scene.add(CUBE, transform="up"), "numbers"),
        (lambda scene, node: scene.add("cube"), "Mesh or a callable"),
        (lambda scene, node: scene.add(CUBE, material=(1, 0, 0)), "Material"),
        (lambda scene, node: scene.add(CUBE, parent=removed(scene)), "removed"),
        (lambda scene, node: scene.add(CUBE, parent=occlude.Scene().add()), "another scene"),
        (
            lambda scene, node: scene.add_many(CUBE, [np.eye(4), place((1, 2, 3)).T]),
            r"transforms\[1\] looks transposed",
        ),
        (lambda scene, node: scene.add_many(CUBE, np.eye(4)), r"\(n, 4, 4\)"),
        (lambda scene, node: scene.add_many(CUBE, [np.eye(4)], colors=np.ones((2, 3))), "colors"),
        (lambda scene, node: setattr(node, "transform", NAN), "NaN"),
        (lambda scene, node: setattr(node, "transforms", [np.eye(4), NAN]), "NaN"),
        (lambda scene, node: setattr(node, "mesh", None), "Mesh"),
        (lambda scene, node: setattr(node, "parent", node), "cycle"),
        (lambda scene, node: setattr(node.parent, "parent", node), "cycle"),
        (lambda scene, node: node.move([2], [np.eye(4)]), "out of range"),
        (lambda scene, node: scene.add(print), "needs bounds"),
        (lambda scene, node: scene.add(print, bounds=[(1, 1, 1), (0, 0, 0)]), "low corner above"),
        (lambda scene, node: scene.add(CUBE, transparent=True), "alpha_mode"),
        (lambda scene, node: scene.add(CUBE, order=2), "never_cull"),
        (lambda scene, node: setattr(node, "margin", -1), "margin"),
        (lambda scene, node: setattr(node, "layers", 2**32), "layers"),
        (lambda scene, node: setattr(node, "data", np.ones((3, 4))), "data"),
        (lambda scene, node: setattr(scene, "light", None), "Light"),
        (lambda scene, node: removed(scene).remove(), "removed"),
        (lambda scene, node: setattr(removed(scene), "transform", np.eye(4)), "removed"),
    ],
)
def test_bad_edits_name_their_cause_and_change_nothing(scene, edit, message):
    group = scene.add()
    crowd = scene.add_many(CUBE, place([(0, 0, 0), (4, 0, 0)]), parent=group)
    with pytest.raises((ValueError, TypeError), match=message):
        edit(scene, crowd)
    assert (list(scene), crowd.parent, group.parent, scene.object_count) == ([group, crowd], group, None, 2)
    assert corners(scene.bounds) == [[-0.5] * 3, [4.5, 0.5, 0.5]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"indices": [0, 1, 3]}, "index 3 is out of range"),
        ({"indices": [0, 1, -1]}, "index -1 is out of range"),
        ({"indices": [0, 1]}, "3 indices each"),
        ({"indices": [[0, 1, 2, 0]] * 3}, "3 indices each"),
        ({"indices": [0.0, 1.5, 2.0]}, "integers"),
        ({"indices": []}, "empty"),
        ({"positions": NAN[:3, :3]}, "positions must be finite"),
        ({"positions": np.eye(3) * 1e60}, "positions must be finite"),
        ({"normals": np.ones((2, 3))}, "normals has 2 rows"),
        ({"uvs": np.ones((3, 3))}, "uvs must have the shape"),
        ({"colors": np.full((3, 3), 200)}, "between 0 and 1"),
        ({"mode": "quads"}, "mode"),
    ],
)
def test_bad_meshes(arguments, message):
    with pytest.raises(ValueError, match=message):
        occlude.Mesh(**({"positions": np.eye(3)} | arguments))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [({"ring_size": 0}, "ring_size"), ({"ring_size": 1.5}, "ring_size"), ({"engine": "fast"}, "engine must be one of")],
)
def test_bad_renderer_options(scene, arguments, message):
    with pytest.raises(ValueError, match=message):
        occlude.Renderer(scene, **arguments)


@pytest.mark.parametrize(
    ("view", "projection", "message"),
    [
        (look().T, perspective(), "view looks transposed"),
        (look(), perspective().T, "projection looks transposed"),
        (look(), orthographic().T, "projection looks transposed"),
        (perspective(), look(), "view is not affine"),
        (NAN, perspective(), "view must be finite"),
        (look(), np.zeros(16), "projection is singular"),
        (place(scale=0), perspective(), "view is singular"),
    ],
)
def test_bad_cameras(plain_stage, view, projection, message):
    plain_stage.ball()
    plain_stage.target.clear()
    with pytest.raises(ValueError, match=message):
        plain_stage.renderer.draw(view, projection)
    plain_stage.frame()
    assert plain_stage.red_pixels()


def test_edits_without_draws_do_not_pile_up(scene):
    crowd = scene.add_many(CUBE, [])
    for count in range(1000, 1100):
        crowd.transforms = place(np.zeros((count, 3)))
    assert scene.table.objects.used < 6000
    assert scene.object_count == 1099
