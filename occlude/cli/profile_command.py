"""`occlude profile`."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from typing import TYPE_CHECKING

from ..camera import FRAME_RATE
from ..renderer import Renderer
from . import values
from .level import level_of
from .outputs import checked_outputs, progress_bar

if TYPE_CHECKING:
    from ..profiling import Profile

DEFAULT_FRAMES = 120
DEFAULT_IN_FLIGHT = 2  # frames, as drivers let a game get ahead


def add_options(profile: ArgumentParser) -> None:
    profile.add_argument(
        "--frames", type=values.count, metavar="N", help="default: 120, or all of --path, repeated as needed"
    )
    profile.add_argument("--passes", type=values.count, metavar="N", help="times the frames N times over")
    profile.add_argument(
        "--engines",
        nargs="+",
        action=values.Listed,
        const=values.engine,
        default=["auto", "frustum"],
        metavar="NAME",
        help="default: auto frustum",
    )
    profile.add_argument(
        "--ring-sizes",
        nargs="+",
        action=values.Listed,
        const=values.count,
        default=[3],
        metavar="N",
        help="a run for each (default: 3)",
    )
    profile.add_argument(
        "--in-flight",
        type=_count_from_zero,
        default=DEFAULT_IN_FLIGHT,
        metavar="N",
        help="frames the GPU may lag by (default: 2)",
    )
    profile.add_argument("--open", metavar="FILE", help="report on a profile saved with --json, and measure nothing")
    for kind, what in (
        ("json", "all the data"),
        ("csv", "a row per frame"),
        ("html", "a report"),
        ("trace", "for Perfetto"),
    ):
        profile.add_argument(f"--{kind}", metavar="FILE", help=what)


def profile(options: Namespace) -> int:
    from ..profiling import Profile
    from ..profiling.exports import WRITERS, as_text
    from ..profiling.tables import extent_of

    outputs = checked_outputs(options, WRITERS, [options.scene, options.path, options.open])
    measuring = options.frames, options.passes, options.path, options.scale, options.up, options.scene != "city"
    if options.open and any(measuring):
        raise ValueError("--open measures nothing, so it takes no scene, --frames, --passes, --path, --scale or --up")
    result = Profile.load(options.open) if options.open else _measure(options)
    for kind, file in outputs.items():
        WRITERS[kind](result, file)
    print(f"{result.scene}: {result.objects:,} objects, {result.triangles:,} triangles")
    print(f"{extent_of(result)}\n\n{as_text(result)}")
    return 0


def _measure(options: Namespace) -> "Profile":
    from ..profiling.compare import Comparison, variants, wants_another_pass
    from ..profiling.offscreen import Offscreen

    level = level_of(options)
    frames = options.frames or (int(level.path.duration * FRAME_RATE) + 1 if options.path else DEFAULT_FRAMES)
    passes = options.passes or (1 if options.frames else None)
    with Offscreen(options.size) as screen, Renderer(level.scene, screen.ctx) as automatic:
        camera = level.path.camera(0, screen.aspect)
        screen.clear()
        automatic.draw(camera.view, camera.projection)  # it settles on an engine when it has seen the scene
        chosen = variants(options.engines, options.ring_sizes, automatic.engine)
        with progress_bar(frames * (len(chosen) + 1)) as bar:

            def again(so_far: "Profile", seconds: float) -> bool:
                is_wanted = so_far.passes < passes if passes else wants_another_pass(so_far, seconds)
                if is_wanted:
                    bar.reset(frames * len(chosen))
                return is_wanted

            return Comparison(screen, level, frames, options.in_flight, bar.update).profile(chosen, again)


def _count_from_zero(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"must be a whole number, 0 or more, not {text!r}")
    return int(text)
