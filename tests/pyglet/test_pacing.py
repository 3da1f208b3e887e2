from types import SimpleNamespace

import numpy as np
import pytest

from occlude.pyglet import pacing


def paced(monkeypatch, rate, frame_times):
    """The seconds that these frames take in all, and those slept."""
    worked, slept = [100.0], []
    monkeypatch.setattr(pacing, "perf_counter", lambda: sum(worked) + sum(slept))
    monkeypatch.setattr(pacing, "sleep", slept.append)
    pacer = pacing.Pacer(rate)
    for seconds in frame_times:
        worked.append(seconds)
        pacer.wait()
    return sum(frame_times) + sum(slept), sum(slept)


@pytest.mark.parametrize("rate", [60, 144])
def test_fast_frames_are_held_to_the_rate_even_after_a_stall(monkeypatch, rate):
    seconds, _ = paced(monkeypatch, rate, [0.001, 5] + [0.001] * rate * 2)
    assert seconds - 5 == pytest.approx(2, rel=0.05)


def test_frames_that_vsync_paces_are_left_alone(monkeypatch):
    swaps = np.arange(600) / 59.94 + np.random.default_rng(0).uniform(0, 0.004, 600)
    assert paced(monkeypatch, 59, np.diff(swaps).tolist())[1] == 0


@pytest.mark.parametrize(("rates", "expected"), [([60, 144], 144), ([0], 60), ([1], 60)])
def test_the_rate_is_the_fastest_screens(rates, expected):
    screens = [SimpleNamespace(get_mode=lambda rate=rate: SimpleNamespace(rate=rate)) for rate in rates]
    assert pacing.refresh_rate(SimpleNamespace(get_screens=lambda: screens)) == expected
