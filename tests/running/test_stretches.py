"""How a game's frames are paired into rounds, by a modelled clock."""

import pytest

from occlude.profiling.verdict import Outcome
from occlude.running.report import as_profile, as_report
from occlude.running.trial import Trial
from occlude.stats import FrameStats


@pytest.fixture
def play(monkeypatch):
    """Plays frames whose time a function gives, from the second of play and whether they are culled."""
    now = [0.0]
    monkeypatch.setattr("occlude.running.stretches.perf_counter", lambda: now[0])
    trial = Trial(check=False, frames=None)

    def frames(seconds, frame_ms):
        end = now[0] + seconds
        while now[0] < end:
            stretches = trial.stretches
            milliseconds = frame_ms(now[0], stretches.is_culled)
            stretches.add_draw(FrameStats("queries", 0), milliseconds / 4, milliseconds * 3 / 4)
            now[0] += max(milliseconds, 16) / 1e3
            stretches.end_frame()
        return trial

    return frames


def test_ten_seconds_give_a_verdict_and_the_limit(play):
    trial = play(10, lambda _, is_culled: 5 if is_culled else 20)
    profile = as_profile(trial, "game")
    assert (profile.outcome, profile.speed_up(profile.runs[0]).estimate) == (Outcome.PAYS, pytest.approx(4))
    assert "the GPU is the limit: 75%" in as_report(trial, profile, has_failed=False)


def test_a_game_that_gets_slower_favours_neither(play):
    profile = as_profile(play(120, lambda second, _: 2 + second), "game")
    assert profile.speed_up(profile.runs[0]).estimate == pytest.approx(1, abs=0.03)
    assert profile.outcome is Outcome.LITTLE_DIFFERENCE


def test_frames_before_and_after_a_pause_are_not_compared(play):
    trial = play(0.75, lambda *_: 1)
    assert not trial.stretches.is_culled
    trial.stretches.pause()
    profile = as_profile(play(10, lambda *_: 10), "game")
    assert {time for run in profile.runs for time in map(round, run.times)} == {10}
