"""The `occlude` command's arguments, and its reporting of errors."""

import argparse
import warnings
from collections.abc import Callable, Sequence

from .. import __version__
from ..errors import ContextError
from ..formats.units import UP_AXES
from ..levels import BUILT_IN
from ..options import ENGINES
from . import commands, profile_command, values
from .outputs import print_in_utf8, tell


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    try:
        with warnings.catch_warnings():
            if options.command is not commands.run:  # a game's streams and warnings are its own
                print_in_utf8()
                warnings.showwarning = lambda message, *_, **__: tell(f"warning: {message}")
            return int(options.command(options))
    except BrokenPipeError:  # such as under `head`
        return 1
    except (ValueError, OSError, ContextError) as error:
        tell(str(error))
        return 1
    except KeyboardInterrupt:
        return 130


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="occlude", description="Exact, never-waiting occlusion culling.")
    parser.add_argument("--version", action="version", version=__version__)
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(function: Callable[[argparse.Namespace], int], summary: str) -> argparse.ArgumentParser:
        made = subparsers.add_parser(function.__name__, help=summary, description=summary)
        made.set_defaults(command=function)
        return made

    view = command(commands.view, "explore a scene, and what is culled in it, in a window")
    render = command(commands.render, "save one frame as a picture")
    profile = command(profile_command.profile, "time the engines along a camera path")
    verify = command(commands.verify, "check that culled frames equal unculled ones on this driver")
    _add_run_options(command(commands.run, "run an unchanged pyglet game, and say what it gains from culling"))
    info = command(commands.info, "describe a scene, or try out the driver and show what it supports")
    info.add_argument("scene", nargs="?", metavar="SCENE", help="without one, it is about the driver")
    info.set_defaults(path=None)
    for each in (view, render, profile, verify):
        scenes = f"a scene file, or a built-in scene: {', '.join(BUILT_IN)} (default: city)"
        each.add_argument("scene", nargs="?", default="city", metavar="SCENE", help=scenes)
        each.add_argument("--size", type=values.size, default=(1280, 720), metavar="WxH", help="default: 1280x720")
        each.add_argument("--path", metavar="FILE", help="a camera path recorded in the viewer")

    for each in (view, render, profile, verify, info):
        each.add_argument("--scale", type=values.scale, metavar="M", help="metres in one of the file's units")
        each.add_argument("--up", type=str.lower, choices=UP_AXES, metavar="AXIS", help="such as z (default: y)")

    moment = render.add_mutually_exclusive_group()
    moment.add_argument("--time", type=values.seconds, default=0.0, metavar="S", help="seconds along the camera path")
    for place in (view, moment):
        place.add_argument(
            "--camera", type=values.pose, metavar="X,Y,Z,YAW,PITCH", help="look from there; write it as --camera=..."
        )

    for each, choices in ((view, ENGINES), (render, ENGINES), (verify, [name for name in ENGINES if name != "none"])):
        each.add_argument("--engine", choices=choices, default="auto", help="default: auto")

    view.add_argument("--ring-size", type=values.count, default=3, metavar="N", help="frames of queries in flight")
    view.add_argument("--no-vsync", dest="vsync", action="store_false", help="draw as fast as possible")
    view.add_argument("--frames", type=values.count, metavar="N", help="close after this many frames")
    render.add_argument("-o", "--output", default="frame.png", metavar="FILE", help="default: frame.png")
    verify.add_argument("--frames", type=values.count, default=24, metavar="N", help="default: 24")
    verify.add_argument("-o", "--output", default="difference.png", metavar="FILE", help="written on failure")

    profile_command.add_options(profile)
    return parser


def _add_run_options(run: argparse.ArgumentParser) -> None:
    run.add_argument("--check", action="store_true", help="compare culled pictures with unculled ones")
    run.add_argument("--frames", type=values.count, metavar="N", help="end the game after this many frames")
    run.add_argument("--json", metavar="FILE", help="save all the data")
    run.add_argument("--html", metavar="FILE", help="save a report")
    run.add_argument("game", metavar="GAME.py")
    run.add_argument("arguments", nargs=argparse.REMAINDER, metavar="...", help="the game's own arguments")
