import sys

import pytest

from support import programs


@pytest.mark.skipif(sys.platform != "linux", reason="the benchmarks use EGL")
def test_the_scene_benchmark_runs_and_finds_no_wrong_pixel_or_stall(driver):
    driver.skip_unless_it_runs("indirect")
    tables = programs.run("-m", "benchmarks.scenes", "tiny", "--no-peer", "--late", 2).stdout
    assert tables.splitlines()[-1].endswith("| 0 | 0 |")
