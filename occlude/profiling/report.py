"""A profile as one HTML file that needs no network and no script."""

import os
from html import escape
from importlib.resources import files
from pathlib import Path

from .charts import line_chart
from .profile import Profile, Table

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def write_html(profile: Profile, path: str | os.PathLike[str]) -> None:
    size = " at {}x{}".format(*profile.size) if profile.size else ""
    facts = f"{profile.objects:,} objects, {profile.triangles:,} triangles. {len(profile.runs[0].frames)} frames{size}"
    times = {run.label: list(enumerate(run.times)) for run in profile.runs}
    triangles = {
        run.label: [
            (number, frame.counters["triangles_drawn"])
            for number, frame in enumerate(run.frames)
            if not frame.counters["objects_undecided"]
        ]
        for run in profile.runs
    }
    body = [
        f"<h1>{escape(profile.scene)}</h1>",
        _note(
            f"{facts} on {profile.driver}."
            + f" Up to {profile.in_flight} were left in flight." * bool(profile.in_flight)
        ),
        f'<p class="verdict">{escape(profile.verdict)}</p>',
        *(f"<p>{escape(note)}</p>" for note in profile.notes),
        _table(profile.summary()),
        _note(
            f"Speed-up is over {profile.baseline_name}. The ideal draws only what owns a pixel, and knows it for free."
        ),
        line_chart("Milliseconds in each frame", {**times, "ideal": profile.ideal}),
        line_chart("Triangles drawn in each frame", {**triangles}),
        "<h2>Where the time goes</h2>",
        _table(profile.phase_table()),
        _note(f"No GPU times: {profile.timer_doubt}.") if profile.timer_doubt else "",
        _worst_frames(profile),
        _costliest(profile),
    ]
    page = (
        '<!doctype html><html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        f"<title>occlude: {escape(profile.scene)}</title>"
        f"<style>{(files(__package__) / 'report.css').read_text('utf-8')}</style>"
    )
    Path(path).write_text("\n".join([page, *body, "</html>\n"]), "utf-8", errors="replace")


def _worst_frames(profile: Profile) -> str:
    run = profile.runs[0]
    figures = []
    for number, jpeg in profile.pictures:
        frame = run.frames[number]
        caption = f"Frame {number}: {frame.frame_ms:.1f} ms, {frame.counters['triangles_drawn']:,} triangles"
        image = f'<img alt="Frame {number}" src="data:image/jpeg;base64,{escape(jpeg)}">'
        figures.append(f"<figure>{image}<figcaption>{caption}</figcaption></figure>")
    return f'<h2>Worst frames of {escape(run.label)}</h2><div class="pictures">{"".join(figures)}</div>' * bool(figures)


def _costliest(profile: Profile) -> str:
    rows = [[cost.name, f"{cost.drawn:,.0f}", f"{cost.wasted / cost.drawn:.0%}"] for cost in profile.costliest]
    advice = "A high share means loose boxes: split such a mesh, or simplify it."
    table = _table(Table(["node", "triangles drawn per frame", "share that owned no pixel"], rows))
    return f"<h2>Costliest objects</h2>{table}{_note(advice)}" * bool(rows)


def _note(text: str) -> str:
    return f'<p class="note">{escape(text)}</p>'


def _table(table: Table) -> str:
    def row(cells: list[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    rows = "".join(row(cells, "td") for cells in table.rows)
    return f'<div class="table"><table>{row(table.header, "th")}{rows}</table></div>'
