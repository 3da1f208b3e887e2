"""Plays demos/sleepers.py through the X server, waiting on the game's state and not on the clock."""

import subprocess
import sys
import time

import pyglet

from .programs import ROOT


def xdotool(*arguments):
    subprocess.run(["xdotool", *map(str, arguments)], check=True)


def play(game, snap):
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
    yield lambda: False


def main():
    game, path = {"__name__": "__main__"}, ROOT / "demos" / "sleepers.py"
    flip, deadline, waiting = pyglet.window.Window.flip, time.monotonic() + 120, [lambda: True]

    def snap(name):
        if folder := sys.argv[1:]:
            pyglet.image.get_buffer_manager().get_color_buffer().save(f"{folder[0]}/{name}.png")

    def playing_flip(window):
        assert time.monotonic() < deadline, f"stuck at step {len(waiting)}"
        if waiting[-1]():
            waiting.append(next(steps))
        flip(window)

    steps = play(game, snap)
    pyglet.window.Window.flip = playing_flip
    exec(compile(path.read_text("utf-8"), path, "exec"), game)
    assert len(waiting) == 7


if __name__ == "__main__":
    main()
