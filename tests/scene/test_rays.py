import gc
import threading
import weakref

import numpy as np
import pytest

import occlude
from occlude import shapes
from occlude.levels.city import city
from occlude.scene import raycast, surfaces
from occlude.shapes import place
from occlude.spatial import ray_walk
from support.triangles import edit, random_scene, sheet, soup, world_triangles

DOWN, AHEAD = (0, -1, 0), (0, 0, -1)


def every_triangle(corners, origins, directions):
    """The distance, triangle and normal for each ray, by the side of each edge that it passes on."""
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    areas = np.linalg.norm(normals, axis=1)
    ends = np.roll(corners, 1, axis=1)
    edges = np.concatenate([np.cross(corners, ends), ends - corners], axis=2)  # in Plücker coordinates
    sides = np.c_[directions, np.cross(origins, directions)] @ edges.transpose(1, 2, 0)
    with np.errstate(all="ignore"):
        distances = ((normals * corners[:, 0]).sum(axis=1) - origins @ normals.T) / (directions @ normals.T)
    is_hit = ((sides > 0).all(axis=0) | (sides < 0).all(axis=0)) & (distances >= 0) & (areas > 1e-12)
    distances = np.where(is_hit, distances, np.inf)
    first = distances.argmin(axis=1)
    return distances.min(axis=1), first, normals[first] / np.maximum(areas[first, None], 1e-300)


def one_by_one(scene, origins, directions, *arguments):
    origins, directions = np.broadcast_arrays(np.atleast_2d(origins), np.atleast_2d(directions))
    hits = [scene.raycast(*ray, *arguments) for ray in zip(origins, directions, strict=True)]
    nowhere = np.full(3, np.nan)
    rows = [
        (True, hit.node, -1 if hit.instance is None else hit.instance, hit.point, hit.normal, hit.distance, hit.front)
        if hit
        else (False, None, -1, nowhere, nowhere, np.inf, False)
        for hit in hits
    ]
    return raycast.Hits(*map(np.array, zip(*rows, strict=True)))


