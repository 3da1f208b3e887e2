"""Light, fog and cut-outs."""

import pickle
import weakref

import numpy as np
import pytest

import occlude
from harness.stage import CUBE, look, orthographic, paint
from occlude.shapes import place, quad


def centre(stage, view=None):
    stage.frame(view)
    return stage.color[60, 80, :3].astype(int)


def test_fog_grows_with_distance_and_culling_goes_on(stage):
    stage.wall(material=paint(1, 0, 0))
    hidden = stage.ball()
    assert centre(stage).tolist() == [255, 0, 0]
    stage.scene.fog = occlude.Fog((0, 0, 1), 2.9, 10.9)
    assert np.allclose(centre(stage), [191, 0, 64], atol=1)
    stage.assert_culled(hidden)
    assert centre(stage, look((0, 0, 30))).tolist() == [0, 0, 255]
    stage.scene.fog = None
    assert centre(stage).tolist() == [255, 0, 0]


def test_the_sun_and_the_sky_have_colours(plain_stage):
    plain_stage.scene.add(CUBE)
    plain_stage.scene.light = occlude.Light((0, 1, 0), 0.4, color=(1, 0, 0), ambient_color=(0, 0, 2), dimming=0)
    assert np.allclose(centre(plain_stage, look((0, 9, 0.1))), [153, 0, 204], atol=1)


def test_an_orthographic_view_is_not_dimmed_or_brightened(plain_stage):
    plain_stage.scene.add(CUBE, material=occlude.Material((0.6, 0.6, 0.6)))
    plain_stage.scene.light = occlude.Light((0, 0, 1), ambient=0)
    plain_stage.projection = orthographic()
    assert centre(plain_stage).tolist() == [153] * 3


def test_walls_in_the_shade_differ_by_direction_and_depth(plain_stage):
    plain_stage.scene.add(CUBE, transform=place(scale=4))
    eyes = [(-6, 0, 0), (0, 0, -6), (0, -6, 0.1), (-12, 0, 0)]
    west, north, below, farther = (centre(plain_stage, look(eye)).mean() for eye in eyes)
    assert north - 10 > west > below + 10 and west > farther + 6


@pytest.mark.parametrize("normal", [(0, 1, 0), (0, -1, 0), (0, 0, 0), None])
@pytest.mark.parametrize("order", [[0, 1, 2], [2, 1, 0]])
def test_a_two_sided_floor_is_lit_from_above_whatever_its_winding_and_normals(plain_stage, order, normal):
    floor = occlude.Mesh([(-9, 0, 9), (9, 0, 9), (0, 0, -9)], order, normal and [normal] * 3)
    plain_stage.scene.add(floor, material=occlude.Material(double_sided=True))
    plain_stage.scene.light = occlude.Light((0, 1, 0), ambient=0.2, dimming=0)
    assert centre(plain_stage, look((0, 3, 3))).tolist() == [255] * 3


def fence(alpha=255):
    """White wires on see-through black, which cover 23%."""
    rows, columns = np.indices((64, 64))
    is_wire = (rows % 16 < 2) | (columns % 16 < 2)
    return occlude.Texture(np.uint8(is_wire[..., None] * (255, 255, 255, alpha)))


def fence_panel(repeats):
    panel = quad(20, 20)
    return occlude.Mesh(panel.positions, panel.indices, uvs=panel.uvs * repeats)


@pytest.mark.parametrize("repeats", [0.9, 3.7, 5.3, 13, 47, 900])
@pytest.mark.parametrize(("alpha", "cutoff"), [(255, 0.5), (120, 0.25)])
def test_a_fence_keeps_its_coverage_and_its_colour(plain_stage, repeats, alpha, cutoff):
    stage = plain_stage
    stage.projection = orthographic()
    stage.frame()
    look_of_it = paint(1, 1, 1, texture=fence(alpha), alpha_mode="mask", alpha_cutoff=cutoff)
    stage.scene.add(fence_panel(repeats), material=look_of_it)
    stage.frame()
    covered = stage.depth < 1
    assert 0.19 < covered.mean() < 0.3
    assert stage.color[covered, :3].min() > 250


def test_distant_fences_add_up_and_stay_exact(stage):
    stage.projection = orthographic()
    look_of_it = paint(1, 1, 1, texture=fence(), alpha_mode="mask")
    stage.scene.add_many(fence_panel(99), place([(0, 0, -z) for z in range(4)]), material=look_of_it)
    stage.settle(rounds=1)
    assert (stage.depth < 1).mean() > 0.55


def test_a_blended_texture_has_no_dark_rim(plain_stage):
    plain_stage.projection = orthographic()
    plain_stage.wall((0, 0, -5), (40, 40, 1), material=paint(1, 1, 1))
    plain_stage.scene.add(fence_panel(0.5), material=paint(1, 1, 1, texture=fence(), alpha_mode="blend"))
    plain_stage.frame()
    assert plain_stage.color[..., :3].min() > 250


@pytest.mark.parametrize(
    "make",
    [
        lambda: occlude.Fog((1, 1, 1), 5, 5),
        lambda: occlude.Fog((1, 1, 1), 0, np.inf),
        lambda: occlude.Fog((200, 200, 200), 0, 9),
        lambda: occlude.Light(color=(1, -1, 0)),
        lambda: occlude.Light(dimming=2),
        lambda: occlude.Shader(displacement=-1),
        lambda: setattr(occlude.Scene(), "fog", (1, 1, 1)),
    ],
)
def test_bad_values(make):
    with pytest.raises((ValueError, TypeError)):
        make()


def test_a_dissolve_makes_few_copies_of_its_texture_and_keeps_none():
    texture = fence()
    steps = [paint(1, 1, 1, texture=texture, alpha_mode="mask", alpha_cutoff=c) for c in np.linspace(0.1, 1, 99)]
    copies = weakref.WeakSet(each.premultiplied_texture for each in steps)
    assert 1 < len(copies) <= 16
    assert pickle.loads(pickle.dumps(steps[0])).alpha_cutoff == 0.1
    del steps
    assert not copies
