import ctypes
import json

import pytest

import occlude
from harness.host import changes, live_objects, snapshot
from harness.stage import look
from occlude.profiling import Profile


def recorded(stage, frames=12, **options):
    stage.wall()
    stage.ball()
    recorder = occlude.Recorder(stage.renderer, **options)
    for frame in range(frames):
        stage.frame(look((frame * 0.5, 0, 10)))
    return recorder


def test_phases_make_up_the_frame_and_are_labelled(stage):
    stats = recorded(stage).frames[-1]
    names = [phase.name for phase in stats.phases]
    culling = ["draw"] if stage.engine == "frustum" else ["harvest", "draw", "test"]
    assert names == ["update", *culling, "transparent"]
    assert 0 < sum(phase.cpu_ms for phase in stats.phases) <= stats.cpu_ms
    has_groups = stage.renderer.pipeline.context.can.debug_groups
    assert stage.driver.labels[-len(names) :] == [f"occlude: {name}" for name in names if has_groups]


def test_memory_is_bounded_and_stopping_stops(plain_stage):
    recorder = recorded(plain_stage, frames=12)
    with pytest.raises(ValueError, match="another recorder"):
        occlude.Recorder(plain_stage.renderer)
    recorder.stop()
    short = occlude.Recorder(plain_stage.renderer, frames=3)
    plain_stage.settle()
    short.stop()
    assert plain_stage.frame().phases == ()
    assert (len(recorder.frames), [stats.frame for stats in short.frames]) == (12, [20, 21, 22])


def test_untrusted_timers_give_no_number(driver, make_stage):
    driver.renderer_name = ctypes.create_string_buffer(b"llvmpipe")
    recorder = recorded(make_stage())
    assert "software" in recorder.timer_doubt
    assert {phase.gpu_ms for stats in recorder.frames for phase in stats.phases} == {None}


@pytest.mark.parametrize("delay", [1, 5])
def test_gpu_times_arrive_without_waiting(driver, make_stage, delay, tmp_path):
    driver.reset(delay)
    driver.renderer_name = ctypes.create_string_buffer(b"Some GPU")
    stage = make_stage()
    recorder = recorded(stage)
    if recorder.timer_doubt:
        pytest.skip(recorder.timer_doubt)
    known = [
        all(phase.gpu_ms is not None and 0 <= phase.gpu_ms < 1e4 for phase in stats.phases) for stats in recorder.frames
    ]
    assert known == [True] * (12 - delay) + [False] * delay
    recorder.save(tmp_path / "game.trace.json")
    assert any(
        event["ph"] == "X" and event["tid"] == 2
        for event in json.loads((tmp_path / "game.trace.json").read_text())["traceEvents"]
    )
    names = live_objects(driver)["Query"]
    recorder.stop()
    assert live_objects(driver)["Query"] < names


def test_a_callable_that_raises_leaves_no_debug_group_open(plain_stage):
    occlude.Recorder(plain_stage.renderer)
    plain_stage.scene.add(lambda call: 1 / 0, never_cull=True)
    plain_stage.target.clear()
    before = snapshot(plain_stage.driver)
    with pytest.raises(ZeroDivisionError):
        plain_stage.renderer.draw(plain_stage.view, plain_stage.projection)
    assert not changes(before, snapshot(plain_stage.driver))


def test_saving(plain_stage, tmp_path):
    recorder = recorded(plain_stage)
    for name in ("game.json", "game.CSV", "game.html"):
        recorder.save(tmp_path / name)
    assert Profile.load(tmp_path / "game.json") == recorder.profile()
    assert len((tmp_path / "game.CSV").read_text("utf-8").splitlines()) == 12
    assert "No verdict" in (tmp_path / "game.html").read_text("utf-8")
    with pytest.raises(ValueError, match="must end in"):
        recorder.save(tmp_path / "game.txt")
