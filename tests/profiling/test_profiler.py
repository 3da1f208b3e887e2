import codecs
import csv
import json
import sys
from html.parser import HTMLParser

import numpy as np
import pytest

from harness.gltf import SQUARE, Gltf
from occlude.formats.paths import load_path
from occlude.profiling import Profile
from occlude.profiling.advice import worst_frames
from occlude.profiling.exports import WRITERS, as_text
from occlude.profiling.shell import command_line
from occlude.profiling.tables import phase_table, summary
from support import programs

SCENE_NAME, NODE_NAME = "=1+1 &amp; Ü's.glb", '<img src=x onerror="alert(1)">'
COPIES = f"{NODE_NAME} and 1 more"
STORED = programs.ROOT / "tests" / "stored"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A wall in front of 49 squares and behind one that faces away, profiled along a path file into every format."""
    folder, file = tmp_path_factory.mktemp("profile"), Gltf()
    file.add("nodes", mesh=file.mesh(SQUARE * 9), name=NODE_NAME, translation=[0, 0, 5])
    file.add("nodes", mesh=0, name=NODE_NAME, translation=[0, 0, 6], rotation=[0, 1, 0, 0], scale=[0.05] * 3)
    for z in range(49):
        file.add("nodes", mesh=0, translation=[0, 0, -z], scale=[0.1] * 3)
    outputs = [word for kind in ("json", "csv", "html", "trace") for word in (f"--{kind}", f"out.{kind}")]
    options = ["--path", STORED / "path-v1.json", "--engines", "queries,frustum", "none", "--ring-sizes", 1, 4]
    options += ["--frames", 31]
    scene = file.save(folder / SCENE_NAME)
    always_testing = "import occlude.cli, occlude.tuning as t; t.FIRST_SURVEY_FRAME = 10**9; occlude.cli.main()"
    result = programs.run(
        "-c", always_testing, "profile", scene, "--size", "96x54", *options, *outputs, cwd=folder, DISPLAY=""
    )
    (folder / "out.txt").write_text(result.stdout, "utf-8")
    return folder


def test_runs_cover_the_whole_path(folder):
    profile = Profile.load(folder / "out.json")
    assert [run.label for run in profile.runs] == ["queries, ring 1", "queries, ring 4", "frustum", "none"]
    assert [len(run.frames) for run in profile.runs] == [31] * 4
    assert [run.frames[-1].counters["triangles_drawn"] for run in profile.runs] == [4, 4, 102, 102]
    assert (profile.costliest[0].name, profile.costliest[0].drawn, profile.costliest[0].wasted) == (COPIES, 4, 2)
    assert len(profile.ideal) == 12
    assert len(profile.pictures) in (2, 3)  # they are ten frames apart
    assert profile.verdict in (folder / "out.txt").read_text("utf-8")


def test_csv_keeps_names_as_text(folder):
    with open(folder / "out.csv", encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert (len(rows), rows[0]["scene"], rows[-1]["triangles_drawn"]) == (124, "'" + SCENE_NAME, "102")


def test_html_is_offline_and_keeps_names_as_text(folder):
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, values: tags.append((tag, dict(values))), texts.append
    parser.feed((folder / "out.html").read_text("utf-8"))
    assert {SCENE_NAME, COPIES} <= set(texts)
    assert {values[key][:15] for _, values in tags for key in ("src", "href") if key in values} == {"data:image/jpeg"}
    assert [tag for tag, _ in tags if tag in ("svg", "script", "link")] == ["svg"] * 3
    assert worst_frames(Profile.load(folder / "out.json"))[0].command in "".join(texts)


def test_trace_events_nest(folder):
    events = [each for each in json.loads((folder / "out.trace").read_text())["traceEvents"] if each["ph"] == "X"]
    events = [each for each in events if (each["pid"], each["tid"]) == (1, 1)]
    assert sum(each["name"] == "frame" for each in events) == 31
    for event in events:
        if event["name"] == "frame":
            reached, end = event["ts"], event["ts"] + event["dur"]
        else:
            assert reached <= event["ts"] <= event["ts"] + event["dur"] <= end
            reached = event["ts"] + event["dur"]


def test_a_saved_profile_gives_the_same_report(folder):
    programs.run("-m", "occlude", "profile", "--open", "out.json", "--html", "again.html", cwd=folder)
    assert (folder / "again.html").read_bytes() == (folder / "out.html").read_bytes()


def test_phases_add_up_to_the_frame(folder):
    profile = Profile.load(folder / "out.json")
    assert all(min(frame.cpu_parts().values()) >= 0 for run in profile.runs for frame in run.frames)
    rows = [row for row in phase_table(profile).rows if row[0].endswith("CPU")]
    for (_, *parts, total), (_, mean, *_) in zip(rows, summary(profile).rows, strict=True):
        assert sum(float(part) for part in parts if part != "-") == pytest.approx(float(mean), abs=0.05)
        assert float(total) == pytest.approx(float(mean), abs=0.011)
    with open(folder / "out.csv", encoding="utf-8-sig", newline="") as file:
        row = next(csv.DictReader(file))
    parts = [value for name, value in row.items() if name.endswith("_cpu_ms") or name in ("wait_ms", "other_ms")]
    assert sum(float(part or 0) for part in parts) == pytest.approx(float(row["frame_ms"]), abs=0.001)


def test_engines_take_turns_in_an_order_that_alternates(folder):
    profile = Profile.load(folder / "out.json")
    firsts = np.cumsum([0, *profile.runs[0].turns[:-1]])
    starts = np.array([[run.frames[first].start_ms for run in profile.runs] for first in firsts])
    starts[1::2] = starts[1::2, ::-1].copy()
    assert (len(starts), profile.in_flight) == (7, 2)
    assert (np.diff(starts.ravel()) > 0).all()


SHOW_THE_CAMERA = """
import occlude.cli, occlude.viewer
def tell_and_close(viewer, run=occlude.viewer.Viewer.run):
    def draw():
        if viewer.pilot:
            camera = viewer.pilot.camera
            print(*camera.position, camera.yaw, camera.pitch, camera.far, *viewer.size)
            raise SystemExit
    viewer.flip = draw
    run(viewer)
