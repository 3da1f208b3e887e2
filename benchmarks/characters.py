"""Times a frame of 1,000 animated characters, of which 50 are in view, beside one of those 50 alone.

The others stand behind a wall, or behind the camera. Cells are frame / CPU milliseconds, with the game's own calls.
The scenes take turns in short stretches. Each case adds something to the playing of clips.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np

import occlude
from occlude.shapes import box, place

from .bench import ENGINES, Bench, both, print_header, print_row

ROBOT = Path(__file__).parents[1] / "assets" / "robot.glb"
IN_VIEW, ALL, HEIGHT = 50, 1000, 1.8
STRETCH, STRETCHES, LEAD_IN = 20, 5, 8
CASES = ["playing", "behind the camera", "50 walk", "all walk", "10 aim by hand", "all carry a sword"]


def spots(count: int, case: str) -> np.ndarray:
    seen, hidden = np.arange(IN_VIEW), np.arange(count - IN_VIEW)
    depth = 12 + 2 * (hidden // 38)
    others = np.c_[2 * (hidden % 38) - 37, 0 * hidden, depth if case == "behind the camera" else -12 - depth]
    return np.vstack([np.c_[1.6 * (seen % 10) - 7, 0 * seen, -10 - 2 * (seen // 10)], others])


def game(model: occlude.Scene, count: int, case: str) -> tuple[occlude.Scene, Callable[[], None]]:
    low, high = model.bounds
    scale = HEIGHT / (high - low).max()
    scene = occlude.Scene()
    scene.add(box((200, 30, 1)), transform=place((0, 10, -21)))
    crowd = [scene.add(model, transform=place(spot, scale)) for spot in spots(count, case)]
    joint = max((node for node in model if not node.mesh), key=depth_of).name
    sword = box(np.divide((0.05, 0.05, 0.8), scale))
    for number, each in enumerate(crowd):
        each.play(number % min(len(model.clips), 2), start=number * 0.137)
        if case == "all carry a sword":
            scene.add(sword, parent=each.find(joint))
    walkers = [(each, each.position) for each in {"50 walk": crowd[:IN_VIEW], "all walk": crowd}.get(case, [])]
    aimed = [each.find(joint) for each in crowd[:10]] if case == "10 aim by hand" else []
    rng = np.random.default_rng(0)

    def update() -> None:
        scene.advance(1 / 60)
        step = rng.uniform(-0.01, 0.01, 3)
        for each, home in walkers:
            each.position = home + step
        for each in aimed:
            each.rotation = *step, 1

    return scene, update


def depth_of(node: occlude.Node) -> int:
    return 1 + depth_of(node.parent) if node.parent else 0


def measure(bench: Bench, model: occlude.Scene, engine: str, case: str) -> list[np.ndarray]:
    camera = occlude.Camera((0, 2, 0))
    games = [game(model, count, case) for count in (IN_VIEW, ALL)]
    renderers = [occlude.Renderer(scene, bench.ctx, engine) for scene, _ in games]

    def frame(update: Callable[[], None], renderer: occlude.Renderer) -> None:
        update()
        renderer.draw(camera.view, camera.projection)

    times = [[], []]
    for _ in range(STRETCHES):
        for own, (_, update), renderer in zip(times, games, renderers, strict=True):
            own += [(bench.frame(frame, update, renderer), bench.cpu_ms) for _ in range(STRETCH)][LEAD_IN:]
    for renderer in renderers:
        renderer.release()
    return [np.median(own, axis=0) for own in times]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, default=ROBOT, help="a skinned glTF file with clips")
    parser.add_argument("--cases", nargs="+", choices=CASES, default=CASES)
    options = parser.parse_args()
    bench, model = Bench(), occlude.load(options.model)
    columns = [f"{engine}: {column}" for engine in ENGINES for column in ("50", "1,000", "ratio")]
    print_header(options.model.name, *columns)
    for case in options.cases:
        cells = []
        for engine in ENGINES:
            few, many = measure(bench, model, engine, case)
            cells += [both(few), both(many), "{:.2f}x / {:.2f}x".format(*many / few)]
        print_row(case, *cells)


if __name__ == "__main__":
    main()
