"""A node's bounds are right straight after an edit, and reading them applies no edit."""

import numpy as np
import pytest

import occlude
from harness.stage import CUBE
from occlude.shapes import place
from support.level import LEVEL


def test_bounds_before_and_after_the_update_agree():
    rng, scene = np.random.default_rng(0), occlude.Scene()

    def somewhere():
        return place(rng.uniform(-9, 9, 3), rng.uniform(0.5, 2, 3), rng.uniform(0, 360))

    top = scene.add(transform=somewhere())
    middle = scene.add(CUBE, transform=somewhere(), parent=top, margin=0.5)
    crowd = scene.add_many(CUBE, [somewhere() for _ in range(5)], parent=middle)
    leaves = [
        scene.add(CUBE, transform=somewhere(), parent=middle, margin=0.25),
        scene.add(LEVEL, transform=somewhere(), parent=top),
        scene.add(bounds=[(1, 2, 3), (2, 4, 6)], transform=somewhere(), parent=top),
        scene.add(CUBE, transform=place((900, 0, 0)), parent=top, visible=False),
    ]
    bvh = scene.table.objects.bvh
    for node in (top, middle, crowd, *leaves):
        node.transform = somewhere()
        crowd.add_instances(somewhere())
        version = bvh.version
        early = [each.world_bounds for each in scene]
        assert bvh.version == version
        assert np.array(scene.bounds) == pytest.approx(np.array(early[0]), abs=1e-3)
        for each, found in zip(scene, early, strict=True):
            boxes = bvh.boxes[bvh.occupied(scene.table.slots_below(each._row))]
            expected = boxes.max(axis=0) if len(boxes) else np.zeros(6)
            assert np.r_[-found[0], found[1]] == pytest.approx(expected, abs=1e-3)
