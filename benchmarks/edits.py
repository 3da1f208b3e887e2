"""Times the edits that games make in every frame, in a city of 100,000 objects and in one of a million.

Cells are the edit's frame over a still frame, and then the milliseconds that it adds to the frame / to this thread.
Still and edited frames take turns in short stretches. The edit's own calls are timed too.
"""

import argparse
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from itertools import count

import numpy as np

import occlude
from occlude.shapes import place

from .bench import ENGINES, Bench, print_header, print_row
from .cameras import perspective
from .meshes import cube, quads
from .workloads import Workload, build_scene, city

STRETCH, STRETCHES, LEAD_IN = 12, 3, 4
Edit = Callable[[], object]


def mesh_of(geometry: tuple) -> occlude.Mesh:
    positions, normals, indices = geometry
    return occlude.Mesh(positions, indices, normals, positions[:, :2])


def sheet(columns: int, rows: int, phase: float) -> tuple:
    """Two triangles a cell, a unit each way."""
    x, z = np.indices((columns, rows)).reshape(2, -1, 1) + np.array([[0, 0, 1, 1], [0, 1, 1, 0]])[:, None]
    return quads(np.stack([x, np.sin(x / 3 + phase) * np.cos(z / 4) / 9, z], -1))


class Game:
    """Its things go under `root`, around the camera."""

    def __init__(self, scene: occlude.Scene, work: Workload) -> None:
        self.scene, self.work, self.rng = scene, work, np.random.default_rng(0)
        self.eye = np.linalg.inv(work.views[0])[3, :3] * (1, 0, 1)
        self.root = scene.add()

    def add(self, mesh: occlude.Mesh, offset: object, **options: object) -> occlude.Node:
        return self.scene.add(mesh, transform=place(self.eye + offset), parent=self.root, **options)

    def spots(self, number: int) -> np.ndarray:
        return self.rng.uniform((-300, 0.5, -300), (300, 0.5, 300), (number, 3))

    def streaming(self) -> Edit:
        """One chunk of 1,024 triangles in and one out, with 4,000 resident."""
        shapes, numbers, live = [sheet(32, 16, phase) for phase in range(7)], count(), deque()

        def add() -> None:
            row, column = divmod(number := next(numbers), 63)
            live.append(self.add(mesh_of(shapes[number % 7]), (32 * (column - 31), 0.2, 16 * (row % 70 - 31))))

        for _ in range(4000):
            add()
        return lambda: (add(), live.popleft().remove())

    def muzzle_flash(self) -> Edit:
        """A node with a new material and texture replaces the last, among 3,000 textures."""
        mesh = mesh_of(cube())

        def material(**options: object) -> occlude.Material:
            return occlude.Material(
                texture=occlude.Texture(self.rng.integers(0, 256, (32, 32, 4), np.uint8)), **options
            )

        for spot in self.spots(3000):
            self.add(mesh, spot, material=material())
        live = []

        def flash() -> None:
            live.append(self.add(mesh, (0, 2, 9), material=material(alpha_mode="blend", unlit=True)))
            if len(live) > 1:
                live.pop(0).remove()

        return flash

    def moves_with_reads(self, number: int) -> Edit:
        mesh, spots = mesh_of(cube()), self.spots(number)
        nodes, transforms = [self.add(mesh, spot) for spot in spots], place(self.eye + spots)

        def move() -> None:
            transforms[:, 3, 0] += 0.03
            for node, transform in zip(nodes, transforms, strict=True):
                node.transform = transform
                _low, _high = node.world_bounds

        return move

    def removal(self) -> Edit:
        crowd = self.largest_crowd()
        return lambda: crowd.remove_instances(self.rng.integers(crowd.count))

    def addition(self) -> Edit:
        crowd = self.largest_crowd()
        return lambda: crowd.add_instances(place(self.eye + self.spots(1)))

    def recolouring(self) -> Edit:
        crowd = self.largest_crowd()
        return lambda: crowd.recolor(self.rng.integers(crowd.count), self.rng.random(3))

    def water(self) -> Edit:
        """A new mesh of 20,000 triangles."""
        x, z = np.indices((101, 101)).reshape(2, -1)
        corner = (np.arange(100)[:, None] * 101 + np.arange(100)).reshape(-1, 1)
        indices, phases = corner + np.array([0, 1, 102, 0, 102, 101]), count()

        def surface() -> occlude.Mesh:
            return occlude.Mesh(np.c_[x, np.sin(x / 3 + next(phases) / 9) / 9, z], indices.ravel())

        node = self.add(surface(), (-50, 0.3, 0))
        return lambda: setattr(node, "mesh", surface())

    def crowd(self) -> Edit:
        """10,000 objects all over the city, each walking its own way at up to 3 m/s."""
        transforms = self.work.transforms[self.rng.choice((self.work.mesh_ids > 0).nonzero()[0], 10_000, replace=False)]
        steps = self.rng.uniform(-0.035, 0.035, (len(transforms), 3)) * (1, 0, 1)
        node = self.scene.add_many(mesh_of(self.work.meshes[1]), transforms, parent=self.root)

        def walk() -> None:
            transforms[:, 3, :3] += steps
            node.transforms = transforms

        return walk

    def largest_crowd(self) -> occlude.Instances:
        return max((node for node in self.scene if isinstance(node, occlude.Instances)), key=lambda node: node.count)


