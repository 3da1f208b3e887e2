"""One scene added to another."""

import numpy as np
import pytest

import occlude
from harness.stage import CUBE, paint
from occlude.shapes import place


def test_a_copy_shares_meshes_and_is_edited_by_itself():
    model, level = occlude.Scene(), occlude.Scene()
    body = model.add(CUBE, name="body", transform=place((1, 0, 0)), material=paint(1, 0, 0), data=[7], layers=2)
    legs = model.add_many(CUBE, place(np.eye(3)), colors=np.eye(3), parent=body, name="legs")
    legs.remove_instances(0)
    model.add(CUBE, visible=False)
    one = level.add(model, transform=place((0, 10, 0)), name="one")
    other = level.add(model, layers=4)
    assert (one.name, level.object_count) == ("one", 6)
    copy = one.children[0]
    assert (copy.name, copy.mesh, copy.material, copy.data.tolist(), copy.layers) == (
        "body",
        CUBE,
        body.material,
        [[7]],
        2,
    )
    assert np.array(one.world_bounds) == pytest.approx(np.add(model.bounds, (0, 10, 0)), abs=1e-4)
    assert (copy.children[0].colors == legs.colors).all()
    assert other.children[0].children[0].layers == 4
    copy.children[0].remove_instances(0)
    assert (legs.count, level.object_count) == (2, 5)


def test_a_scene_can_be_added_to_itself_but_takes_no_material():
    scene = occlude.Scene()
    scene.add(CUBE)
    scene.add(scene)
    with pytest.raises(TypeError, match="set the rest on its nodes"):
        scene.add(scene, material=paint(1, 0, 0))
    assert scene.object_count == 2
