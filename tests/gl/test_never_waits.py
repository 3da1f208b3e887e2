"""No frame waits, however late answers are, and lateness does not turn culling off."""

import ctypes

import numpy as np
import pytest

from harness.host import live_objects
from harness.late import RESULT
from harness.stage import CUBE, look, paint
from occlude.shapes import place
from support import programs


def crowded(stage):
    stage.wall(size=(7, 7, 0.2))
    spots = np.random.default_rng(1).uniform((-9, -6, -30), (9, 6, 0), (1500, 3))
    stage.scene.add_many(CUBE, place(spots, 0.4))
    return stage


@pytest.mark.parametrize("delay", range(9))
@pytest.mark.parametrize("ring_size", [1, 3])
def test_culls_at_every_latency(driver, make_stage, delay, ring_size):
    driver.reset(delay)
    stage = crowded(make_stage(ring_size=ring_size))
    for frame in range(40):
        stats = stage.frame(look((frame * 0.005, 0, 10)))
        assert stats.frames_in_flight <= ring_size
    assert stage.triangles < stats.triangles / 10
    assert stats.latency in {delay, max(delay, 1)}


def test_a_gpu_that_never_answers_still_culls(driver, make_stage):
    driver.reset(delay=10**9)
    stage = crowded(make_stage())
    for _ in range(30):
        stage.frame()
    assert stage.triangles < stage.stats.triangles / 5


def test_no_read_blocks_where_queries_finish_out_of_order(driver, make_stage):
    driver.out_of_order = True
    stage = crowded(make_stage())
    stage.settle(rounds=15)
    assert stage.triangles < stage.stats.triangles / 10
    assert stage.stats.latency == 1


def test_query_names_are_recycled(driver, make_stage):
    driver.reset(delay=2)
    stage = crowded(make_stage())
    stage.settle()
    names = live_objects(driver)["Query"]
    stage.settle(rounds=15)
    assert live_objects(driver)["Query"] == names


@pytest.mark.parametrize("delay", [0, 2, 8])
def test_counts_become_what_the_gpu_drew(driver, make_stage, delay):
    driver.reset(delay)
    stage = crowded(make_stage(ring_size=4))
    stage.ball((0, 0, -3), material=paint(1, 1, 1, 0.5))
    frames = [(stage.frame(look((x, 0, 10))), stage.triangles) for x in np.linspace(0, 9, 25)]
    assert frames[-1][0].objects_undecided or not delay
    stage.settle(rounds=1)
    for stats, triangles in frames:
        assert (stats.triangles_drawn, stats.triangles_undecided) == (triangles, 0)
        assert stats.objects_drawn + stats.objects_culled == stats.objects


def test_the_late_driver_notices_a_blocking_read(driver):
    driver.reset(delay=1)
    function = {name: driver.load_opengl_function(name) for name in ("glBeginQuery", "glGetQueryObjectuiv")}
    query = driver.create("glGenQueries")
    ctypes.CFUNCTYPE(None, ctypes.c_uint, ctypes.c_uint)(function["glBeginQuery"])(0x8C2F, query)
    driver.call("glEndQuery", 0x8C2F)
    read = ctypes.CFUNCTYPE(None, ctypes.c_uint, ctypes.c_uint, ctypes.c_void_p)(function["glGetQueryObjectuiv"])
    read(query, RESULT, (ctypes.c_uint * 1)())
    assert driver.faults == {"blocking read": 1}


def test_on_a_driver_that_really_stops_at_3_3(driver):
    """Mesa obeys these variables, and raises GL errors for later features."""
    driver.skip_unless_it_can_be_held_back()
    later = "draw_indirect multi_draw_indirect base_instance query_buffer_object clip_control draw_buffers_blend"
    hidden = " ".join(f"-GL_ARB_{name}" for name in [*later.split(), "ES3_compatibility"])
    chosen = "hostile_host or glass or instances_behind or (random_scenes and not 1)"
    programs.run(
        "-m", "pytest", "-q", "-p", "no:cacheprovider", "-k", f"({chosen}) and not gl33 and not frustum and not batch",
        MESA_GL_VERSION_OVERRIDE="3.3", MESA_GLSL_VERSION_OVERRIDE="330", MESA_EXTENSION_OVERRIDE=hidden,
    )  # fmt: skip
