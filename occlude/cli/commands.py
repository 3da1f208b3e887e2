"""What each subcommand does. Each imports what it alone needs, and returns the exit status."""

from argparse import Namespace
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from ..errors import ContextError
from ..renderer import Renderer
from .level import level_of
from .outputs import check_picture_name, checked_outputs, print_in_utf8, progress_bar


def view(options: Namespace) -> int:
    from pyglet.display import get_display

    try:
        get_display()
    except Exception as error:  # each platform has a class of its own
        raise ContextError(f"no window can be opened ({error}); the other commands need none") from error
    from ..viewer import Viewer

    Viewer(
        options.scene,
        options.engine,
        options.ring_size,
        opener=partial(level_of, options),
        start=options.camera,
        size=options.size,
        vsync=options.vsync,
    ).run(options.frames)
    return 0


def render(options: Namespace) -> int:
    from PIL import Image

    from ..profiling.offscreen import Offscreen

    check_picture_name(options.output)
    level = level_of(options)
    with Offscreen(options.size) as screen, Renderer(level.scene, screen.ctx, options.engine) as renderer:
        camera = level.path.camera(options.time, screen.aspect)
        if options.camera:
            *camera.position, camera.yaw, camera.pitch = options.camera
        screen.clear()
        stats = renderer.draw(camera.view, camera.projection)
        Image.fromarray(screen.pixels()).save(options.output)
    print(f"{options.output}: {level.name}, {stats.objects:,} objects, {stats.triangles:,} triangles")
    return 0


def run(options: Namespace) -> int:
    from ..profiling.exports import WRITERS
    from ..running import hooks
    from ..running.report import as_profile, as_report
    from ..running.script import run_script
    from ..running.trial import Trial

    game = Path(options.game)
    if not game.is_file():
        raise ValueError(f"{game}: there is no such file")
    outputs = checked_outputs(options, ["json", "html"], [options.game])
    trial = Trial(options.check, options.frames)
    hooks.install(trial)
    status = run_script(game, options.arguments)
    print_in_utf8()
    result = as_profile(trial, game.name)
    print(as_report(trial, result, has_failed=status not in (0, 130)))
    for kind, file in outputs.items():
        if result:
            WRITERS[kind](result, file)
        else:
            print(f"{file.name} is not saved, since nothing was timed.")
    return status or int(bool(trial.check and trial.check.wrong))


def verify(options: Namespace) -> int:
    from PIL import Image

    from ..profiling.offscreen import Offscreen
    from ..profiling.verify import first_difference

    check_picture_name(options.output)
    level = level_of(options)
    with Offscreen(options.size) as screen, progress_bar(options.frames) as bar:
        difference = first_difference(screen, level, options.engine, options.frames, bar.update)
    if difference is None:
        where = f"on {screen.driver}, with the engine {options.engine}"
        print(f"{level.name}: {options.frames} culled frames equal the unculled ones {where}")
        return 0
    print(f"{level.name}: frame {difference.frame} has {difference.pixels:,} wrong pixels on {screen.driver}")
    Image.fromarray(difference.picture).save(options.output)
    print(f"{options.output} shows it unculled, culled, and with those pixels marked")
    return 1


def info(options: Namespace) -> int:
    lines: Mapping[str, object]
    if options.scene is not None:
        from ..levels.description import describe

        lines = describe(level_of(options))
    elif options.scale or options.up:
        raise ValueError("--scale and --up are about a scene: name one")
    else:
        from ..profiling.driver_report import SIZE, DriverReport
        from ..profiling.offscreen import Offscreen

        with Offscreen(SIZE) as screen:
            lines = DriverReport(screen).lines()
    for name, value in lines.items():
        print(f"{name + ':':<22}{value}")
    return 0
