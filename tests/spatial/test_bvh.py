import numpy as np
import pytest

import occlude
from harness.stage import CUBE
from occlude.shapes import place
from occlude.spatial import boxes
from occlude.spatial.bvh import OBJECTS

RNG = np.random.default_rng(0)
LAYOUTS = {
    "scattered": RNG.uniform(-99, 99, (3000, 3)),
    "identical": np.zeros((1000, 3)),
    "on a line": np.arange(1000)[:, None] * [1.0, 0, 0],
    "exponential": 1.05 ** np.arange(700)[:, None] * [1.0, 1, 1],
}


def checked_depth(scene):
    """Checks that the hierarchy holds each shown item once, in tight boxes."""
    bvh, depth, leaves = scene.updated_objects().bvh, 0, []
    nodes = bvh.occupied(bvh.roots)
    while len(nodes):
        leaves += nodes[nodes > 0].tolist()
        for node in nodes[nodes < 0]:
            below = bvh.leaves(np.array([node]))
            assert (bvh.boxes[node] == bvh.boxes[below].max(axis=0)).all()
            assert bvh.load[node, OBJECTS] == len(below)
        nodes, depth = bvh.below(nodes), depth + 1
    assert sorted(leaves) == bvh.occupied(np.arange(bvh.capacity)).tolist()
    return depth


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_layout_gives_a_shallow_tight_tree(layout):
    scene = occlude.Scene()
    scene.add_many(CUBE, place(LAYOUTS[layout]))
    assert checked_depth(scene) <= 20


def test_splits_fall_in_the_gaps_and_a_floor_stays_near_the_root():
    scene = occlude.Scene()
    blocks = np.stack(np.mgrid[:7, :1, :5], -1).reshape(-1, 1, 3) * 40
    scene.add_many(CUBE, place((blocks + RNG.uniform(0, 20, (35, 30, 3))).reshape(-1, 3)))
    scene.add(CUBE, transform=place(scale=(900, 1, 900)))
    bvh = scene.updated_objects().bvh
    inner = ~np.arange(bvh.trees[0].inner_count)
    low, high = boxes.to_corners(bvh.boxes[inner[bvh.count[inner] <= 15]])
    assert ((high - low).max(axis=1) < 22).mean() > 0.97


def test_buildings_and_props_get_trees_of_their_own():
    scene = occlude.Scene()
    scene.add_many(CUBE, place(LAYOUTS["scattered"][:100], 20))
    scene.add_many(CUBE, place(LAYOUTS["scattered"]))
    assert sorted(tree.size for tree in scene.updated_objects().bvh.trees) == [100, 3000]


def test_a_new_renderer_builds_the_hierarchy_before_its_first_frame(make_stage):
    scene = occlude.Scene()
    scene.add_many(CUBE, place(LAYOUTS["scattered"]))
    make_stage(scene=scene)
    assert scene.table.objects.bvh.trees


def test_growing_one_node_at_a_time_leaves_the_large_tree_alone():
    scene = occlude.Scene()
    scene.add_many(CUBE, place(LAYOUTS["scattered"]))
    bvh = scene.updated_objects().bvh
    large = bvh.trees[0]
    for spot in LAYOUTS["scattered"][:400]:
        scene.add(CUBE, transform=place(spot))
        scene.updated_objects()
    assert bvh.trees[0] is large
    assert len(bvh.trees) <= 4
    checked_depth(scene)


def test_small_moves_refit_and_a_shuffle_rebuilds():
    scene = occlude.Scene()
    crowd = scene.add_many(CUBE, place(LAYOUTS["scattered"]))
    bvh = scene.updated_objects().bvh
    first = bvh.trees[0]
    crowd.transforms = place(LAYOUTS["scattered"] + RNG.uniform(-0.2, 0.2, (3000, 3)))
    checked_depth(scene)
    assert bvh.trees[0] is first
    crowd.transforms = RNG.permutation(crowd.transforms)
    checked_depth(scene)
    assert bvh.trees[0] is not first


def test_churn_reuses_slots_and_keeps_the_order_short():
    scene, crowds = occlude.Scene(), []
    for _ in range(100):
        crowds.append(scene.add_many(CUBE, place(RNG.uniform(-9, 9, (60, 3)))))
        if len(crowds) > 5:
            crowds.pop(RNG.integers(5)).remove()
        items = scene.updated_objects()
    assert items.used <= 7 * 60
    assert len(items.bvh.order) <= 10 * 60
    checked_depth(scene)


def test_objects_that_move_leave_the_tree_of_those_that_do_not():
    rng, scene = np.random.default_rng(0), occlude.Scene()
    crowd = scene.add_many(CUBE, place(rng.uniform(-300, 300, (10_000, 3))))
    checked_depth(scene)
    bvh, movers = scene.table.objects.bvh, np.arange(0, 10_000, 20)
    (still,) = bvh.trees
    for _ in range(4):
        crowd.move(movers, place(rng.uniform(-900, 900, (len(movers), 3))))
        checked_depth(scene)
    assert still in bvh.trees
    assert (still.live, still.stretched) == (10_000 - len(movers), 0)
