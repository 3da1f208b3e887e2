import numpy as np
import pytest
from pyrr import matrix44

import occlude
from occlude.camera import CameraPath
from occlude.levels import tour
from occlude.shapes import box, place


def test_view_is_pyrrs_look_at():
    eye, target = np.array([1.0, 2, 3]), np.array([-4.0, 0.5, 9])
    assert np.allclose(occlude.Camera(eye, target).view, matrix44.create_look_at(eye, target, np.array([0.0, 1, 0])))


def test_looking_straight_down():
    assert np.allclose(np.array([0, 0, 0, 1]) @ occlude.Camera((0, 5, 0), (0, 0, 0)).view, [0, 0, -5, 1])


def test_turning_stops_at_the_pole():
    camera = occlude.Camera()
    camera.turn(90, 0)
    assert np.allclose([camera.forward, camera.right], [(-1, 0, 0), (0, 0, -1)])
    camera.turn(0, 200)
    assert np.allclose(camera.forward, (0, 1, 0))


@pytest.mark.parametrize(
    "options", [{"near": 0}, {"far": 0.01}, {"fov": 180}, {"position": (1, 2)}, {"target": (0, 0, 0)}]
)
def test_bad_cameras(options):
    with pytest.raises(ValueError, match=r"camera|position"):
        occlude.Camera(**options)


def test_a_path_faces_where_it_goes():
    path = CameraPath.through([(0, 0, 0), (10, 0, 0), (10, 0, 10)], speed=2)
    assert path.duration == 10
    assert np.allclose([path.camera(2).position, path.camera(2).forward], [(4, 0, 0), (1, 0, 0)])
    assert np.allclose([path.camera(99).position, path.camera(99).forward], [(10, 0, 10), (0, 0, 1)])


def test_few_frames_are_spread_along_the_whole_path():
    path = CameraPath.through([(0, 0, 0), (30, 0, 0)], speed=1)
    assert [(burst[0], len(burst)) for burst in path.bursts(58, 20)] == [(0, 20), (10, 19), (20, 19)]
    assert [len(burst) for burst in path.bursts(1801, 20)] == [1801]


def test_a_tour_goes_through_the_doorway_at_eye_height():
    scene = occlude.Scene()
    slabs = [((0, -0.5, 0), (40, 1, 20)), ((0, 2, -2.5), (0.3, 4, 15)), ((0, 2, 8.5), (0.3, 4, 3))]
    slabs += [((x, 2, 0), (0.3, 4, 20)) for x in (-20, 20)] + [((0, 2, z), (40, 4, 0.3)) for z in (-10, 10)]
    for centre, size in slabs:
        scene.add(box(size), transform=place(centre))
    x, y, z = tour(scene).poses[:, :3].T
    assert x.min() < -10 < 10 < x.max()
    assert np.allclose(y, 1.7)
    assert 5 < z[np.abs(x).argmin()] < 7


@pytest.mark.parametrize("size", [1e-3, 1, 500])
def test_a_tour_circles_a_model_of_any_size(make_stage, size):
    stage = make_stage()
    stage.ball(size=size)
    camera = tour(stage.scene).camera(aspect=4 / 3)
    stage.projection = camera.projection
    stage.frame(camera.view)
    assert stage.red_pixels() > 1000
