"""Times engines by turns along one camera path, and finds what the best culler could do on it."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from time import perf_counter
from typing import NamedTuple

import numpy as np
from PIL import Image

from ..camera import FRAME_RATE
from ..inspector import Inspector
from ..levels import Level
from ..options import OCCLUSION_ENGINES, EngineName, Options
from ..renderer import Renderer
from ..spatial.types import Floats, Matrix, Slots
from ..stats import FrameStats
from .advice import slowest_frames
from .floor_plan import floor_plan
from .offscreen import Offscreen
from .pictures import as_jpeg
from .profile import Frame, Profile, Run
from .recorder import Recorder
from .turns import TimedFrame, time_turn
from .verdict import Outcome
from .waste import Waste

LONGEST_TURN = 10  # frames. Short turns see the same load, but each needs untimed frames around it
FEWEST_TURNS = 6  # with few frames, turns are shortened to make this many
LEAD_IN = 10  # untimed frames after a jump, in which an engine learns what is hidden
SAMPLES = 12  # frames that are searched for waste, and timed for the ideal
IDEAL_FRAMES = 3  # for each sample; the median counts
QUICK_PASSES, QUICK_SECONDS = 4, 4.0  # another pass is made until there are this many, or they have taken this long
PATIENT_PASSES, PATIENT_SECONDS = 16, 30.0  # the same, while it is too noisy or too early to tell
THUMBNAIL = (640, 640)
POSE_DECIMALS = 4  # finer than a pixel, and short enough for a command

Matrices = tuple[Matrix, Matrix]


def variants(engines: Sequence[EngineName], ring_sizes: Sequence[int], automatic: EngineName) -> list[Options]:
    """Only the query engine has a ring to sweep, so a sweep of `auto` takes that one."""
    automatic = "queries" if len(ring_sizes) > 1 else automatic
    swept = (Options(automatic if engine == "auto" else engine, size) for engine in engines for size in ring_sizes)
    return list(dict.fromkeys(each if each.engine == "queries" else Options(each.engine) for each in swept))


def wants_another_pass(profile: Profile, seconds: float) -> bool:
    """`seconds` is how long the passes so far have taken."""
    if profile.outcome in (Outcome.TOO_NOISY, Outcome.TOO_EARLY, Outcome.UNSURE_GAIN):
        return profile.passes < PATIENT_PASSES and seconds < PATIENT_SECONDS
    return profile.passes < QUICK_PASSES and seconds < QUICK_SECONDS


class _Place(NamedTuple):
    """The frames of one round."""

    numbers: range
    times: Floats
    follows_a_jump: bool


@dataclass
class _Entrant:
    """One engine, and what has been timed of it."""

    renderer: Renderer
    recorder: Recorder
    turns: list[list[TimedFrame[FrameStats]]] = field(default_factory=list)

    def as_run(self, epoch: float) -> Run:
        timed = [frame for turn in self.turns for frame in turn]
        frames = [Frame.of(each.drawn, epoch, each.start, each.start + each.length, each.wait * 1e3) for each in timed]
        options = self.renderer.options
        ring_size = options.ring_size if options.engine == "queries" else None
        return Run(options.engine, ring_size, frames, [len(turn) for turn in self.turns])


class Comparison:
    """`tick` is told of the frames drawn: `frames` for the survey, and as many for each variant in each pass."""

    def __init__(
        self, screen: Offscreen, level: Level, frames: int, in_flight: int, tick: Callable[[int], object]
    ) -> None:
        self._screen = screen
        self._level = level
        self._in_flight = in_flight
        self._tick = tick
        self._places = _places(level, frames)
        self._times = np.concatenate([place.times for place in self._places])

    def profile(self, chosen: Sequence[Options], again: Callable[[Profile, float], bool]) -> Profile:
        """After each pass, `again` is given the profile and the seconds so far, and says whether to make another."""
        screen = self._screen
        level = self._level
        surveyed = next((options for options in chosen if options.engine in OCCLUSION_ENGINES), chosen[0])
        with self._renderer(surveyed) as renderer, Inspector(renderer) as inspector:
            waste = Waste(inspector, screen.size)
            needed = self._survey(renderer, waste)
            profile = self._measure(chosen, again, inspector, needed)
            return replace(
                profile,
                costliest=waste.of_nodes(),
                clusters=waste.of_clusters(),
                pictures=[[number, self._picture(renderer, number)] for number in slowest_frames(profile)],
                cameras=[[time, *self._pose(time)] for time in self._times.tolist()],
                floor_plan=floor_plan(level, inspector),
            )

    def _survey(self, renderer: Renderer, waste: Waste) -> dict[int, Slots]:
        """Adds some frames to `waste`. Returns the objects that they need, by the frames' numbers."""
        count = min(SAMPLES, len(self._times))
        sampled = {(2 * index + 1) * len(self._times) // (2 * count) for index in range(count)}
        needed = {}
        for place in self._places:
            for matrices in self._before(place, renderer):
                self._draw_alone(renderer, matrices)
            for number, matrices in zip(place.numbers, self._views(place.times), strict=True):
                stats = self._draw_alone(renderer, matrices)
                if number in sampled:
                    needed[number] = waste.add_frame(*matrices, stats.is_tested)
            self._tick(len(place.times))
        return needed

    def _measure(
        self,
        chosen: Sequence[Options],
        again: Callable[[Profile, float], bool],
        inspector: Inspector,
        needed: dict[int, Slots],
    ) -> Profile:
        with ExitStack() as stack:
            entrants = []
            for options in chosen:
                renderer = stack.enter_context(self._renderer(options))
                entrants.append(_Entrant(renderer, Recorder(renderer, 2)))
                stack.callback(entrants[-1].recorder.stop)
            epoch = perf_counter()
            ideal: list[list[float]] = []
            for place in self._places:
                self._round(entrants, place)
                ideal += [[n, self._time_ideal(inspector, needed[n], n)] for n in place.numbers if n in needed]
            while again(profile := self._so_far(entrants, epoch, ideal), perf_counter() - epoch):
                for place in self._places:
                    self._round(entrants, place)
        return profile

    def _round(self, entrants: list[_Entrant], place: _Place) -> None:
        """Every other round is in reverse, so that a rising or falling load favours no engine."""
        views = self._views(place.times)
        # The untimed frames at the end go back along the path, so that they teach nothing about the next turn.
        after = self._views(place.times[-1] - np.arange(1, self._in_flight + 1) / FRAME_RATE)
        for entrant in reversed(entrants) if len(entrants[0].turns) % 2 else entrants:
            entrant.turns.append(self._turn(entrant.renderer, self._before(place, entrant.renderer), views, after))
            self._tick(len(views))

    def _turn(
        self, renderer: Renderer, before: list[Matrices], views: list[Matrices], after: list[Matrices]
    ) -> list[TimedFrame[FrameStats]]:
        return time_turn(self._screen, lambda matrices: renderer.draw(*matrices), before, views, after)

    def _time_ideal(self, inspector: Inspector, needed: Slots, number: int) -> float:
        view = [self._at(self._times[number])]
        timed = time_turn(
            self._screen,
            lambda matrices: inspector.draw(needed, *matrices),
            view * self._in_flight,
            view * IDEAL_FRAMES,
            view * self._in_flight,
        )
        return float(np.median([frame.length for frame in timed])) * 1e3

    def _so_far(self, entrants: list[_Entrant], epoch: float, ideal: list[list[float]]) -> Profile:
        screen = self._screen
        scene = self._level.scene
        for entrant in entrants:
            if entrant.renderer.engine in OCCLUSION_ENGINES or not screen.timer_doubt:
                self._draw_alone(entrant.renderer, self._at(self._times[-1]))  # brings in the last answers and times
        return Profile(
            self._level.name,
            scene.object_count,
            scene.triangle_count,
            screen.driver,
            screen.timer_doubt,
            [entrant.as_run(epoch) for entrant in entrants],
            size=list(screen.size),
            notes=self._level.notes,
            arguments=list(self._level.arguments),
            ideal=ideal,
            in_flight=self._in_flight,
            passes=len(entrants[0].turns) // len(self._places),
        )

    def _before(self, place: _Place, renderer: Renderer) -> list[Matrices]:
        """The untimed frames that lead into a turn. There is always one, since another engine had the caches."""
        has_to_learn = place.follows_a_jump and renderer.engine in OCCLUSION_ENGINES
        count = max(self._in_flight, LEAD_IN if has_to_learn else 1)
        return self._views(place.times[0] - np.arange(count, 0, -1) / FRAME_RATE)

    def _renderer(self, options: Options) -> Renderer:
        return Renderer(self._level.scene, self._screen.ctx, options.engine, options.ring_size)

    def _views(self, times: Floats) -> list[Matrices]:
        return [self._at(time) for time in times]

    def _at(self, time: float) -> Matrices:
        camera = self._level.path.camera(time, self._screen.aspect)
        *camera.position, camera.yaw, camera.pitch = self._pose(time)
        return camera.view, camera.projection

    def _pose(self, time: float) -> list[float]:
        """It is rounded before it is drawn, so that a command gives the very same frame."""
        camera = self._level.path.camera(time)
        pose = [*camera.position.tolist(), camera.yaw, camera.pitch]
        decimals = POSE_DECIMALS + max(int(-np.log10(camera.near)) - 1, 0)  # a tiny model needs more
        return [round(value, decimals) for value in pose]

    def _draw_alone(self, renderer: Renderer, matrices: Matrices) -> FrameStats:
        self._screen.clear()
        stats = renderer.draw(*matrices)
        self._screen.wait()
        return stats

    def _picture(self, renderer: Renderer, number: int) -> str:
        self._draw_alone(renderer, self._at(self._times[number]))
        image = Image.fromarray(self._screen.pixels())
        image.thumbnail(THUMBNAIL)
        return as_jpeg(image)


def _places(level: Level, frames: int) -> list[_Place]:
    length = min(max(frames // FEWEST_TURNS, 1), LONGEST_TURN)
    places = []
    first = 0
    for burst in level.path.bursts(frames, length):
        for index, times in enumerate(np.array_split(burst, -(-len(burst) // length))):
            places.append(_Place(range(first, first + len(times)), times, follows_a_jump=index == 0))
            first += len(times)
    return places
