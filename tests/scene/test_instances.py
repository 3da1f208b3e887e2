"""Adding, removing and recolouring some of a node's instances."""

import numpy as np
import pytest

import occlude
from harness.stage import CUBE, orthographic, paint
from occlude.shapes import place
from support.level import LEVEL


def xs(crowd):
    return crowd.transforms[:, 3, 0].tolist()


def row(*numbers):
    return place([(x, 0, 0) for x in numbers])


@pytest.mark.parametrize("mesh", [CUBE, LEVEL], ids=["whole", "split"])
def test_they_behave_like_a_list(mesh):
    rng, scene = np.random.default_rng(0), occlude.Scene()
    crowd, expected, fresh = scene.add_many(mesh, row(0, 1), data=[0, 1]), [0, 1], 2
    parts = scene.object_count // 2
    for _ in range(150):
        if rng.random() < 0.5:
            new = list(range(fresh, fresh := fresh + rng.integers(4)))
            numbers = crowd.add_instances(row(*new) if new else [], data=np.reshape(new, (-1, 1)))
            assert numbers.tolist() == list(range(len(expected), len(expected) + len(new)))
            expected += new
        elif expected:
            gone = rng.integers(len(expected), size=rng.integers(3))
            crowd.remove_instances(gone)
            expected = np.delete(expected, gone).tolist()
        assert xs(crowd) == crowd.data.ravel().tolist() == expected
        if rng.random() < 0.3:
            assert scene.object_count == parts * len(expected)


def test_each_keeps_its_colour_and_its_answer(stage):
    stage.projection = orthographic(half=6)
    crowd = stage.scene.add_many(CUBE, row(-4, -2, 0), material=paint(1, 1, 1))

    def colours():
        stage.frame()
        return [tuple(stage.color[60, 80 + 10 * x, :3] // 255) for x in (-4, -2, 0, 2)]

    white, black, red, blue = (1, 1, 1), (0, 0, 0), (1, 0, 0), (0, 0, 1)
    assert colours() == [white, white, white, black]
    crowd.recolor(2, red)
    assert colours() == [white, white, red, black]
    crowd.remove_instances([True, False, False])
    crowd.add_instances(place((2, 0, 0)), colors=blue)
    crowd.add_instances(place((60, 0, 0)))
    assert colours() == [black, white, red, blue]
    assert stage.renderer.visible_instances(crowd).tolist() == [True, True, True, False]
    crowd.recolor([0, 2], [blue, white])
    crowd.move(3, place((-4, 0, 0)))
    assert colours() == [white, blue, red, white]
    assert crowd.colors[:, :3].tolist() == [[*each] for each in (blue, red, white, white)]


def test_bad_input_changes_nothing():
    crowd = occlude.Scene().add_many(CUBE, row(0, 1), data=[5, 6])
    for edit, message in (
        (lambda: crowd.remove_instances([0, 2]), "out of range"),
        (lambda: crowd.remove_instances(0.5), "whole numbers"),
        (lambda: crowd.remove_instances({0, -1}), "out of range"),
        (lambda: crowd.recolor([0, 1], [(1, 0, 0)] * 3), "2 x RGB"),
        (lambda: crowd.recolor(0, (2, 0, 0)), "between 0 and 1"),
        (lambda: crowd.add_instances(np.zeros((2, 3))), "shape"),
        (lambda: crowd.add_instances(row(3), data=[[1, 2]]), "as before"),
        (lambda: crowd.add_instances(row(3), colors=[(1, 1, 1)] * 2), "1 x RGB"),
    ):
        with pytest.raises(ValueError, match=message):
            edit()
    assert (xs(crowd), crowd.colors) == ([0, 1], None)
