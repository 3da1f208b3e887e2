"""Plays demos/sleepers.py through the X server."""

from .programs import ROOT
from .puppet import snap, steered, xdotool


def play(game):
    """Yields what to wait for."""
    camera, sleepers = game["camera"], game["sleepers"]
    ahead = next(each for each in sleepers if tuple(each.transform[3, ::2]) == (18, 12))
    distant = sleepers[0]
    yield lambda: distant.material is game["ASLEEP"]
    xdotool("windowfocus", game["window"]._window, "keydown", "w")
    yield lambda: camera.position[2] < 19.5
    xdotool("keyup", "w")
    snap("shut")
    xdotool("key", "e")
    yield lambda: game["doors"][18, 0, 16].transform[3, 1] < -3 and ahead.material is game["AWAKE"]
    snap("open")
    xdotool("click", 1)
    yield lambda: ahead.removed
    yield lambda: xdotool("mousemove_relative", 20, 0) or camera.yaw < -30
    snap("turned")
    assert distant.material is game["ASLEEP"]
    xdotool("key", "Escape")


if __name__ == "__main__":
    game, path = {"__name__": "__main__"}, ROOT / "demos" / "sleepers.py"
    with steered(play(game)):
        exec(compile(path.read_text("utf-8"), path, "exec"), game)
