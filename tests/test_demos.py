import re
import shutil
import sys

import numpy as np
import pytest
from PIL import Image

from support import programs


def colours(path):
    return len(np.unique(np.asarray(Image.open(path).convert("RGB"))[::4, ::4].reshape(-1, 3), axis=0))


@pytest.mark.parametrize("name", ["start", "batch_game", "batch_chunks", "sleepers"])
def test_windowed_demo(tmp_path, name):
    programs.run("-m", "support.run_demo", f"demos/{name}.py", 8, tmp_path / "frame.png", window=True)
    assert colours(tmp_path / "frame.png") > 5


@pytest.mark.parametrize("page", ["README.md", "docs/tutorial.md"])
def test_the_program_on_a_page(tmp_path, page):
    blocks = re.findall(r"```python\n(.*?)```", (programs.ROOT / page).read_text("utf-8"), re.DOTALL)
    (tmp_path / "example.py").write_text("\n".join(blocks), "utf-8")
    programs.run("-m", "support.run_demo", tmp_path / "example.py", 3, tmp_path / "frame.png", window=True)
    assert colours(tmp_path / "frame.png") > 1


def test_the_voxel_world_loads_digs_builds_and_moves_on():
    programs.run("-m", "support.play_voxels", window=True)


def test_query_ring_demo(tmp_path):
    output = programs.run(programs.ROOT / "demos/query_ring.py", cwd=tmp_path).stdout
    assert all(0 < int(count) < 150 for count in re.findall(r"(\d+) of 300", output) or [0])
    assert colours(tmp_path / "frame.png") > 50


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("xdotool"), reason="needs xdotool for real input")
def test_the_game_is_played_with_real_keys_and_mouse():
    programs.run("-m", "support.play_sleepers", window=True)
