"""A profile as text, CSV and Chrome trace JSON."""

import csv
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .advice import caveats, limit_line, worst_frames
from .profile import COUNTERS, Profile
from .report import write_html
from .tables import Table, causes_of, phase_names, phase_table, summary, waste_table, wasteful

File = str | os.PathLike[str]
NODES_IN_TEXT = 5


def as_text(profile: Profile, in_full: bool = True) -> str:
    """The verdict comes last, where a terminal shows it."""
    parts = [_aligned(summary(profile))]
    if in_full:
        parts.append(_aligned(phase_table(profile)))
        if profile.timer_doubt:
            parts[-1] += f"\nNo GPU times: {profile.timer_doubt}."
        parts += [*_waste(profile), _worst_frames(profile)]
    return "\n\n".join([*parts, "\n".join([profile.verdict, *caveats(profile), limit_line(profile), *profile.notes])])


def write_csv(profile: Profile, path: File) -> None:
    """A row for each frame of each run. The byte order mark tells spreadsheets that it is UTF-8."""
    phases = phase_names(profile)
    timed = [(name, gpu) for gpu in (False, True) for name in phases]
    with open(path, "w", newline="", encoding="utf-8-sig", errors="replace") as file:
        writer = csv.writer(file)
        header = [f"{name}_{'gpu' if gpu else 'cpu'}_ms" for name, gpu in timed] + ["wait_ms", "other_ms"]
        writer.writerow(map(_inert, ["scene", "engine", "ring_size", "frame", "frame_ms", *COUNTERS, *header]))
        for run in profile.runs:
            for number, frame in enumerate(run.frames):
                values = [frame.frame_ms, *map(frame.counters.get, COUNTERS)]
                values += [frame.by_phase(gpu).get(name) for name, gpu in timed]
                values += [frame.wait_ms, frame.other_ms]
                rounded = [value and round(value, 4) for value in values]
                writer.writerow([_inert(profile.scene), _inert(run.engine), run.ring_size, number, *rounded])


def write_trace(profile: Profile, path: File) -> None:
    """A process for each run. GPU times are known as lengths only, so each starts with its CPU phase or later."""
    events: list[dict[str, Any]] = []
    for process, run in enumerate(profile.runs, 1):

        def add(kind: str, name: str, thread: int = 1, process: int = process, **rest: Any) -> None:
            events.append({"ph": kind, "name": name, "pid": process, "tid": thread} | rest)

        add("M", "process_name", args={"name": f"{profile.scene}: {run.label}"})
        for thread, name in ((1, "CPU"), (2, "GPU")):
            add("M", "thread_name", thread, args={"name": name})
        gpu_free = 0
        for number, frame in enumerate(run.frames):
            # With frames in flight, a frame's time is not that of its own calls.
            _, last_start, last_length, _ = frame.phases[-1]
            length = last_start + last_length - frame.start_ms if profile.in_flight else frame.frame_ms
            add("X", "frame", args={"number": number} | frame.counters, **_span(frame.start_ms, length))
            for counter in ("triangles_drawn", "queries"):
                add("C", counter, ts=int(frame.start_ms * 1e3), args={"count": frame.counters[counter]})
            for name, start_ms, cpu_ms, gpu_ms in frame.phases:
                add("X", name, **_span(start_ms, cpu_ms))
                if gpu_ms is not None:
                    add("X", name, 2, **_span(start := max(start_ms, gpu_free), gpu_ms))
                    gpu_free = start + gpu_ms
    Path(path).write_text(json.dumps({"traceEvents": events, "displayTimeUnit": "ms"}), "utf-8")


WRITERS: dict[str, Callable[[Profile, File], None]] = {
    "json": Profile.save_json,
    "csv": write_csv,
    "html": write_html,
    "trace": write_trace,
}


def _waste(profile: Profile) -> list[str]:
    costs = wasteful(profile.costliest)[:NODES_IN_TEXT]
    if not costs:
        return []
    advice = [f"{cause.name}: {cause.advice}" for cause in causes_of(costs)]
    return ["\n".join([_aligned(waste_table("triangles a frame", costs)), *advice])]


def _worst_frames(profile: Profile) -> str:
    lines = [f"Worst frames of {profile.runs[0].label}:"]
    for frame in worst_frames(profile):
        lines.append(frame.description)
        if frame.command:
            lines.append(f"  {frame.command}")
    return "\n".join(lines)


def _span(start_ms: float, length_ms: float) -> dict[str, int]:
    """Whole microseconds, rounded so that neighbours never overlap."""
    start = round(start_ms * 1e3)
    end = round((start_ms + length_ms) * 1e3)
    return {"ts": start, "dur": end - start}


def _inert(text: str) -> str:
    """Keeps a spreadsheet from running text as a formula."""
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r")) else text


def _aligned(table: Table) -> str:
    rows = [table.header, *table.rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows)
