"""What each subcommand does. Each imports what it alone needs, and returns the exit status."""

from argparse import Namespace
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..camera import FRAME_RATE
from ..errors import ContextError
from ..formats.paths import load_path
from ..levels import Level, open_level
from ..renderer import Renderer

if TYPE_CHECKING:
    from ..profiling import Profile

DEFAULT_FRAMES = 120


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
        options.path and load_path(options.path),
        size=options.size,
        vsync=options.vsync,
    ).run(options.frames)
    return 0


def render(options: Namespace) -> int:
    from PIL import Image

    from ..profiling.offscreen import Offscreen

    _check_picture_name(options.output)
    level = _level(options)
    with Offscreen(options.size) as screen, Renderer(level.scene, screen.ctx, options.engine) as renderer:
        camera = level.path.camera(options.time, screen.aspect)
        screen.clear()
        stats = renderer.draw(camera.view, camera.projection)
        Image.fromarray(screen.pixels()).save(options.output)
    print(f"{options.output}: {level.name}, {stats.objects:,} objects, {stats.triangles:,} triangles")
    return 0


def profile(options: Namespace) -> int:
    from ..profiling import Profile
    from ..profiling.exports import WRITERS, as_text

    outputs = _outputs(options, WRITERS, [options.scene, options.path, options.open])
    if options.open and (options.frames or options.path or options.scene != "city"):
        raise ValueError("--open measures nothing, so it takes no scene, --frames or --path")
    result = Profile.load(options.open) if options.open else _measure(options)
    for kind, file in outputs.items():
        WRITERS[kind](result, file)
    print(f"{result.scene}: {result.objects:,} objects, {result.triangles:,} triangles")
    print(f"{len(result.runs[0].frames)} frames on {result.driver}\n\n{as_text(result)}")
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
    outputs = _outputs(options, ["json", "html"], [options.game])
    trial = Trial(options.check, options.frames)
    hooks.install(trial)
    status = run_script(game, options.arguments)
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

    _check_picture_name(options.output)
    level = _level(options)
    with Offscreen(options.size) as screen, _progress(options.frames) as bar:
        difference = first_difference(screen, level, options.engine, options.frames, bar.update)
    if difference is None:
        where = f"on {screen.driver}, with the engine {options.engine}"
        print(f"{level.name}: {options.frames} culled frames equal the unculled ones {where}")
        return 0
    print(f"{level.name}: frame {difference.frame} has {difference.pixels:,} wrong pixels on {screen.driver}")
    Image.fromarray(difference.picture).save(options.output)
    print(f"{options.output} shows it unculled, culled, and with those pixels marked")
    return 1


def info(_: Namespace) -> int:
    from ..profiling.driver_report import SIZE, DriverReport
    from ..profiling.offscreen import Offscreen

    with Offscreen(SIZE) as screen:
        for name, value in DriverReport(screen).lines().items():
            print(f"{name + ':':<22}{value}")
    return 0


def _outputs(options: Namespace, kinds: Iterable[str], inputs: list[str | None]) -> dict[str, Path]:
    """The files to write, checked now and not after minutes of measuring. A game may change the working folder."""
    taken = [Path(file).resolve() for file in inputs if file]
    outputs = {kind: Path(file) for kind in kinds if (file := getattr(options, kind))}
    for file in outputs.values():
        _check_place(file)
        if file.resolve() in taken:
            raise ValueError(f"{file}: it is named twice, and would be overwritten")
        taken.append(file.resolve())
    return {kind: file.absolute() for kind, file in outputs.items()}


def _check_place(file: Path) -> None:
    if not file.parent.is_dir() or file.is_dir():
        raise ValueError(f"{file}: cannot be written: it must be a file in a folder that exists")


def _check_picture_name(name: str) -> None:
    from PIL import Image

    _check_place(Path(name))
    if Image.registered_extensions().get(Path(name).suffix.lower()) not in Image.SAVE:
        raise ValueError(f"{name}: the name must end in that of a picture format, such as .png")


def _level(options: Namespace) -> Level:
    path = options.path and load_path(options.path)
    level = open_level(options.scene)
    return replace(level, path=path) if path else level


def _measure(options: Namespace) -> "Profile":
    from ..profiling.compare import Comparison, variants
    from ..profiling.offscreen import Offscreen

    level = _level(options)
    frames = options.frames or (int(level.path.duration * FRAME_RATE) + 1 if options.path else DEFAULT_FRAMES)
    with Offscreen(options.size) as screen, Renderer(level.scene, screen.ctx) as automatic:
        camera = level.path.camera(0, screen.aspect)
        screen.clear()
        automatic.draw(camera.view, camera.projection)  # it settles on an engine when it has seen the scene
        chosen = variants(options.engines, options.ring_sizes, automatic.engine)
        with _progress(frames * (len(chosen) + 1)) as bar:
            return Comparison(screen, level, frames, options.in_flight, bar.update).profile(chosen)


def _progress(frames: int) -> Any:
    from tqdm import tqdm

    return tqdm(total=frames, unit="frame", leave=False, disable=None)  # shown on a terminal only
