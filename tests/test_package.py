import zipfile

from support import programs


def test_the_wheel_runs_outside_the_checkout(tmp_path):
    programs.run("-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path)
    (wheel,) = tmp_path.glob("occlude_gl-*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site := tmp_path / "site")
    outside = {"cwd": tmp_path, "PYTHONPATH": str(site)}
    assert str(site) in programs.run_code("import occlude; print(occlude.__file__)", **outside).stdout
    assert "speed-up" in programs.run("-m", "occlude", "profile", "--frames", "1", "--size", "64x48", **outside).stdout
