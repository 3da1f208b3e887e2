"""A profile as one HTML file that needs no network and no script."""

import os
from html import escape
from importlib.resources import files
from pathlib import Path

import numpy as np

from .advice import caveats, limit_line, worst_frames
from .charts import line_chart
from .path_map import path_map
from .profile import Profile
from .tables import Table, causes_of, extent_of, phase_table, summary, waste_table, wasteful

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def write_html(profile: Profile, path: str | os.PathLike[str]) -> None:
    body = [
        f"<h1>{escape(profile.scene)}</h1>",
        _note(f"{profile.objects:,} objects, {profile.triangles:,} triangles. {extent_of(profile)}."),
        f'<p class="verdict">{escape(profile.verdict)}</p>',
        *(f"<p>{escape(line)}</p>" for line in [*caveats(profile), limit_line(profile), *profile.notes]),
        *_summary(profile),
        *_map(profile),
        *_worst_frames(profile),
        *_waste(profile),
        *_charts(profile),
        *_phases(profile),
    ]
    page = (
        '<!doctype html><html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        f"<title>occlude: {escape(profile.scene)}</title>"
        f"<style>{(files(__package__) / 'report.css').read_text('utf-8')}</style>"
    )
    Path(path).write_text("\n".join([page, *body, "</html>\n"]), "utf-8", errors="replace")


def _summary(profile: Profile) -> list[str]:
    sentences = []
    if profile.baseline:
        sentences.append(f"Speed-up is over {profile.baseline_name}, with an interval of 99%.")
    if profile.ideal:
        sentences.append("The ideal draws only what owns a pixel, and knows it for free.")
    return [_table(summary(profile)), _note(" ".join(sentences))]


def _map(profile: Profile) -> list[str]:
    if profile.floor_plan is None:
        return []
    run = profile.runs[0]
    seconds = np.array(profile.cameras, float)[:, 0]
    worst = [frame.number for frame in worst_frames(profile)]
    sentences = [
        "X runs to the right and Z downwards.",
        "Frames were timed at the white marks, and the colours between them are interpolated.",
        "The numbers are the worst frames.",
    ]
    if profile.passes == 1:
        sentences.append("Each frame was timed once, so another program's work can look like a slow place.")
    return [
        f"<h2>Frame time of {escape(run.label)} along the path</h2>",
        path_map(profile.floor_plan, seconds, profile.typical_times(run), worst),
        _note(" ".join(sentences)),
    ]


def _worst_frames(profile: Profile) -> list[str]:
    pictures = dict(profile.pictures)
    items = []
    for rank, frame in enumerate(worst_frames(profile), 1):
        jpeg = pictures.get(frame.number)
        image = f'<img alt="Frame {frame.number}" src="data:image/jpeg;base64,{escape(jpeg)}">' if jpeg else ""
        command = _command(frame.command) if frame.command else ""
        items.append(f"<figure>{image}<figcaption>{rank}. {escape(frame.description)}{command}</figcaption></figure>")
    heading = f"<h2>Worst frames of {escape(profile.runs[0].label)}</h2>"
    return [heading, f'<div class="pictures">{"".join(items)}</div>']


def _waste(profile: Profile) -> list[str]:
    if not profile.costliest:
        return []
    heading = "<h2>Triangles drawn in vain</h2>"
    costs = wasteful(profile.costliest) + wasteful(profile.clusters)
    tables = [waste_table("node", profile.costliest), waste_table("cluster", wasteful(profile.clusters))]
    advice = "".join(f"<dt>{escape(cause.name)}</dt><dd>{escape(cause.advice)}</dd>" for cause in causes_of(costs))
    return [
        heading,
        _note(
            "Triangles per frame, in objects that were drawn and owned no pixel. Nodes that share a mesh count as one."
        ),
        *(_table(table) for table in tables if table.rows),
        f"<dl>{advice}</dl>",
    ]


def _charts(profile: Profile) -> list[str]:
    times = {run.label: list(enumerate(profile.typical_times(run))) for run in profile.runs}
    triangles = {
        run.label: [
            (number, frame.counters["triangles_drawn"])
            for number, frame in enumerate(run.frames[: len(run.frames) // profile.passes])
            if not frame.counters["objects_undecided"]
        ]
        for run in profile.runs
    }
    return [
        line_chart("Milliseconds in each frame", {**times, "ideal": profile.ideal}),
        line_chart("Triangles drawn in each frame", {**triangles}),
    ]


def _phases(profile: Profile) -> list[str]:
    sentences = ["A row for the CPU adds up to the mean frame."]
    if profile.runs[0].frames[0].wait_ms is None:
        sentences.append("Other is all that happens outside these phases, including any waiting.")
    else:
        sentences.append("Wait is for the GPU to finish the frame. Other is the rest.")
    if profile.timer_doubt:
        sentences.append(f"No GPU times: {profile.timer_doubt}.")
    return ["<h2>Where the time goes</h2>", _table(phase_table(profile)), _note(" ".join(sentences))]


def _command(command: str) -> str:
    """A browser would break a line after any dash."""
    return "<code>" + " ".join(f"<span>{escape(word)}</span>" for word in command.split(" ")) + "</code>"


def _note(text: str) -> str:
    return f'<p class="note">{escape(text)}</p>'


def _table(table: Table) -> str:
    def row(cells: list[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    rows = "".join(row(cells, "td") for cells in table.rows)
    return f'<div class="table"><table>{row(table.header, "th")}{rows}</table></div>'
