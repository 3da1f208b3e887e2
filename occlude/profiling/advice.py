"""What a profile says to do next: which processor to relieve, which frames to look at, and what to change."""

from typing import Literal, NamedTuple

import numpy as np

from .profile import Profile, Run
from .shell import command_line

WORST_FRAMES = 3
APART = 10  # frames between two of the worst, so that they show different places
# Shares of a frame.
GPU_KEEPS_UP = 0.1  # with less of it spent waiting for the GPU, a faster one would gain next to nothing
GPU_FALLS_BEHIND = 0.25  # with frames in flight, the CPU only waits when it has run out of them
MOST_OF_THE_FRAME = 0.5
ALL_OF_THE_FRAME = 0.9

Limit = Literal["CPU", "GPU", "either"]


class Cause(NamedTuple):
    """Why an object was drawn although it owned no pixel, and what helps."""

    name: str
    advice: str


CAUSES = {
    "untested": Cause(
        "not tested",
        "A test would have culled it, but the frame had none. An engine stops testing when drawing what is hidden "
        "costs less, so the level needs no change.",
    ),
    "tiny": Cause(
        "too small to see",
        "It was only a few pixels across. Give it levels of detail with lods, or a draw_distance.",
    ),
    "facing away": Cause(
        "faces away",
        "Its box was in view, but its triangles faced away from the camera. If no player ever sees their front, "
        "delete them. If they should show, flip them.",
    ),
    "lagging": Cause(
        "not retested yet",
        "Its own box was hidden, but it had been visible lately, or was tested together with something visible. "
        "That is the price of never waiting, and is highest with the query engine. The level needs no change.",
    ),
    "loose cluster": Cause(
        "cluster's box shows",
        "The mesh is already culled in clusters, and a corner of this one's box showed or held the camera. "
        "Simplify the mesh there, or close the gaps in what hides it.",
    ),
    "sprawling": Cause(
        "large mesh's box shows",
        "The mesh is culled whole, and its box spans much of the view. Split it into compact parts or, if a "
        "shader keeps it whole, give that a displacement.",
    ),
    "loose box": Cause(
        "box shows",
        "Its box showed or held the camera, and the mesh is too small or too light for smaller boxes to pay. "
        "Simplify it, give it lods, or close the gaps in what hides it.",
    ),
}


class WorstFrame(NamedTuple):
    """A slow frame of a profile's first run."""

    number: int
    description: str
    command: str | None  # opens the viewer at its camera; None for a game, which has no level to open


def limit_of(run: Run, in_flight: int) -> Limit | None:
    """The processor that sets the frame time; None if the run cannot tell."""
    parts = run.phase_means(gpu=False)
    if "wait" in parts:
        waiting = parts["wait"] / run.mean_ms
        if waiting < GPU_KEEPS_UP:
            return "CPU"
        return "GPU" if waiting > (GPU_FALLS_BEHIND if in_flight else MOST_OF_THE_FRAME) else "either"
    # The rest of a recorded frame may be the game's own work, or waiting for the GPU or for vsync.
    drawing = run.mean("cpu_ms") / run.mean_ms
    if drawing > ALL_OF_THE_FRAME:
        return "CPU"
    on_gpu = sum(run.phase_means(gpu=True).values()) / run.mean_ms
    return "GPU" if on_gpu > ALL_OF_THE_FRAME and drawing < MOST_OF_THE_FRAME else None


def limit_line(profile: Profile) -> str:
    """About the run that the verdict is about."""
    run = profile.best_culled or profile.runs[0]
    parts = run.phase_means(gpu=False)
    if "wait" in parts:
        evidence = f"{parts['wait'] / run.mean_ms:.0%} of the time is spent waiting for the GPU"
    else:
        evidence = f"the library's calls take {run.mean('cpu_ms') / run.mean_ms:.0%} of a frame"
    return {
        "CPU": f"With {run.label}, the CPU is the limit, in Python or in the driver: {evidence}.",
        "GPU": f"With {run.label}, the GPU is the limit: {evidence}. Fewer triangles or pixels would help.",
        "either": f"With {run.label}, neither the CPU nor the GPU is clearly the limit: {evidence}.",
        None: f"With {run.label}, {evidence}. These times do not tell whether the CPU or the GPU is the limit.",
    }[limit_of(run, profile.in_flight)]


def caveats(profile: Profile) -> list[str]:
    if profile.best_culled and profile.baseline and not profile.baseline.turns:
        return ["The engines took no turns, so a change in the machine's load may have favoured one. Measure again."]
    return []


def slowest_frames(profile: Profile) -> list[int]:
    numbers: list[int] = []
    for number in np.argsort(profile.typical_times(profile.runs[0]))[::-1].tolist():
        if all(abs(number - other) >= APART for other in numbers):
            numbers.append(number)
        if len(numbers) == WORST_FRAMES:
            break
    return numbers


def worst_frames(profile: Profile) -> list[WorstFrame]:
    run = profile.runs[0]
    times = profile.typical_times(run)
    found = []
    for number in [int(number) for number, _ in profile.pictures] or slowest_frames(profile):
        frame = next(each for each in run.frames[number :: len(times)] if each.frame_ms == times[number])
        part, part_ms = max(frame.cpu_parts().items(), key=lambda item: item[1])
        triangles = frame.counters["triangles_drawn"] + frame.counters["triangles_undecided"]
        count = f"up to {triangles:,}" if frame.counters["triangles_undecided"] else f"{triangles:,}"
        description = f"Frame {number}: {frame.frame_ms:.1f} ms ({part}: {part_ms:.1f}), {count} triangles"
        words = view_arguments(profile, number)
        found.append(WorstFrame(number, description, command_line(["occlude", "view", *words]) if words else None))
    return found


def view_arguments(profile: Profile, number: int) -> list[str]:
    """The words after `occlude view` that show that frame; none if the profile has no level."""
    if not (profile.arguments and profile.cameras):
        return []
    _, *pose = profile.cameras[number]
    camera = ",".join(np.format_float_positional(value, trim="-") for value in pose)
    size = ["--size={}x{}".format(*profile.size)] if profile.size else []
    return [*profile.arguments, f"--camera={camera}", *size]
