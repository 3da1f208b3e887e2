"""A profile's figures as rows of text, for any kind of report."""

import math
from collections.abc import Sequence
from typing import NamedTuple, get_args

import numpy as np

from ..stats import PhaseName
from .advice import CAUSES, Cause
from .profile import Cost, Profile, Run
from .verdict import as_range, as_ratio

_AFTER_THE_PHASES = ("wait", "other")


class Table(NamedTuple):
    """Rows of text under a header."""

    header: list[str]
    rows: list[list[str]]

    def without_empty_columns(self) -> "Table":
        kept = [index for index in range(len(self.header)) if any(row[index] != "-" for row in self.rows)]
        header, *rows = ([row[index] for index in kept] for row in (self.header, *self.rows))
        return Table(header, rows)


def extent_of(profile: Profile) -> str:
    """What was timed, and on what."""
    text = f"{profile.frames_in_a_pass:,} frames"
    if profile.size:
        text += " at {}x{}".format(*profile.size)
    if profile.passes > 1:
        text += f", timed {profile.passes} times"
    if profile.in_flight:
        text += f", with up to {profile.in_flight} in flight,"
    return f"{text} on {profile.driver}"


def summary(profile: Profile) -> Table:
    rows = []
    for run in profile.runs:
        times = (run.mean_ms, np.median(run.times), np.percentile(run.times, 99), max(run.times))
        ratios = (*_speed_up(profile, run), _shown(profile.over_ideal(run), "{:.1f}x"))
        draws = run.mean("draw_calls") + run.mean("calls")
        means = (run.mean("objects_drawn"), run.mean("triangles_drawn"), draws, run.mean("queries"))
        counts = (_shown(mean, "{:,.0f}") for mean in means)
        rows.append([run.label, *(f"{time:.2f}" for time in times), *ratios, *counts])
    header = "engine,mean ms,median,p99,worst,speed-up,interval,over ideal,objects,triangles,draw calls,queries"
    return Table(header.split(","), rows).without_empty_columns()


def phase_names(profile: Profile) -> list[str]:
    """Those that a renderer began in any frame, in the order of a frame."""
    begun = dict.fromkeys(phase[0] for run in profile.runs for frame in run.frames for phase in frame.phases)
    return [name for name in dict.fromkeys([*get_args(PhaseName), *begun]) if name in begun]


def phase_table(profile: Profile) -> Table:
    """Mean milliseconds. The total of a row for the CPU is the run's mean frame."""
    names = [*phase_names(profile), *_AFTER_THE_PHASES]
    rows = []
    for run in profile.runs:
        for gpu in (False, True):
            if means := run.phase_means(gpu):
                cells = [_shown(value, "{:.2f}") for value in (*map(means.get, names), sum(means.values()))]
                rows.append([f"{run.label}: {'GPU' if gpu else 'CPU'}", *cells])
    return Table(["ms by phase", *names, "total"], rows).without_empty_columns()


def waste_table(kind: str, costs: Sequence[Cost]) -> Table:
    """Triangles per frame, with the most wasteful first."""
    rows = []
    for cost in sorted(costs, key=lambda cost: -cost.wasted):
        cause = CAUSES[cost.cause].name if cost.cause in CAUSES else "-"
        place = ", ".join(f"{value:z.1f}" for value in cost.place) if cost.place else "-"
        counts = f"{cost.wasted:,.0f}", f"{cost.drawn:,.0f}", f"{cost.wasted / cost.drawn:.0%}"
        rows.append([cost.name, *counts, cause, place])
    return Table(
        [kind, "owned no pixel", "drawn", "share", "likely cause", "worst at x, y, z"], rows
    ).without_empty_columns()


def wasteful(costs: Sequence[Cost]) -> list[Cost]:
    return sorted((cost for cost in costs if round(cost.wasted)), key=lambda cost: -cost.wasted)


def causes_of(costs: Sequence[Cost]) -> list[Cause]:
    return [CAUSES[key] for key in dict.fromkeys(cost.cause for cost in costs) if key in CAUSES]


def _speed_up(profile: Profile, run: Run) -> tuple[str, str]:
    gain = profile.speed_up(run)
    if gain is None:
        return "-", "-"
    has_range = run is not profile.baseline and math.isfinite(gain.high)
    return f"{as_ratio(gain.estimate)}x", as_range(gain) if has_range else "-"


def _shown(value: float | None, pattern: str) -> str:
    return "-" if value is None or np.isnan(value) else pattern.format(value)
