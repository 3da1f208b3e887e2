"""What materials look like. The other tests compare engines, and would miss a fault that all share."""

import numpy as np
import pytest

import occlude
from harness.stage import BALL, CUBE, look, paint
from occlude import shapes
from occlude.shapes import place

SQUARE = shapes.quad(8, 8)
QUADRANTS = np.uint8([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (255, 255, 0)]])


def centre(stage):
    stage.frame()
    return stage.color[60, 80].tolist()


def test_colours_multiply(plain_stage):
    mesh = occlude.Mesh(SQUARE.positions, SQUARE.indices, colors=[(1, 0.5, 1)] * 4)
    crowd = plain_stage.scene.add_many(mesh, [np.eye(4)], colors=[(1, 1, 0.25)], material=paint(0.8, 1, 1))
    assert centre(plain_stage) == pytest.approx([204, 128, 64, 255], abs=1)
    crowd.colors, crowd.material = None, paint(0, 1, 1)
    assert centre(plain_stage) == pytest.approx([0, 128, 255, 255], abs=1)


def test_a_texture_is_upright(plain_stage):
    plain_stage.scene.add(SQUARE, material=paint(1, 1, 1, texture=occlude.Texture(QUADRANTS, smooth=False)))
    plain_stage.frame()
    assert (plain_stage.color[np.ix_([40, 80], [60, 100])][..., :3] == QUADRANTS).all()


@pytest.mark.parametrize(("wrap", "column"), [("repeat", 0), ("clamp", 1), ("mirror", 1)])
def test_texture_wrapping(plain_stage, wrap, column):
    mesh = occlude.Mesh(SQUARE.positions, SQUARE.indices, uvs=[(1.2, 0.2)] * 4)
    plain_stage.scene.add(mesh, material=paint(1, 1, 1, texture=occlude.Texture(QUADRANTS, wrap=wrap, smooth=False)))
    assert centre(plain_stage)[:3] == QUADRANTS[0, column].tolist()


def test_back_faces_need_a_double_sided_material_and_are_lit_as_their_own_side(plain_stage):
    node = plain_stage.scene.add(SQUARE)
    front = centre(plain_stage)
    node.transform = place(yaw=180)
    assert centre(plain_stage) == [0, 0, 0, 0]
    node.material = occlude.Material(double_sided=True)
    assert centre(plain_stage) == front


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [102, 0, 153]),
        ({"alpha_mode": "opaque"}, [255, 0, 0]),
        ({"alpha_mode": "mask"}, [0, 0, 255]),
        ({"alpha_mode": "mask", "alpha_cutoff": 0.3}, [255, 0, 0]),
    ],
)
def test_alpha_modes(plain_stage, options, expected):
    plain_stage.scene.add(SQUARE, material=paint(1, 0, 0, 0.4, **options))
    plain_stage.scene.add(SQUARE, transform=place((0, 0, -1)), material=paint(0, 0, 1))
    assert centre(plain_stage) == pytest.approx([*expected, 255], abs=1)


def test_the_side_towards_the_sun_is_brighter(plain_stage):
    plain_stage.scene.add(BALL, transform=place(scale=8))
    for x, bright, dark in ((1, 110, 50), (-1, 50, 110)):
        plain_stage.scene.light = occlude.Light((x, 0, 0), ambient=0.3)
        plain_stage.frame()
        assert plain_stage.color[60, bright, 0] > plain_stage.color[60, dark, 0] + 60


@pytest.mark.parametrize("scale", [(4, 4, 4), (-4, 4, 4), (6, 3, -2)])
@pytest.mark.parametrize("mirrored_view", [False, True])
def test_flat_shading_mirroring_and_stretching_agree_with_plain_normals(make_stage, scale, mirrored_view):
    pictures = []
    for mesh, size in ((CUBE, np.abs(scale)), (CUBE, scale), (occlude.Mesh(CUBE.positions, CUBE.indices), scale)):
        stage = make_stage()
        stage.scene.add(mesh, transform=place(scale=size, yaw=20))
        stage.frame(look((6, 5, 8)) @ np.diag([-1 if mirrored_view else 1, 1, 1, 1]))
        pictures.append(stage.color.astype(int))
    assert len(np.unique(pictures[0][..., 0])) >= 3
    for picture in pictures[1:]:
        assert (np.abs(picture - pictures[0]) > 1).mean() < 0.001


def test_meshes_survive_the_buffers_being_repacked(plain_stage):
    plain_stage.ball(size=3)
    plain_stage.frame()
    expected = plain_stage.color
    for segments in range(3, 60, 4):
        extra = plain_stage.scene.add(shapes.sphere(segments=segments))
        plain_stage.frame()
        extra.remove()
        assert (plain_stage.color == expected).all()


@pytest.mark.parametrize(
    "make",
    [
        lambda: occlude.Material((255, 0, 0)),
        lambda: occlude.Material((1, 0)),
        lambda: occlude.Material(alpha_mode="add"),
        lambda: occlude.Material(texture="wall.png"),
        lambda: occlude.Texture(np.zeros((4, 4, 3))),
        lambda: occlude.Texture(QUADRANTS, wrap="tile"),
        lambda: occlude.Light((0, 0, 0)),
    ],
)
def test_bad_materials(make):
    with pytest.raises((ValueError, TypeError), match="must"):
        make()
