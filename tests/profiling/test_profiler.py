import codecs
import csv
import json
from dataclasses import replace
from html.parser import HTMLParser

import pytest

from harness.gltf import SQUARE, Gltf
from occlude.formats.paths import load_path
from occlude.profiling import Profile
from occlude.profiling.profile import COUNTERS, Frame, Run
from support import programs

SCENE_NAME, NODE_NAME = "=1+1 &amp; Ü.glb", '<img src=x onerror="alert(1)">'
STORED = programs.ROOT / "tests" / "stored"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A wall in front of 50 squares, profiled along a path file into every format."""
    folder, file = tmp_path_factory.mktemp("profile"), Gltf()
    file.add("nodes", mesh=file.mesh(SQUARE * 9), name=NODE_NAME, translation=[0, 0, 5])
    for z in range(50):
        file.add("nodes", mesh=0, translation=[0, 0, -z], scale=[0.1] * 3)
    outputs = [word for kind in ("json", "csv", "html", "trace") for word in (f"--{kind}", f"out.{kind}")]
    options = ["--path", STORED / "path-v1.json", "--engines", "queries,frustum", "none", "--ring-sizes", 1, 4]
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
    assert [run.frames[-1].counters["triangles_drawn"] for run in profile.runs] == [2, 2, 102, 102]
    assert (profile.costliest[0].name, profile.costliest[0].drawn, profile.costliest[0].wasted) == (NODE_NAME, 2, 0)
    assert (len(profile.ideal), len(profile.pictures)) == (10, 3)
    assert profile.verdict in (folder / "out.txt").read_text("utf-8")


def test_csv_keeps_names_as_text(folder):
    with open(folder / "out.csv", encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert (len(rows), rows[0]["scene"], rows[-1]["triangles_drawn"]) == (124, "'" + SCENE_NAME, "102")


def test_html_is_offline_and_keeps_names_as_text(folder):
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, values: tags.append((tag, dict(values))), texts.append
    parser.feed((folder / "out.html").read_text("utf-8"))
    assert {SCENE_NAME, NODE_NAME} <= set(texts)
    assert [values["src"][:15] for _, values in tags if "src" in values] == ["data:image/jpeg"] * 3
    assert [tag for tag, values in tags if tag in ("svg", "script", "link") or "href" in values] == ["svg"] * 2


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


def test_frames_may_be_left_in_flight():
    output = programs.run(
        "-m", "occlude", "profile", "rooms", "--frames", 4, "--size", "64x36", "--in-flight", 2, "--ring-sizes", 2, 3
    ).stdout
    assert "queries, ring 3" in output


def run(engine, times):
    return Run(engine, None, [Frame(0, time, dict.fromkeys(COUNTERS, 0), []) for time in times])


def test_the_figures():
    profile = Profile("", 0, 0, "", None, [run("queries", [1, 2, 3, 10]), run("frustum", [8] * 4)], ideal=[[1, 0.5]])
    assert profile.summary().rows[0][:7] == ["queries", "4.00", "2.50", "9.79", "10.00", "2.0x", "4.0x"]
    assert "Culling pays" in profile.verdict
    for time, verdict in ((8, "little difference"), (10, "does not pay")):
        assert verdict in replace(profile, runs=[run("queries", [time] * 4), profile.runs[1]]).verdict


def test_files_of_version_1_open_whole(tmp_path):
    Profile.load(STORED / "profile-v1.json").save_json(tmp_path / "again.json")
    stored = json.loads((STORED / "profile-v1.json").read_text())
    assert json.loads((tmp_path / "again.json").read_text()) == stored | {"version": 2, "timed": "frames", "notes": []}
    path = load_path(STORED / "path-v1.json")
    assert (path.duration, path.far, path.camera(0.25).position.tolist(), path.camera(0.25).yaw) == (
        0.5,
        200,
        [0.5, 0, 10],
        2,
    )


def test_a_profile_of_version_2_opens_whole(tmp_path):
    Profile.load(STORED / "profile-v2.json").save_json(tmp_path / "again.json")
    assert json.loads((tmp_path / "again.json").read_text()) == json.loads((STORED / "profile-v2.json").read_text())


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
