import numpy as np
import pytest

import occlude
from occlude import shapes
from occlude.scene import surfaces
from occlude.shapes import place
from support.triangles import edit, random_scene, sheet, world_triangles


def survives_clipping(polygon, low, high):
    for axis in range(3):
        for limit, sign in ((low[axis], 1), (high[axis], -1)):
            kept = []
            for a, b in zip(polygon, [*polygon[1:], *polygon[:1]], strict=True):
                depth_a, depth_b = sign * (a[axis] - limit), sign * (b[axis] - limit)
                if depth_a >= 0:
                    kept.append(a)
                if depth_a * depth_b < 0:
                    kept.append(a + (b - a) * depth_a / (depth_a - depth_b))
            polygon = kept
    return bool(polygon)


@pytest.mark.parametrize("seed", range(2))
def test_overlaps_agree_with_clipping_every_triangle_through_edits(seed, monkeypatch):
    monkeypatch.setattr(surfaces, "SCANS_BEFORE_TREE", 3)
    rng = np.random.default_rng(seed)
    scene = random_scene(rng)
    found = 0
    for layers in (3, 1, 2):
        corners, owners = world_triangles(scene, layers)
        lows, highs = corners.min(axis=1), corners.max(axis=1)
        for centre in corners[rng.integers(len(corners), size=25), 0] + rng.normal(size=(25, 3)) * 0.4:
            half = rng.uniform(0, 1, 3) ** 2 * 1.5
            low, high = centre - half, centre + half
            near = ((lows <= high) & (highs >= low)).all(axis=1).nonzero()[0]
            wanted = {owners[index] for index in near if survives_clipping(list(corners[index]), low, high)}
            nodes = scene.overlapping(low, high, layers)
            assert sorted(map(id, nodes)) == sorted({id(node) for node, _ in wanted})
            for crowd in (node for node in nodes if isinstance(node, occlude.Instances)):
                numbers = crowd.overlapping(low, high)
                assert numbers.tolist() == sorted(number for node, number in wanted if node is crowd)
            found += len(nodes)
        edit(scene, rng)
    assert found > 40


def test_a_mesh_is_its_surface_and_bounds_are_solid():
    scene = occlude.Scene()
    bounds = (-5, -5, -5), (5, 5, 5)
    room = scene.add(shapes.box((10, 10, 10)))
    solids = [scene.add(bounds=bounds), scene.add(lambda frame: None, bounds=bounds)]
    scene.add(lambda frame: None, never_cull=True)
    assert scene.overlapping((-1, -1, -1), (1, 1, 1)) == solids
    assert scene.overlapping((5, -1, -1), (6, 1, 1)) == [room, *solids]
    assert scene.overlapping((5.001, -1, -1), (6, 1, 1)) == []


def test_a_volume_turns_with_its_node_and_its_margin_does_not_count():
    scene = occlude.Scene()
    zone = scene.add(bounds=((-4, -1, -1), (4, 1, 1)), transform=place(yaw=45), margin=3)
    assert scene.overlapping((2, 0, -2), (2, 0, -2)) == [zone]
    assert scene.overlapping((1, -1, 1), (3, 1, 3)) == []


def test_lines_and_points_count():
    scene = occlude.Scene()
    line, dots = (scene.add(occlude.Mesh([(0, 0, 0), (4, 4, 4)], mode=mode)) for mode in ("lines", "points"))
    assert scene.overlapping((1, 1, 1), (2, 2, 2)) == [line]
    assert scene.overlapping((3, 3, 3), (5, 5, 5)) == [line, dots]
    assert scene.overlapping((0, 2, 0), (1, 3, 4)) == []


def test_a_box_may_be_infinite():
    scene = occlude.Scene()
    assert scene.overlapping([-np.inf] * 3, [np.inf] * 3) == []
    nodes = [scene.add(shapes.box(), transform=place((3 * x, 0, 0)), visible=x > 0) for x in range(70)]
    assert scene.overlapping([-np.inf] * 3, [np.inf] * 3) == nodes[1:]
    assert scene.overlapping((6.1, -np.inf, 0.1), (6.2, np.inf, 0.2)) == [nodes[2]]


@pytest.mark.parametrize("height", [1, 0])
def test_a_large_mesh_far_away_is_precise(height, monkeypatch):
    monkeypatch.setattr(surfaces, "SCANS_BEFORE_TREE", 0)
    scene = occlude.Scene()
    far = np.array([1e8, 3e7 + 0.1, -1e8])
    floor = scene.add(sheet(40), transform=np.diag([1, height, 1, 1]) @ place(far), never_cull=True)
    for bottom, wanted in ((-1e-5, [floor]), (1e-5, [])):
        assert scene.overlapping(np.add(far, (7.2, bottom, 7.2)), np.add(far, (7.3, 1, 7.3))) == wanted


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (((0, 0), (1, 1, 1)), "low must be three numbers"),
        (((0, 0, 0), (1, np.nan, 1)), "high must be three numbers"),
        (((0, 0, 0), None), "high must be three numbers"),
        (((0, 2, 0), (1, 1, 1)), "low corner above"),
        (((0, 0, 0), (1, 1, 1), "all"), "layers must be a mask"),
    ],
)
def test_bad_boxes_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        occlude.Scene().overlapping(*arguments)