def at_once(scene, origins, directions, *arguments):
    """Repeated, since a few rays are traced singly, and get no trees for large meshes."""
    origins, directions = np.broadcast_arrays(np.atleast_2d(origins), np.atleast_2d(directions))
    copies = -(-30 // len(origins))
    hits = scene.raycast_many(np.tile(origins, (copies, 1)), np.tile(directions, (copies, 1)), *arguments)
    return raycast.Hits(*(getattr(hits, name)[: len(origins)] for name in hits.__slots__))


@pytest.fixture(params=[one_by_one, at_once])
def cast(request):
    return request.param


def rays_towards(targets, rng):
    """Some of them run in the plane of two axes, or along one."""
    directions = rng.normal(size=targets.shape)
    directions[::5, 0] = directions[::10, 1] = 0
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    return targets - directions * rng.uniform(0, 15, (len(targets), 1)), directions


def assert_agrees(cast, scene, rng, reach=np.inf, layers=3):
    corners, owners = world_triangles(scene, layers)
    targets = rng.permutation(world_triangles(scene)[0][:, 0])[:150]
    origins, directions = rays_towards(targets + rng.normal(size=targets.shape) * 0.4, rng)
    distances, triangles, normals = every_triangle(corners, origins, directions)
    distances[distances > reach] = np.inf
    met = distances < np.inf
    assert 5 < met.sum() < len(met)
    hits = cast(scene, origins, directions * 7, reach, layers)
    assert hits.hit.tolist() == met.tolist()
    assert hits.distance == pytest.approx(distances, abs=1e-4)
    assert hits.point[met] == pytest.approx(origins[met] + distances[met, None] * directions[met], abs=1e-4)
    facing = -normals * np.sign((normals * directions).sum(axis=1, keepdims=True))
    assert hits.normal[met] == pytest.approx(facing[met], abs=1e-3)
    wanted = [owners[triangle] if is_met else (None, None) for triangle, is_met in zip(triangles, met, strict=True)]
    assert hits.node.tolist() == [node for node, _ in wanted]
    assert hits.instance.tolist() == [-1 if number is None else number for _, number in wanted]
    assert np.isnan(hits.point[~met]).all() and np.isnan(hits.normal[~met]).all()


@pytest.mark.parametrize("seed", range(3))
def test_rays_agree_with_a_test_of_every_triangle_through_edits(cast, seed):
    rng = np.random.default_rng(seed)
    scene = random_scene(rng)
    for reach, layers in ((np.inf, 3), (9.0, 3), (np.inf, 2)):
        assert_agrees(cast, scene, rng, reach, layers)
        edit(scene, rng)


def test_the_sizes_of_blocks_and_strides_change_no_answer(monkeypatch):
    for name, value in (("VISITS_PER_BLOCK", 16), ("MOST_HELD_VISITS", 40), ("FIRST_STRIDE", 0.1)):
        monkeypatch.setattr(ray_walk, name, value)
    monkeypatch.setattr(raycast, "RAYS_PER_TRACE", 74)
    rng = np.random.default_rng(9)
    assert_agrees(at_once, random_scene(rng), rng)


def test_a_hit_says_where_and_what():
    scene = occlude.Scene()
    crate = scene.add(shapes.box((2, 2, 2)), transform=place((0, 0, -5)))
    hit = scene.raycast((0.5, 0, 0), (0, 0, -10))
    assert (hit.node, hit.instance, hit.distance) == (crate, None, 4.0)
    assert (hit.point.tolist(), hit.normal.tolist()) == ([0.5, 0, -4], [0, 0, 1])
    from_inside = scene.raycast((0, 0, -5), AHEAD)
    assert (from_inside.distance, from_inside.normal.tolist()) == (1.0, [0, 0, 1])
    assert scene.raycast((0, 0, 0), AHEAD, 4.0)
    assert scene.raycast((0, 0, 0), AHEAD, 3.999) is None
    assert scene.raycast((0, 0, 0), (0, 0, 1)) is None
    assert scene.raycast((0, 0, 0), (0, 0, -1e-200)).distance == scene.raycast((0, 0, 0), (0, 0, -1e200)).distance == 4


def test_one_origin_direction_or_distance_serves_for_all():
    scene = occlude.Scene()
    scene.add(sheet(4))
    origins = [(1, height, 1) for height in range(1, 7)]
    assert scene.raycast_many(origins, DOWN).distance.tolist() == [1, 2, 3, 4, 5, 6]
    assert scene.raycast_many((1, 2, 1), [DOWN, (0, 1, 0)]).hit.tolist() == [True, False]
    reach = np.array([9, 1, 9, 3, 9, 5.0])
    assert scene.raycast_many(origins, DOWN, reach).hit.tolist() == [True, False] * 3
    assert reach.tolist() == [9, 1, 9, 3, 9, 5]
    assert scene.raycast_many([], DOWN).point.shape == (0, 3)


def test_an_empty_scene_is_missed(cast):
    scene = occlude.Scene()
    assert not cast(scene, (0, 0, 0), AHEAD).hit.any()
    scene.add(shapes.box(), visible=False)
    assert not cast(scene, (0, 0, 3), AHEAD).hit.any()


@pytest.mark.parametrize("never_cull", [False, True])
def test_no_ray_slips_through_a_shared_edge_or_corner(cast, never_cull):
    rng = np.random.default_rng(0)
    mesh = sheet(34, rng)
    scene = occlude.Scene()
    world = place((1e4, -37.3, 0.1), yaw=33, scale=0.7)
    scene.add(mesh, transform=world, never_cull=never_cull)
    assert (scene.object_count == 1) == never_cull
    corners = mesh.positions[mesh.indices].astype(float)
    corners = rng.permutation(corners[(np.abs(corners[:, :, ::2] - 17) < 17).all(axis=(1, 2))])[:100]
    targets = np.r_[corners[:, 0], (corners[:, 0] + corners[:, 1]) / 2] @ world[:3, :3] + world[3, :3]
    offsets = rng.uniform((-1, 4, -1), (1, 9, 1), targets.shape)
    offsets[::2, ::2] = 0
    assert cast(scene, targets + offsets, -offsets).point == pytest.approx(targets, abs=1e-4)


def test_no_ray_slips_between_tiles_that_meet_only_within_float32(cast):
    scene = occlude.Scene()
    spots = np.indices((9, 1, 9)).reshape(3, -1).T * 0.7
    scene.add_many(shapes.box((0.7, 0.2, 0.7)), place(spots))
    for offset in ((0.35, 1, 0), (0.35, 1, 0.35)):
        origins = spots[(spots < 5).all(axis=1)] + offset
        assert cast(scene, origins, DOWN).distance == pytest.approx(0.9)


def test_a_ray_along_a_surface_passes(cast):
    scene = occlude.Scene()
    scene.add(sheet(4))
    assert not cast(scene, [(-1, 0, 1), (-1, 0, 0.3)], (1, 0, 0.1)).hit.any()


def test_triangles_without_area_are_missed(cast):
    scene = occlude.Scene()
    scene.add(occlude.Mesh([(0, 0, 0), (1, 1, 0), (3, 3, 0), (1, 1, 0), (1, 1, 0), (1, 1, 0)]))
    scene.add(shapes.box(), transform=place((1, 1, 0), scale=0))
    scene.add(shapes.box(), transform=np.diag([0, 0, 0, 1]) + np.outer([1, 0, 0, 0], [5, 5, 0, 0]))
    assert not cast(scene, (1, 1, 5), AHEAD).hit.any()


def test_a_flattened_mesh_is_hit(cast):
    scene = occlude.Scene()
    scene.add(shapes.sphere(1), transform=np.diag([3, 0, 3, 1]))
    hits = cast(scene, [(1, 2, 1), (0, 5, 0), (3, 2, 3)], DOWN)
    assert hits.distance == pytest.approx([2, 5, np.inf], abs=1e-6)
    assert hits.normal[:2] == pytest.approx(np.array([[0, 1, 0]] * 2))


@pytest.mark.parametrize("far", [1e5, 1e8])
def test_rays_are_as_precise_far_from_the_origin(cast, far):
    rng = np.random.default_rng(0)
    origins, directions = rays_towards(rng.uniform(-4, 4, (60, 3)), rng)
    scene = occlude.Scene()
    node = scene.add_many(soup(rng, 50), place(rng.uniform(-4, 4, (60, 3)), yaw=rng.uniform(0, 360, 60)))
    near = cast(scene, origins, directions)
    shift = far * np.array([1, -0.31, 0.77])
    node.transform = place(shift)
    hits = cast(scene, origins + shift, directions)
    assert near.hit.sum() > 20
    assert hits.instance.tolist() == near.instance.tolist()
    assert hits.distance == pytest.approx(near.distance, abs=1e-5)


@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_rays_work_in_any_unit(cast, scale):
    scene = occlude.Scene()
    scene.add(shapes.box(), transform=place(scale=scale))
    origins = np.array([(0.49, 0, 2), (0.51, 0, 2)]) * scale
    assert cast(scene, origins, AHEAD).distance / scale == pytest.approx([1.5, np.inf])


def test_only_triangles_stop_a_ray_whatever_their_material(cast):
    scene = occlude.Scene()
    bounds = (-1, -1, -1), (1, 1, 1)
    scene.add(lambda frame: None, bounds=bounds)
    scene.add(lambda frame: None, never_cull=True)
    scene.add(bounds=bounds)
    for mode in ("lines", "points"):
        scene.add(occlude.Mesh([(0, 0, 0), (0, 1, 0), (1, 0, 0), (-1, -1, 0)], mode=mode))
    wall = scene.add(shapes.box(), transform=place((0, 0, -5)))
    clear = occlude.Texture(np.zeros((1, 1, 4), np.uint8))
    for mode in ("opaque", "mask", "blend"):
        wall.material = occlude.Material(texture=clear, alpha_mode=mode)
        assert cast(scene, (0, 0, 5), AHEAD).node.tolist() == [wall]


def test_instances_keep_the_users_numbers(cast):
    scene = occlude.Scene()
    crowd = scene.add_many(sheet(20), place([(30 * number, 0, 0) for number in range(4)]))
    assert scene.object_count > 4
    origins = [(30 * number + 19, 1, 19) for number in range(5)]
    assert cast(scene, origins, DOWN).instance.tolist() == [0, 1, 2, 3, -1]
    crowd.remove_instances(1)
    assert cast(scene, origins, DOWN).instance.tolist() == [0, -1, 1, 2, -1]
    crowd.add_instances(place((120, 0, 0)))
    assert cast(scene, origins, DOWN).instance.tolist() == [0, -1, 1, 2, 3]


def test_during_a_frame_rays_see_the_scene_that_is_being_drawn(cast):
    scene = occlude.Scene()
    crate = scene.add(shapes.box())
    crowd = scene.add_many(shapes.box(), place([(2, 0, 0), (4, 0, 0)]))
    origins = [(x, 3, 0) for x in (0, 2, 4)]
    with scene.table.edits_paused():
        crate.remove()
        crowd.remove_instances(0)
        hits = cast(scene, origins, DOWN)
        assert (hits.node.tolist(), hits.instance.tolist()) == ([crate, crowd, crowd], [-1, -1, 0])
    assert cast(scene, origins, DOWN).node.tolist() == [None, None, crowd]


def test_a_dropped_mesh_frees_its_tree_for_the_next():
    rng = np.random.default_rng(0)
    scene = occlude.Scene()
    node = scene.add(sheet(8))
    first = weakref.ref(node.mesh)
    for height in range(20):
        mesh = sheet(8, rng)
        node.mesh = occlude.Mesh(mesh.positions * (1, 0, 1) + (0, height, 0), mesh.indices)
        assert at_once(scene, (3.3, 50, 2.1), DOWN).distance == pytest.approx(50 - height)
    assert len(surfaces.mesh_trees_of(scene.table.objects).trees.packets) < 100
    table = weakref.ref(scene.table)
    del scene, node
    gc.collect()
    assert first() is table() is None


def test_a_large_mesh_gets_a_tree_only_once_it_has_lasted():
    scene = occlude.Scene()
    scene.add(sheet(40), never_cull=True)
    trees = surfaces.mesh_trees_of(scene.table.objects).trees
    for _ in range(surfaces.SCANS_BEFORE_TREE):
        assert scene.raycast((7.3, 2, 9.1), DOWN).distance == 2
    assert len(trees.packets) == 1
    assert scene.raycast((7.3, 2, 9.1), DOWN).distance == 2
    assert len(trees.packets) > 1


def test_rays_never_see_half_of_another_threads_edit(cast):
    scene = occlude.Scene()
    done = threading.Event()
    floors = [scene.add(sheet(4))]

    def replace_floors():
        while not done.wait(1e-4):
            with scene.lock:
                floors.pop().remove()
                floors.append(scene.add(sheet(4)))

    thread = threading.Thread(target=replace_floors)
    thread.start()
    try:
        distances = [cast(scene, (1.2, 3, 1.4), DOWN).distance.item() for _ in range(60)]
    finally:
        done.set()
        thread.join()
    assert set(distances) == {3}


@pytest.mark.parametrize(
    ("method", "arguments", "message"),
    [
        ("raycast", ((0, 0), DOWN), "origin must be three numbers"),
        ("raycast", ((0, np.nan, 0), DOWN), "origin must be finite"),
        ("raycast", ((0, 0, 0), "down"), "direction must be an array of numbers"),
        ("raycast", ((0, 0, 0), (0, 0, 0)), "direction must not be zero"),
        ("raycast", ((0, 0, 0), DOWN, -1), "max_distance must be 0 or more"),
        ("raycast", ((0, 0, 0), DOWN, np.nan), "max_distance must be 0 or more"),
        ("raycast", ((0, 0, 0), DOWN, None), "max_distance must be 0 or more"),
        ("raycast", ((0, 0, 0), DOWN, 1, -1), "layers must be a mask"),
        ("raycast_many", (np.zeros((3, 2)), DOWN), r"origins must have the shape \(n, 3\)"),
        ("raycast_many", (np.zeros((3, 3)), [DOWN, DOWN]), "3 origins but 2 directions"),
        ("raycast_many", ((0, 0, 0), [DOWN, (0, 0, 0)]), r"directions\[1\] must not be zero"),
        ("raycast_many", (np.zeros((3, 3)), DOWN, [1, 2]), "one for each ray"),
    ],
)
def test_bad_rays_are_refused(method, arguments, message):
    with pytest.raises(ValueError, match=message):
        getattr(occlude.Scene(), method)(*arguments)


@pytest.mark.parametrize("pitch", [-90, 0, 25])
def test_a_cameras_ray_stays_on_its_pixel(pitch):
    camera = occlude.Camera((3, 4, 5), yaw=70, pitch=pitch, fov=75, aspect=1.3)
    for x, y in ((0, 0), (400, 300), (799.5, 12.5)):
        origin, direction = camera.ray(x, y, (800, 600))
        assert origin.tolist() == [3, 4, 5]
        assert np.linalg.norm(direction) == pytest.approx(1)
        clip = np.append(origin + 9 * direction, 1) @ camera.view @ camera.projection
        assert clip[3] > 0
        assert (clip[:2] / clip[3] + 1) * (400, 300) == pytest.approx([x, y], abs=1e-6)


def test_rays_through_pixels_find_what_is_drawn_there(make_stage):
    level = city(2)
    camera = level.path.camera(aspect=4 / 3)
    size = 64, 48
    stage = make_stage(scene=level.scene)
    stage.retarget(size)
    stage.projection = camera.projection
    stage.frame(camera.view)
    drawn = stage.depth[::-1].ravel()
    directions = [camera.ray(x + 0.5, y + 0.5, size)[1] for y, x in np.ndindex(size[::-1])]
    hits = level.scene.raycast_many(camera.position, directions)
    clip = np.c_[hits.point, np.ones(len(directions))] @ camera.view @ camera.projection
    depths = np.where(hits.hit, (clip[:, 2] / clip[:, 3] + 1) / 2, 1)
    assert hits.hit.mean() > 0.5
    assert np.isclose(depths, drawn, rtol=0, atol=2e-5).mean() > 0.99  # GL snaps corners to a grid


@pytest.mark.parametrize(
    ("arguments", "message"),
    [((1, 1, (0, 600)), "size must be"), ((1, 1, 800), "size must be"), ((np.nan, 1, (8, 6)), "x and y must be")],
)
def test_a_camera_refuses_a_bad_point_or_size(arguments, message):
    with pytest.raises(ValueError, match=message):
        occlude.Camera().ray(*arguments)


@pytest.mark.parametrize("mirror", [1, -1])
def test_a_hit_says_which_side_it_met(mirror):
    scene = occlude.Scene()
    scene.add(occlude.shapes.box(), scale=(mirror, 1, 1))
    origins = [(0, 0, 5), (0, 0, 0), (9, 9, 9)]
    assert scene.raycast_many(origins, (0, 0, -1)).front.tolist() == [True, False, False]
    assert [scene.raycast(origin, (0, 0, -1)).front for origin in origins[:2]] == [True, False]
