"""PyGLM's matrices mean what they mean in GLSL."""

import numpy as np
import pytest
from pyglm import glm

import occlude
from harness.stage import CUBE, look, perspective

TURN = glm.rotate(glm.radians(90), (0, 0, 1))


@pytest.mark.parametrize("matrix", [TURN, glm.translate((1, 2, 3)) * TURN, glm.dmat4(TURN)])
def test_a_transform(matrix):
    expected = list(glm.mat4(matrix) * glm.vec4(1, 0, 0, 1))
    scene = occlude.Scene()
    stacks = ([matrix], (matrix,), glm.array(matrix), [np.eye(4), matrix])
    found = [
        scene.add(CUBE, transform=matrix).transform,
        *(scene.add_many(CUBE, each).transforms[-1] for each in stacks),
    ]
    for transform in found:
        assert np.array([1, 0, 0, 1]) @ transform == pytest.approx(expected, abs=1e-6)


def test_a_camera(plain_stage):
    stage = plain_stage
    stage.ball((2, 1, 0))
    stage.frame(look((3, 4, 10)))
    expected = stage.color
    stage.projection = glm.perspective(glm.radians(60), 4 / 3, 0.1, 1000)
    assert np.array(stage.projection.to_list()) == pytest.approx(perspective(), abs=1e-5)
    stage.frame(glm.lookAt((3, 4, 10), (0, 0, 0), (0, 1, 0)))
    assert stage.red_pixels()
    assert (stage.color != expected).any(axis=2).sum() <= 2
