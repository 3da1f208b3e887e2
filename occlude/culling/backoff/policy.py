"""Decides from surveys whether to test. No GL here.

Testing stops when the hidden objects look cheap enough to just draw. The first untested frames are
timed, and if they are slower after all, testing starts again.
"""

from dataclasses import dataclass

from ... import tuning
from .survey import Findings


@dataclass
class _Pause:
    """A stretch of frames without testing."""

    before: Findings  # the last survey with testing
    largest_sampled_time: float  # the most work in view that a sample has judged
    overhead: float | None = None  # what testing added to a frame; None until untested frames have been timed


class BackoffPolicy:
    """The state of one view: testing or not, and when to look again."""

    def __init__(self) -> None:
        self._pause: _Pause | None = None
        self._frame = 0
        self._survey_at = tuning.FIRST_SURVEY_FRAME
        self._period = tuning.SHORTEST_SURVEY_PERIOD
        self._changed_at = 0

    @property
    def is_testing(self) -> bool:
        return self._pause is None

    @property
    def frames_to_time(self) -> int:
        """For the next survey. Once untested frames have been timed, a sample is all that is needed."""
        return 0 if self._pause and self._pause.overhead is not None else tuning.TIMED_FRAMES

    def begin_frame(self, has_changed: bool) -> bool:
        """Returns whether a survey is due. `has_changed` is about the camera or the scene."""
        self._frame += 1
        still_for = self._frame - self._changed_at
        if has_changed:
            self._changed_at = self._frame
        starts_or_stops = still_for > tuning.STILL_FRAMES if has_changed else still_for == tuning.STILL_FRAMES
        if self._pause and starts_or_stops:
            self._survey_at = self._frame
        return self._frame >= self._survey_at

    def may_stay_untested(self, time_in_view: float, is_cut: bool) -> bool:
        """A turn from the sky to the street, or a cut to another place, must not cost an unculled frame."""
        assert self._pause is not None
        overhead = self._pause.overhead or tuning.LEAST_OVERHEAD_SECONDS
        vouched = 0 if is_cut else self._pause.largest_sampled_time
        return time_in_view <= tuning.UNVOUCHED_GROWTH * vouched + overhead

    def resume(self) -> None:
        self._pause = None
        self._survey_at = self._frame + tuning.FIRST_SURVEY_FRAME

    def learn(self, found: Findings, may_pause: bool, prices_are_known: bool) -> None:
        if self._pause is None:
            self._judge_testing(found, may_pause, prices_are_known)
        elif self._pause.overhead is None:
            self._judge_trial(self._pause, found)
        else:
            self._judge_pause(self._pause, found, self._pause.overhead)

    def _judge_testing(self, found: Findings, may_pause: bool, prices_are_known: bool) -> None:
        sorting_time = found.objects_in_view * found.hidden_share * tuning.FRUSTUM_SECONDS_PER_OBJECT
        if may_pause and max(found.hidden_time, sorting_time) < tuning.TRIAL_SHARE * found.frame_time:
            self._pause = _Pause(found, found.time_in_view)
            self._survey_at = self._frame
        elif prices_are_known:
            self._wait_longer()
        else:
            self._survey_at = self._frame

    def _judge_trial(self, pause: _Pause, found: Findings) -> None:
        extra = found.frame_time - pause.before.frame_time
        if found.hidden_share and extra > 0:
            self._pause = None
            self._wait_longer()
        else:
            pause.overhead = max(found.hidden_time - extra, tuning.LEAST_OVERHEAD_SECONDS)
            self._sample_later(pause, found)

    def _judge_pause(self, pause: _Pause, found: Findings, overhead: float) -> None:
        more_is_hidden = found.hidden_share > pause.before.hidden_share + tuning.SAMPLING_ERROR
        if more_is_hidden and found.hidden_time > overhead:
            self.resume()
        else:
            self._sample_later(pause, found)

    def _wait_longer(self) -> None:
        self._survey_at = self._frame + self._period
        self._period = min(2 * self._period, tuning.LONGEST_SURVEY_PERIOD)

    def _sample_later(self, pause: _Pause, found: Findings) -> None:
        pause.largest_sampled_time = max(pause.largest_sampled_time, found.time_in_view)
        self._period = tuning.SHORTEST_SURVEY_PERIOD
        frames = tuning.DRAWING_BETWEEN_SAMPLES / max(found.time_in_view, tuning.LEAST_OVERHEAD_SECONDS)
        self._survey_at = self._frame + min(
            max(int(frames), tuning.SHORTEST_SAMPLE_PERIOD), tuning.LONGEST_SAMPLE_PERIOD
        )
