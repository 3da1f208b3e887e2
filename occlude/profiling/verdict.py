"""Whether culling pays. A claim is made only if it holds over the whole interval."""

import math
from enum import Enum, auto
from typing import NamedTuple

from .interval import Interval

# These are ratios, and no milliseconds: a busy machine stretches those, and would turn one verdict into another.
# Load also moves a ratio somewhat, so there is a gap between making little difference and a clear one.
LITTLE = 1.1
CLEAR = 1.15
# A slight gain or loss spans that gap. It keeps clear of 1, so that noise cannot turn one into the other.
SLIGHT_FROM, SLIGHT_TO = 1.03, 1.3
# A busy moment can mislead an engine into testing where that does not pay. It then loses in every round alike, which
# no interval shows. In this many timed frames, it has looked again three or four times.
FRAMES_FOR_A_LOSS = 480


class Outcome(Enum):
    PAYS = auto()
    LITTLE_DIFFERENCE = auto()
    LOSES = auto()
    UNSURE_GAIN = auto()
    SLIGHT_GAIN = auto()
    SLIGHT_LOSS = auto()
    TOO_NOISY = auto()
    TOO_EARLY = auto()
    NO_VERDICT = auto()


class Verdict(NamedTuple):
    """An outcome, and its wording."""

    outcome: Outcome
    text: str


NOTHING_TO_COMPARE = Verdict(
    Outcome.NO_VERDICT, "No verdict: that takes a culled run and a frustum run on the same path."
)


def judge(
    gain: Interval, frames: int, culled_ms: float, timed: str, baseline: str, passes: int | None = None
) -> Verdict:
    """`frames` were culled. `timed` names what was timed, and `baseline` what culling is compared with.

    `passes` is None for a game, which has no path to repeat.
    """
    if math.isinf(gain.high):
        return Verdict(
            Outcome.NO_VERDICT, f"No verdict: too few frames were timed. The ratio was {as_ratio(gain.estimate)}."
        )
    difference = f"{abs(gain.estimate - 1) * culled_ms:,.2f} ms a frame"
    if gain.low >= CLEAR:
        times = f"{as_ratio(gain.estimate)} times as fast as with {baseline} ({as_range(gain)})"
        return Verdict(Outcome.PAYS, f"Culling pays here: {timed} are {times}, which saves {difference}.")
    speed = f"{timed} have {as_range(gain)} times the speed that they have with {baseline}"
    if gain.low > 1 / LITTLE and gain.high < LITTLE:
        return Verdict(Outcome.LITTLE_DIFFERENCE, f"Culling makes little difference here: {speed}.")
    if gain.high < 1 / SLIGHT_FROM and frames < FRAMES_FOR_A_LOSS:
        advice = f"An engine stops testing once it finds that it loses. Time at least {FRAMES_FOR_A_LOSS} frames."
        return Verdict(Outcome.TOO_EARLY, f"It is too early to tell whether culling loses here: {speed}. {advice}")
    if gain.high <= 1 / CLEAR:
        loss = Interval(1 / gain.estimate, 1 / gain.high, 1 / gain.low)
        times = f"{as_ratio(loss.estimate)} times as long as with {baseline} ({as_range(loss)})"
        return Verdict(Outcome.LOSES, f"Culling does not pay here: {timed} take {times}, which costs {difference}.")
    if gain.low > SLIGHT_FROM and gain.high < SLIGHT_TO:
        return Verdict(Outcome.SLIGHT_GAIN, f"Culling gains only slightly here: {speed}.")
    if gain.high < 1 / SLIGHT_FROM and gain.low > 1 / SLIGHT_TO:
        return Verdict(Outcome.SLIGHT_LOSS, f"Culling loses only slightly here: {speed}.")
    longer = "Play for longer" if passes is None else f"Try --passes {4 * passes}"
    advice = f"{longer}, and close other programs."
    if gain.low > SLIGHT_FROM:
        return Verdict(Outcome.UNSURE_GAIN, f"Culling gains here, but it is unclear how much: {speed}. {advice}")
    return Verdict(Outcome.TOO_NOISY, f"It is too noisy to tell whether culling pays here: {speed}. {advice}")


def as_ratio(value: float) -> str:
    return f"{value:.2f}" if value < 2 else f"{value:,.1f}"


def as_range(interval: Interval) -> str:
    return f"{as_ratio(interval.low)} to {as_ratio(interval.high)}"
