"""A node's position, rotation, scale and user, and the attributes that it lacks."""

import numpy as np
import pytest

import occlude
from occlude.shapes import box, place

QUARTER_LEFT = (0, 0.5**0.5, 0, 0.5**0.5)


def test_the_parts_make_up_the_transform():
    node = occlude.Scene().add(box())
    node.position, node.rotation, node.scale = (1, 2, 3), np.multiply(QUARTER_LEFT, 7), (2, 3, 4)
    assert np.allclose(node.transform, place((1, 2, 3), (2, 3, 4), yaw=90))
    assert np.allclose(node.rotation, QUARTER_LEFT)
    assert np.allclose(node.world_bounds, [(-1, 0.5, 2), (3, 3.5, 4)])


@pytest.mark.parametrize("seed", range(8))
def test_a_matrix_is_taken_apart(seed):
    rng = np.random.default_rng(seed)
    scene = occlude.Scene()
    source, copy = scene.add(), scene.add()
    source.position, source.rotation = rng.normal(size=3), rng.normal(size=4)
    source.scale = rng.uniform(0.1, 3, 3) * rng.choice([-1, 1, 1, 0] if seed > 3 else [-1, 1], 3)
    whole = scene.add(transform=source.transform)
    copy.position, copy.rotation, copy.scale = whole.position, whole.rotation, whole.scale
    assert np.allclose(copy.transform, source.transform, atol=1e-5)


def test_a_rotation_outlasts_a_scale_of_zero_also_in_a_copy():
    model = occlude.Scene()
    node = model.add(name="part")
    node.rotation, node.scale, node.position = QUARTER_LEFT, 0, (1, 0, 0)
    for each in (node, occlude.Scene().add(model).find("part")):
        each.scale = 1, -1, 1
        assert np.allclose(each.transform, place((1, 0, 0), (1, -1, 1), yaw=90))
        assert each.scale.tolist() == [1, -1, 1]


def test_moving_keeps_a_shear():
    sheared = np.eye(4)
    sheared[1, 0] = 0.5
    node = occlude.Scene().add(transform=sheared)
    node.position = 1, 2, 3
    assert np.array_equal(node.transform[:3], sheared[:3])


@pytest.mark.parametrize(
    ("name", "value"),
    [("position", (1, 2)), ("position", (1e30, 0, 0)), ("rotation", (0, 0, 0, 0)), ("rotation", 90), ("scale", "big")],
)
def test_bad_values_change_nothing(name, value):
    node = occlude.Scene().add()
    with pytest.raises(ValueError, match=name):
        setattr(node, name, value)
    assert np.array_equal(node.transform, np.eye(4))


def test_a_hit_leads_to_the_games_own_object():
    model, scene = occlude.Scene(), occlude.Scene()
    model.add(box(), parent=model.add())
    first, second = (scene.add(model, transform=place((x, 0, 0))) for x in (0, 5))
    first.user = enemy = []
    assert scene.raycast((0, 9, 0), (0, -1, 0)).node.user is enemy
    assert second.children[0].user is None


def test_an_empty_group_passes_on_what_happened_while_it_was_empty():
    scene = occlude.Scene()
    top = scene.add()
    socket = scene.add(parent=scene.add(parent=top))
    for x in (3, 8):
        scene.updated_objects()
        top.position, top.visible = (x, 0, 0), x == 3
        scene.updated_objects()
        node = scene.add(box(), parent=socket)
        assert scene.bounds[1][0] == (3.5 if x == 3 else 0)
        node.remove()


def test_a_misspelt_attribute_is_an_error():
    scene = occlude.Scene()
    for holder in (scene, scene.add(), scene.add_many(box(), [np.eye(4)])):
        with pytest.raises(AttributeError, match="foog"):
            holder.foog = 1


def test_instances_are_moved_by_a_set_of_numbers():
    crowd = occlude.Scene().add_many(box(), place(np.zeros((3, 3))))
    crowd.move({2, 0}, place([(1, 0, 0), (2, 0, 0)]))
    assert crowd.transforms[:, 3, 0].tolist() == [1, 0, 2]


def test_the_parts_are_given_to_add_and_changed_in_place():
    node = occlude.Scene().add(box(), position=(1, 2, 3), rotation=QUARTER_LEFT, scale=2, user="me")
    node.position += (1, 0, 0)
    node.scale *= 2
    assert np.allclose(node.transform, place((2, 2, 3), 4, yaw=90)) and node.user == "me"
    assert type(node.position + 1) is np.ndarray and type(node.position.sum()) is np.float64
    with pytest.raises(ValueError, match="read-only"):
        node.position[0] = 9
    with pytest.raises(TypeError, match="either"):
        occlude.Scene().add(transform=np.eye(4), scale=2)


def test_a_model_takes_the_layers_of_its_parent_and_the_draw_distance_of_its_group():
    model, scene = occlude.Scene(), occlude.Scene()
    model.add(box(), name="plain")
    model.add(box(), name="special", layers=8)
    copy = scene.add(model, parent=scene.add(layers=2), draw_distance=30)
    assert [(node.layers, node.draw_distance) for node in copy.children] == [(2, 30), (8, 30)]
