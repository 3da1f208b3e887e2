"""The interval and the verdict, on made-up times."""

from dataclasses import replace

import numpy as np
import pytest

from occlude.profiling import Profile
from occlude.profiling.advice import limit_line, limit_of, slowest_frames
from occlude.profiling.compare import PATIENT_PASSES, wants_another_pass
from occlude.profiling.exports import as_text
from occlude.profiling.interval import speed_up
from occlude.profiling.tables import summary
from occlude.profiling.verdict import Outcome, judge
from support.timings import profile_of, run_of

TURN = 10


def busy_machine(rng, gain, rounds, steadiness):
    """Each round's times, unculled and culled. The load changes every `steadiness` frames or so, by up to threefold."""
    frames = rounds * 2 * TURN
    load = rng.uniform(1, 3, frames + 1)[(rng.random(frames) < 1 / steadiness).cumsum()]
    turns = (load * rng.lognormal(0, 0.2, frames)).reshape(rounds, 2, TURN).sum(axis=2)
    turns[1::2] = turns[1::2, ::-1].copy()
    return turns[:, 0] * gain, turns[:, 1]


@pytest.mark.parametrize("steadiness", [1, 10, 100])
@pytest.mark.parametrize(("rounds", "passes"), [(4, 1), (12, 1), (24, 2), (96, 8), (200, 1)])
def test_the_interval_holds_the_truth_although_frames_share_the_load(rounds, passes, steadiness):
    rng = np.random.default_rng(0)
    intervals = [speed_up(*busy_machine(rng, 1.5, rounds, steadiness), passes) for _ in range(200)]
    assert np.mean([each.low <= 1.5 <= each.high for each in intervals]) >= 0.97
    assert np.median([each.high / each.low for each in intervals]) < np.exp(4 / np.sqrt(rounds))


def test_it_holds_when_neighbouring_rounds_are_alike():
    """As in a long game, which stays for a while in places where culling gains more or less."""
    rng = np.random.default_rng(0)
    gains = (rng.uniform(0.5, 1.5, 48).repeat(10) for _ in range(200))
    assert np.mean([low <= 1 <= high for _, low, high in (speed_up(each, np.ones(480)) for each in gains)]) >= 0.97


def test_runs_that_go_on_until_they_can_tell_never_contradict():
    rng = np.random.default_rng(0)

    def outcome(gain):
        times = busy_machine(rng, gain, 12 * PATIENT_PASSES, steadiness=30)
        for passes in range(1, PATIENT_PASSES + 1):
            found = judge(speed_up(*(each[: 12 * passes] for each in times), passes), 120 * passes, 1, "", "").outcome
            if found not in (Outcome.TOO_NOISY, Outcome.TOO_EARLY):
                break
        return found

    assert {outcome(2) for _ in range(50)} == {Outcome.PAYS}
    assert {outcome(0.5) for _ in range(50)} == {Outcome.LOSES}
    assert {outcome(1) for _ in range(50)} <= {Outcome.LITTLE_DIFFERENCE, Outcome.TOO_NOISY}


@pytest.mark.parametrize(
    ("unculled", "outcome", "words"),
    [
        ([8] * 4, Outcome.PAYS, "2.0 times as fast as with frustum culling alone (2.0 to 2.0), which saves 4.00 ms"),
        ([4.5] * 4, Outcome.SLIGHT_GAIN, "gains only slightly"),
        ([4] * 4, Outcome.LITTLE_DIFFERENCE, "little difference"),
        ([3.55] * 4, Outcome.SLIGHT_LOSS, "loses only slightly"),
        ([1] * 4, Outcome.LOSES, "4.0 times as long as with frustum culling alone (4.0 to 4.0), which costs 3.00 ms"),
        ([3, 9, 4, 7], Outcome.TOO_NOISY, "too noisy to tell"),
        ([4, 4, 4, 400], Outcome.TOO_NOISY, "too noisy to tell"),
        ([8] * 3, Outcome.NO_VERDICT, "too few frames"),
    ],
)
def test_outcomes(unculled, outcome, words):
    profile = profile_of([[4] * 120] * len(unculled), unculled)
    assert (profile.outcome, profile.pays) == (outcome, outcome is Outcome.PAYS)
    assert words in profile.verdict