occlude.viewer.Viewer.run = lambda viewer, _: tell_and_close(viewer)
occlude.cli.main()
"""


def test_a_worst_frame_gives_a_command_that_opens_the_viewer_there(folder):
    profile = Profile.load(folder / "out.json")
    frame = worst_frames(profile)[0]
    assert frame.command in (folder / "out.txt").read_text("utf-8")
    (folder / "show.py").write_text(SHOW_THE_CAMERA, "utf-8")
    command = frame.command.replace("occlude", command_line([sys.executable, "show.py"]), 1)
    in_a_shell = "import subprocess, sys; subprocess.run(sys.argv[1], shell=True, check=True)"
    output = programs.run("-c", in_a_shell, command, window=True, cwd=folder).stdout
    camera = load_path(STORED / "path-v1.json").camera(frame.number / 60)
    expected = [*camera.position, camera.yaw, camera.pitch, camera.far, 96, 54]
    assert list(map(float, output.split())) == pytest.approx(expected, abs=1e-4)


def test_commands_are_quoted_for_windows():
    words = ["occlude", "view", r"C:\levels\村.glb", "R&D's (old).glb", "--camera=-1,2,3,4,5", "--size=96x54"]
    expected = r"""occlude view C:\levels\村.glb "R&D's (old).glb" "--camera=-1,2,3,4,5" --size=96x54"""
    assert command_line(words, "win32") == expected
    assert not any(command_line(["view", name], "win32") for name in ("$(calc).glb", "%A%.glb", 'a" & b'))


def test_by_default_the_path_is_timed_again_and_frames_may_be_waited_for(folder, tmp_path):
    twice = "import occlude.cli, occlude.profiling.compare as c; c.wants_another_pass = lambda p, _: p.passes < 2"
    options = ["--path", STORED / "path-v1.json", "--size", "64x36", "--in-flight", 0, "--ring-sizes", 2, 3]
    outputs = ["--json", "a.json", "--html", "a.html"]
    code = f"{twice}; occlude.cli.main()"
    output = programs.run("-c", code, "profile", folder / SCENE_NAME, *options, *outputs, cwd=tmp_path).stdout
    assert "31 frames at 64x36, timed 2 times on" in output
    profile = Profile.load(tmp_path / "a.json")
    assert [run.label for run in profile.runs] == ["queries, ring 2", "queries, ring 3", "frustum"]
    assert (profile.in_flight, len(profile.cameras), len(profile.runs[0].frames)) == (0, 31, 62)


def holds(saved, stored):
    """Whether all that was stored is there, beside any newer fields."""
    if isinstance(stored, dict):
        return all(holds(saved[key], value) for key, value in stored.items())
    if isinstance(stored, list):
        return len(saved) == len(stored) and all(map(holds, saved, stored))
    return saved == stored


@pytest.mark.parametrize("name", ["profile-v1.json", "profile-v2.json"])
def test_stored_profiles_open_whole_and_are_reported(tmp_path, name):
    profile = Profile.load(STORED / name)
    for kind, write in WRITERS.items():
        write(profile, tmp_path / kind)
    stored = json.loads((STORED / name).read_text())
    assert holds(json.loads((tmp_path / "json").read_text()), stored | {"version": 2})
    for report in (as_text(profile), (tmp_path / "html").read_text("utf-8")):
        assert "too few frames" in report
        assert "Worst frames of queries" in report
        assert "occlude view" not in report


@pytest.mark.parametrize(
    "change",
    [
        {"passes": 0},
        {"passes": 2},
        {"runs": []},
        {"cameras": [[1, 2]]},
        {"pictures": [[99, ""]]},
        {"arguments": [1]},
        {"size": [1]},
        {"floor_plan": {"picture": "", "size": [9, 9], "width": 1, "route": []}},
        {"clusters": [{"name": "", "drawn": 0, "wasted": 1}]},
    ],
)
def test_damaged_profiles(folder, tmp_path, change):
    (tmp_path / "bad.json").write_text(json.dumps(json.loads((folder / "out.json").read_text()) | change))
    with pytest.raises(ValueError, match=r"bad\.json: the profile is damaged"):
        Profile.load(tmp_path / "bad.json")


def test_a_path_of_version_1_opens_whole():
    path = load_path(STORED / "path-v1.json")
    assert (path.duration, path.far, path.camera(0.25).position.tolist(), path.camera(0.25).yaw) == (
        0.5,
        200,
        [0.5, 0, 10],
        2,
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_path_saved_by_a_windows_editor(tmp_path, encoding):
    (tmp_path / "path.json").write_text((STORED / "path-v1.json").read_text(), encoding, newline="\r\n")
    assert (tmp_path / "path.json").read_bytes().startswith((codecs.BOM_UTF8, codecs.BOM_UTF16))
    assert load_path(tmp_path / "path.json").duration == 0.5


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "version 2"),
        ({"format": "occlude-profile"}, "not an occlude path"),
        ({"keys": []}, "rows of time"),
        ({"keys": [[1, 0, 0, 0, 0, 0], [0, 0, 0, 0, 0, 0]]}, "rising times"),
        ({"near": -1}, "0 < near"),
    ],
)
def test_bad_paths(tmp_path, change, message):
    (tmp_path / "bad.json").write_text(json.dumps(json.loads((STORED / "path-v1.json").read_text()) | change))
    with pytest.raises(ValueError, match=r"bad\.json: .*" + message):
        load_path(tmp_path / "bad.json")
