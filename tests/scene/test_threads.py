"""Edits from other threads, while frames are drawn."""

import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import occlude
from harness.stage import CUBE, paint
from occlude.shapes import place
from support.programs import ROOT


@pytest.fixture(autouse=True)
def eager_switching():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(interval)


def while_drawing(stage, *jobs, each_frame=lambda stats: None):
    with ThreadPoolExecutor(len(jobs)) as pool:
        running = [pool.submit(job) for job in jobs]
        while not all(job.done() for job in running):
            stage.target.clear()
            each_frame(stage.renderer.draw(stage.view, stage.projection))
            stage.renderer.visible_nodes()
            stage.driver.call("glFinish")
            stage.driver.end_frame()
        return [job.result() for job in running]


@pytest.mark.parametrize("engine", ["queries", "indirect"])
def test_nothing_is_lost(driver, make_stage, engine):
    driver.skip_unless_it_runs(engine)
    stage = make_stage(engine)
    stage.tied_pixels = 4
    scene = stage.scene
    crowd = scene.add_many(CUBE, [])

    def edit(seed):
        rng, kept = np.random.default_rng(seed), []
        for number in range(750):
            spot = place(rng.uniform(-4, 4, 3), 0.1)
            node = scene.add(occlude.Mesh(CUBE.positions, CUBE.indices), material=paint(*rng.random(3)))
            node.transform = spot
            assert np.mean(node.world_bounds, axis=0) == pytest.approx(spot[3, :3])
            crowd.add_instances(place(rng.uniform(-4, 4, 3), 0.1))
            if number % 3:
                kept.append(node)
            else:
                node.remove()
                crowd.remove_instances(0)
        return kept

    kept = while_drawing(stage, lambda: edit(0), lambda: edit(1))
    assert set(scene) == {crowd, *kept[0], *kept[1]}
    assert (crowd.count, stage.frame().objects) == (1000, 2000)


def test_edits_under_the_lock_appear_together(plain_stage):
    scene = plain_stage.scene

    def swap_pairs():
        pair = []
        for _ in range(300):
            with scene.lock:
                for node in pair:
                    node.remove()
                pair = [scene.add(CUBE), scene.add(CUBE)]

    counts = set()
    while_drawing(plain_stage, swap_pairs, each_frame=lambda stats: counts.add(stats.objects))
    assert counts <= {0, 2}


def test_a_worker_loads_a_file_into_the_scene(plain_stage):
    level = ROOT / "assets" / "village.glb"
    while_drawing(plain_stage, lambda: plain_stage.scene.add(occlude.load(level)))
    plain_stage.tied_pixels = 4
    assert plain_stage.frame().triangles == occlude.load(level).triangle_count
