"""Plays demos/sleepers.py through the X server."""

from .programs import ROOT
from .puppet import snap, steered, xdotool


def play(game):
    """Yields what to wait for."""
    camera, sleepers = game["camera"], game["sleepers"]
    ahead = next(each for each in sleepers if tuple(each.node.position[::2]) == (18, 12))
    door = next(node for node in game["scene"].overlapping((17, 1, 15), (19, 2, 17)) if node.name == "door")
    distant = sleepers[0]
    yield lambda: not distant.is_awake and not ahead.is_awake
    snap("start")
    xdotool("windowfocus", game["window"]._window, "keydown", "w")
    yield lambda: camera.position[2] < 17
    frame = game["window"].stats.frame
    yield lambda: game["window"].stats.frame > frame + 3
    xdotool("keyup", "w")
    assert camera.position[2] > 16.3, "it has walked into the door"
    xdotool("key", "e")
    yield lambda: door.playback and door.playback.ended and ahead.is_awake
    assert ahead.node.playback.name == "Walk"
    snap("open")
    camera.look_at(ahead.node.find("chest").world_transform[3, :3] + (0, 0.2, 0))
    xdotool("click", 1)
    yield lambda: ahead not in sleepers and ahead.node.playback.time > 0.3
    snap("zapped")
    yield lambda: xdotool("mousemove_relative", 20, 0) or camera.yaw < -30
    snap("turned")
    assert not distant.is_awake
    xdotool("key", "Escape")


if __name__ == "__main__":
    path = ROOT / "demos" / "sleepers.py"
    game = {"__name__": "__main__", "__file__": str(path)}
    with steered(play(game)):
        exec(compile(path.read_text("utf-8"), path, "exec"), game)
