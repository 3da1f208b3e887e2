"""The `occlude` command. Each subcommand imports what it alone needs."""

import argparse
import re
import sys
import warnings
from collections.abc import Sequence

from . import __version__
from .culler import ENGINES
from .errors import ContextError
from .levels import BUILT_IN, open_level
from .renderer import Renderer


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: print(f"occlude: warning: {message}", file=sys.stderr)
            options.command(options)
    except (ValueError, OSError, ContextError) as error:
        print(f"occlude: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _view(options: argparse.Namespace) -> None:
    from pyglet.display import get_display

    level = open_level(options.scene)
    try:
        get_display()
    except Exception as error:  # each platform has a class of its own
        raise ContextError(f"no window can be opened ({error}); `render` and `profile` need none") from error
    from .viewer import Viewer

    viewer = Viewer(level, size=options.size, vsync=options.vsync, engine=options.engine, ring_size=options.ring_size)
    viewer.run(options.frames)


def _render(options: argparse.Namespace) -> None:
    from PIL import Image

    from .profiling.offscreen import Offscreen

    level = open_level(options.scene)
    with Offscreen(options.size) as screen, Renderer(level.scene, screen.ctx, options.engine) as renderer:
        camera = level.path.camera(options.time, screen.aspect)
        screen.clear()
        stats = renderer.draw(camera.view, camera.projection)
        Image.fromarray(screen.pixels()).save(options.output)
    print(f"{options.output}: {level.name}, {stats.objects:,} objects, {stats.triangles:,} triangles")


def _profile(options: argparse.Namespace) -> None:
    from .profiling.compare import table, time_engine
    from .profiling.offscreen import Offscreen

    level = open_level(options.scene)
    with Offscreen(options.size) as screen:
        print(f"{level.name}: {level.scene.object_count:,} objects, {level.scene.triangle_count:,} triangles")
        print(f"{options.frames} frames of {screen.size[0]}x{screen.size[1]} on {screen.driver}\n", flush=True)
        engines = dict.fromkeys([options.engine, "frustum"])
        print(table([time_engine(screen, level, engine, options.frames, options.ring_size) for engine in engines]))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="occlude", description="Exact, never-waiting occlusion culling.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    view = commands.add_parser("view", help="fly through a scene in a window")
    render = commands.add_parser("render", help="save one frame as a picture")
    profile = commands.add_parser("profile", help="time culling beside frustum culling alone")
    for command, function in ((view, _view), (render, _render), (profile, _profile)):
        command.set_defaults(command=function)
        scenes = f"a glTF or GLB file, or a built-in scene: {', '.join(BUILT_IN)} (default: city)"
        command.add_argument("scene", nargs="?", default="city", metavar="SCENE", help=scenes)
        command.add_argument("--engine", choices=ENGINES, default="auto", help="default: auto")
        command.add_argument("--size", type=_size, default=(1280, 720), metavar="WxH", help="default: 1280x720")
    for command in (view, profile):
        command.add_argument("--ring-size", type=_count, default=3, metavar="N", help="frames of queries in flight")
    view.add_argument("--no-vsync", dest="vsync", action="store_false", help="draw as fast as possible")
    view.add_argument("--frames", type=_count, metavar="N", help="close after this many frames")
    render.add_argument("-o", "--output", default="frame.png", metavar="FILE", help="default: frame.png")
    render.add_argument("--time", type=float, default=0.0, metavar="S", help="seconds along the camera path")
    profile.add_argument("--frames", type=_count, default=60, metavar="N", help="default: 60")
    return parser


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be a whole number of at least 1, not {text!r}")
    return int(text)


def _size(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"([1-9]\d*)[xX]([1-9]\d*)", text)):
        raise argparse.ArgumentTypeError(f"must look like 1280x720, not {text!r}")
    return int(match[1]), int(match[2])