CASES: dict[str, Callable[[Game], Edit]] = {
    "streaming": Game.streaming,
    "muzzle-flash": Game.muzzle_flash,
    "200-moves-and-reads": lambda game: game.moves_with_reads(200),
    "1000-moves-and-reads": lambda game: game.moves_with_reads(1000),
    "remove-instance": Game.removal,
    "add-instance": Game.addition,
    "recolor-instance": Game.recolouring,
    "water": Game.water,
    "10000-moving": Game.crowd,
}


def one_crowd(work: Workload) -> Workload:
    """All the props become instances of one node."""
    return replace(work, meshes=work.meshes[:2], mesh_ids=np.minimum(work.mesh_ids, 1))


def measure(bench: Bench, renderer: occlude.Renderer, edit: Edit, work: Workload) -> str:
    projection, times = perspective(), {False: [], True: []}
    for _ in range(STRETCHES):
        for is_edited in (True, False):
            for number, view in enumerate(work.views[: LEAD_IN + STRETCH][:: 1 if is_edited else -1]):

                def frame(is_edited: bool = is_edited, view: np.ndarray = view) -> None:
                    if is_edited:
                        edit()
                    renderer.draw(view, projection)

                taken = bench.frame(frame), bench.cpu_ms
                times[is_edited] += [taken] * (number >= LEAD_IN)
    still, edited = (np.mean(times[is_edited][STRETCH:], axis=0) for is_edited in (False, True))
    return "{:.2f}x, {:+.1f} / {:+.1f}".format(edited[0] / still[0], *(edited - still))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="*", default=list(CASES), help=f"any of {', '.join(CASES)}")
    parser.add_argument("--small", action="store_true", help="leaves out the city of a million")
    options = parser.parse_args()
    bench, cells = Bench(), {name: [] for name in options.cases}
    cities = {"100,000": 64} if options.small else {"100,000": 64, "a million": 196}
    for side in cities.values():
        work = one_crowd(city(side))
        scene = build_scene(work)
        for name in options.cases:
            game = Game(scene, work)
            edit = CASES[name](game)
            for engine in ENGINES:
                with occlude.Renderer(scene, bench.ctx, engine) as renderer:
                    cells[name].append(measure(bench, renderer, edit, work))
            game.root.remove()
    print_header("edit", *(f"{size}: {engine}" for size in cities for engine in ENGINES))
    for name, row in cells.items():
        print_row(name, *row)


if __name__ == "__main__":
    main()
