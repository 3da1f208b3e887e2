"""What an edit uploads and rebuilds does not depend on the rest of the scene."""

import numpy as np
import pytest

import occlude
from harness.stage import CUBE, paint
from occlude import tuning
from occlude.gl import buffers
from occlude.shapes import merge, place, sphere
from occlude.spatial.free_ranges import FreeRanges

SPOTS = np.random.default_rng(0).uniform((-40, -30, -90), (40, 30, 0), (20_000, 3))
BALL = sphere(segments=12)


def own_ball():
    return occlude.Mesh(BALL.positions, BALL.indices)


@pytest.fixture
def uploaded(monkeypatch):
    """The bytes that have been copied into buffers that are kept."""
    sizes, copy = [], buffers.copy

    def counting(context, source, target, size, *offsets):
        sizes.append(size)
        copy(context, source, target, size, *offsets)

    for module in ("buffers", "range_buffer"):
        monkeypatch.setattr(f"occlude.gl.{module}.copy", counting)
    return sizes


@pytest.mark.parametrize("engine", ["queries", "indirect"])
def test_single_edits_in_a_large_scene(driver, make_stage, uploaded, engine):
    driver.skip_unless_it_runs(engine)
    stage = make_stage(engine)
    stage.tied_pixels = 4
    crowd = stage.scene.add_many(CUBE, place(SPOTS, 0.2))
    balls = [stage.scene.add(own_ball(), transform=place(spot)) for spot in SPOTS[:300]]
    stage.settle(rounds=2)
    for edit in (
        lambda: crowd.remove_instances(77),
        lambda: crowd.add_instances(place((0, 0, 3))),
        lambda: crowd.recolor(5, (1, 0, 0)),
        lambda: (balls.pop().remove(), stage.ball()),
    ):
        uploaded.clear()
        edit()
        stage.frame()
        assert 0 < sum(uploaded) < 80_000


def test_geometry_grows_over_several_frames_and_is_reused(plain_stage, uploaded, monkeypatch):
    monkeypatch.setattr(tuning, "BYTES_COPIED_A_FRAME", 2**16)
    stage = plain_stage
    stage.projection[0, 0] /= 4
    live = [stage.scene.add(own_ball(), transform=place(spot)) for spot in SPOTS[:300]]
    stage.frame()
    vertices = stage.renderer.pipeline._held.gpu_scene.geometry._vertices
    first_size = vertices.buffer.size
    for spot in SPOTS[300:380]:
        uploaded.clear()
        live.append(stage.scene.add(own_ball(), transform=place(spot)))
        stage.frame()
        assert max(uploaded) <= 2**16
    grown_size = vertices.buffer.size
    assert grown_size > first_size
    before = stage.color.copy()
    for number in range(len(live)):
        live[number].mesh = own_ball()
        if number % 30 == 29:
            stage.frame()
    assert vertices.buffer.size == grown_size
    assert (stage.color == before).all()


def test_free_ranges_never_overlap_and_join_again():
    rng, ranges, taken = np.random.default_rng(0), FreeRanges(), []
    for _ in range(2000):
        if taken and rng.random() < 0.48:
            ranges.give_back(*taken.pop(rng.integers(len(taken))))
        else:
            size = int(rng.integers(1, 40))
            taken.append((ranges.take(size), size))
        edges = [edge for start, size in sorted(taken) for edge in (start, start + size)]
        assert edges == sorted(edges)
        assert ranges.end == max(edges, default=0)
    for each in taken:
        ranges.give_back(*each)
    assert ranges.take(10**6) == 0


@pytest.mark.parametrize("way", ["assigned", "removed and added"])
def test_a_mesh_that_keeps_changing_is_left_whole_until_it_stays(plain_stage, way):
    stage = plain_stage
    level = merge([(CUBE, place(spot), (1, 0, 0)) for spot in SPOTS[:100]])
    node = stage.scene.add(level)
    assert stage.frame().objects > 1
    for _ in range(5):
        mesh = occlude.Mesh(level.positions, level.indices)
        if way == "assigned":
            node.mesh = mesh
        else:
            node.remove()
            node = stage.scene.add(mesh)
        assert (stage.frame().objects, mesh.clusters) == (1, {})
    for _ in range(tuning.SHORT_LIFE):
        stage.frame()
    assert stage.stats.objects > 1


def test_an_effects_shader_is_compiled_once(plain_stage, monkeypatch):
    shader = occlude.Shader(
        "void main() { gl_Position = occlude_clip(position); }", "out vec4 c; void main() { c = vec4(1, 0, 0, 1); }"
    )
    for _ in range(2):
        flash = plain_stage.ball(material=paint(1, 1, 1, shader=shader))
        plain_stage.frame()
        assert plain_stage.red_pixels()
        flash.remove()
        plain_stage.frame()
        monkeypatch.setattr("occlude.drawing.gpu_styles.HostProgram", None)