@pytest.mark.parametrize("slowdown", [0.01, 100])
def test_a_load_that_slows_both_engines_changes_nothing(slowdown):
    assert profile_of([[2 * slowdown] * 120] * 4, [slowdown] * 4).outcome is Outcome.LOSES


def test_an_engine_that_loses_is_given_time_to_stop_testing():
    misled = [[2] * 10] * 12
    settled = [[1] * 10] * 12
    first = profile_of(misled, settled)
    assert (first.outcome, wants_another_pass(first, 10)) == (Outcome.TOO_EARLY, True)
    assert "at least 480 frames" in first.verdict
    assert profile_of(misled + settled * 3, settled * 4, passes=4).outcome is Outcome.TOO_NOISY
    assert profile_of(misled * 4, settled * 4, passes=4).outcome is Outcome.LOSES


def test_a_second_pass_tells_places_from_noise():
    unculled = [5] * 11 + [300]
    once = profile_of([5] * 12, unculled)
    twice = profile_of([5] * 24, unculled * 2, passes=2)
    assert (once.outcome, twice.outcome) == (Outcome.TOO_NOISY, Outcome.PAYS)
    assert [wants_another_pass(once, 10), wants_another_pass(once, 100)] == [True, False]
    assert [wants_another_pass(twice, 1), wants_another_pass(twice, 10)] == [True, False]


def test_turns_of_unequal_length_are_compared_place_by_place():
    """A game's unculled turns are cut short where they are slow."""
    profile = profile_of([[1] * 30, [100] * 10] * 2, [[1] * 11, [100] * 2] * 2)
    assert profile.speed_up(profile.runs[0]) == pytest.approx((1, 1, 1))


def test_runs_that_took_no_turns_get_a_caveat():
    profile = profile_of([1] * 120, [3] * 120)
    assert "no turns" not in as_text(profile)
    older = replace(profile, runs=[replace(run, turns=[]) for run in profile.runs])
    assert older.pays
    assert "no turns" in as_text(older)


def test_the_figures():
    profile = profile_of([1, 2, 3, 10], [2, 4, 6, 20], ideal=[[1, 0.5]])
    assert summary(profile).rows[0][:8] == ["queries", "4.00", "2.50", "9.79", "10.00", "2.0x", "2.0 to 2.0", "4.0x"]


def test_the_worst_frames_are_apart_and_slow_in_every_pass():
    times = np.ones((2, 60))
    times[:, [5, 6, 30, 50]] = 9, 8, 7, 6
    times[0, 40] = 99
    assert slowest_frames(profile_of(times.ravel(), times.ravel(), passes=2)) == [5, 30, 50]


@pytest.mark.parametrize(
    ("waiting", "in_flight", "limit", "words"),
    [
        (0.02, 2, "CPU", "the CPU is the limit"),
        (0.4, 2, "GPU", "the GPU is the limit"),
        (0.4, 0, "either", "neither"),
        (0.8, 0, "GPU", "the GPU is the limit"),
        (None, 0, None, "do not tell"),
    ],
)
def test_the_limit(waiting, in_flight, limit, words):
    run = run_of("queries", [[10] * 4], waiting)
    assert limit_of(run, in_flight) == limit
    assert words in limit_line(Profile("", 0, 0, "", None, [run], in_flight=in_flight))


@pytest.mark.parametrize(("cpu_ms", "gpu_ms", "limit"), [(9.5, None, "CPU"), (1, 9.5, "GPU"), (1, 2, None)])
def test_the_limit_of_a_recorded_game(cpu_ms, gpu_ms, limit):
    run = run_of("queries", [[10]])
    run.frames[0].phases = [["draw", 0, cpu_ms, gpu_ms]]
    run.frames[0].counters["cpu_ms"] = cpu_ms
    assert limit_of(run, 0) == limit


def test_an_unclear_gain_is_a_gain_and_says_how_to_narrow_it():
    profile = replace(profile_of([[4] * 120] * 12, [5, 5, 5, 12] * 3), arguments=["city"])
    assert (profile.outcome, wants_another_pass(profile, 10)) == (Outcome.UNSURE_GAIN, True)
    assert "--passes 4" in profile.verdict
