"""Times CulledBatch beside Batch in streets as games really write them, and under edits."""

import argparse
import random
import warnings
from collections.abc import Callable
from itertools import count

import numpy as np
import pyglet

pyglet.options.headless = True

from pyglet import gl
from pyglet.graphics import Batch, Group
from pyglet.graphics.shader import Shader, ShaderProgram
from pyglet.math import Mat4, Vec3
from pyglet.model import Cube, MaterialGroup, SimpleMaterial, Sphere

from occlude.pyglet import CulledBatch

from .bench import both, print_header, print_row
from .cameras import walk
from .pyglet_worlds import Stopwatch

VIEWS = walk([0, 1.7, -370], 0.1, 0.4)[:30]
Options = Callable[[int], dict]


class Parent(Group):
    __eq__, __hash__ = object.__eq__, object.__hash__

    def set_state(self) -> None:
        gl.glEnable(gl.GL_CULL_FACE)


class Entity(Group):
    """A trusted group for each model."""

    __eq__, __hash__ = object.__eq__, object.__hash__

    def set_state(self) -> None:
        gl.glDepthFunc(gl.GL_LESS)


def street(batch: Batch, options: Options, columns: int = 10) -> list:
    """Columns of twenty buildings, with seven balls each. They are made from far to near."""
    pick, models, numbers = random.Random(0), [], count()
    for x in range(10 - 10 * columns, 10 * columns, 20):
        for z in range(-380, 20, 20)[::-1]:
            height = pick.uniform(10, 40)
            models.append(Cube(14, height, 14, batch=batch, **options(next(numbers))))
            models[-1].matrix = Mat4.from_translation(Vec3(x, height / 2, z))
            for step in range(7):
                models.append(Sphere(1.2, 12, 12, (0.3, 0.9, 0.3, 1), batch=batch, **options(next(numbers))))
                models[-1].matrix = Mat4.from_translation(Vec3(x + (-1) ** step * 7.7, 0.6, z - 6 + step * 2))
    return models


def as_one_list(batch: Batch) -> list:
    models = street(Batch(), lambda _: {})
    lists = [model.vertex_lists[0] for model in models]
    points = [
        np.reshape(each.POSITION, (-1, 3)) + model.matrix[12:15] for each, model in zip(lists, models, strict=True)
    ]
    firsts = np.cumsum([0, *map(len, points)])
    indices = np.concatenate([np.add(each.indices, first) for each, first in zip(lists, firsts, strict=False)])
    data = {name: ("f", np.concatenate([getattr(each, name) for each in lists])) for name in ("NORMAL", "COLOR_0")}
    data["POSITION"] = "f", np.concatenate(points).ravel()
    program = pyglet.model.get_default_shader()
    group = MaterialGroup(SimpleMaterial(), program)
    return [program.vertex_list_indexed(int(firsts[-1]), gl.GL_TRIANGLES, indices.tolist(), batch, group, **data)]


def share_reaching_gl(stopwatch: Stopwatch, batches: list[Batch]) -> str:
    """Of the triangles, as the GPU counts them, without the boxes."""
    counts = []
    for batch in batches:
        gl.glGenQueries(1, name := gl.GLuint())
        stopwatch.window.clear()
        gl.glBeginQuery(gl.GL_PRIMITIVES_GENERATED, name)
        batch.draw()
        gl.glEndQuery(gl.GL_PRIMITIVES_GENERATED)
        gl.glGetQueryObjectuiv(name, gl.GL_QUERY_RESULT, result := gl.GLuint())
        counts.append(result.value)
    return f"{(counts[1] - 12 * batches[1].stats.boxes) / counts[0]:.1%}"


def streets(stopwatch: Stopwatch) -> None:
    own = ShaderProgram(
        Shader(MaterialGroup.default_vert_src, "vertex"), Shader(MaterialGroup.default_frag_src, "fragment")
    )
    parents = [Parent() for _ in range(40)]
    copying, alpha = (gl.GL_ONE, gl.GL_ZERO), (gl.GL_SRC_ALPHA, gl.GL_ONE_MINUS_SRC_ALPHA)

    def filler(options: Options) -> Callable[[Batch], list]:
        return lambda batch: street(batch, options)

    cases = {
        "tidy": (filler(lambda _: {}), None),
        "one in 50 has its own shader": (filler(lambda n: {} if n % 50 else {"program": own}), None),
        "40 parents with a set_state": (filler(lambda n: {"group": parents[n % 40]}), None),
        "40 orders": (filler(lambda n: {"group": Group(n % 40)}), None),
        "GL_BLEND on": (filler(lambda _: {}), copying),
        "GL_BLEND on, by alpha": (filler(lambda _: {}), alpha),
        "all in one list": (as_one_list, None),
    }
    print_header("street", "Batch", "CulledBatch", "over Batch", "models called", "triangles drawn", "unlike pixels")
    for name, (fill, blending) in cases.items():
        batches = [Batch(), CulledBatch()]
        _kept = [fill(batch) for batch in batches]
        if blending:
            gl.glEnable(gl.GL_BLEND)
            gl.glBlendFunc(*blending)
        times, unlike = stopwatch.compare([batch.draw for batch in batches], VIEWS)
        share = share_reaching_gl(stopwatch, batches)
        gl.glDisable(gl.GL_BLEND)
        gain = f"{times[0, 0] / times[1, 0]:.1f}x"
        print_row(name, *map(both, times), gain, batches[1].stats.calls, share, unlike[:, 1].sum())


def edits(stopwatch: Stopwatch) -> None:
    """Each draw comes with its edit, and both are timed."""
    print_header("3,200 models", "Batch", "CulledBatch", "over Batch", "unlike pixels")
    for kind, options in (("", lambda _: {}), (", in trusted groups", lambda _: {"group": Entity()})):
        batches = [Batch(), CulledBatch()]
        batches[1].trust(Entity)
        worlds = [street(batch, options, columns=20) for batch in batches]
        frames = [count(), count()]

        def still(batch: Batch, models: list, frame: int) -> None:
            pass

        def add_model(batch: Batch, models: list, frame: int, options: Options = options) -> None:
            models.append(Cube(0.1, 0.1, 0.1, batch=batch, **options(0)))
            models[-1].matrix = Mat4.from_translation(Vec3(frame % 7 - 3, 1.5, -360 + frame))

        def flip(batch: Batch, models: list, frame: int) -> None:
            group = models[1 + 8 * frame].groups[0]
            group.visible = not group.visible

        def resize(batch: Batch, models: list, frame: int) -> None:
            gl.glViewport(0, 0, stopwatch.window.width - frame % 2, stopwatch.window.height)

        for name, edit in (
            ("still", still),
            ("a new model", add_model),
            ("a visible flip", flip),
            ("a resize", resize),
        ):

            def draw(batch: Batch, models: list, frames: count, edit: Callable = edit) -> Callable[[], None]:
                return lambda: (edit(batch, models, next(frames) % 300), batch.draw())

            times, unlike = stopwatch.compare(list(map(draw, batches, worlds, frames)), VIEWS[:22])
            print_row(name + kind, *map(both, times), f"{times[0, 0] / times[1, 0]:.1f}x", unlike[:, 1].sum())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    tables = {"streets": streets, "edits": edits}
    parser.add_argument("--only", choices=tables)
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", "CulledBatch cannot cull")
    shared = Stopwatch(late=0)
    print(gl.gl_info.get_renderer())
    for table in [arguments.only] if arguments.only else tables:
        tables[table](shared)
