"""Times CulledBatch beside Batch, and callables under each gating. Needs no display."""

import argparse
import time

import numpy as np
import pyglet

pyglet.options.headless = True


from pyglet import gl

import occlude
from occlude.pyglet import CulledBatch

from .bench import both, print_header, print_row
from .cameras import walk
from .pyglet_worlds import Stopwatch, Street, Voxels, mat4, meshes_as_models
from .workloads import city

CALL_SECONDS = 30e-6


def batches(stopwatch: Stopwatch) -> None:
    print_header("world", "view", "Batch", "frustum", "CulledBatch", "over Batch", "unlike pixels")
    for world in (Street(), Voxels()):
        made = [pyglet.graphics.Batch(), CulledBatch(engine="frustum"), CulledBatch()]
        _kept = [world.fill(batch) for batch in made]
        for name, views in (("on foot", world.walk), ("all in view", world.overview)):
            times, unlike = stopwatch.compare([batch.draw for batch in made], views)
            gain = f"{times[0, 0] / times[2, 0]:.1f}x"
            print_row(type(world).__name__.lower(), name, *map(both, times), gain, unlike[:, 2].sum())


def callables(stopwatch: Stopwatch) -> None:
    """A city of 3,600 objects. Each is drawn by a callable that takes `CALL_SECONDS`."""
    work, scene, window = city(12), occlude.Scene(), stopwatch.window
    program = pyglet.model.get_default_shader()
    lists = [model.vertex_lists[0] for model in meshes_as_models(work.meshes, pyglet.graphics.Batch())]
    for mesh_id, transform in zip(work.mesh_ids, work.transforms, strict=True):

        def draw(_, vertices=lists[mesh_id], matrix=mat4(transform)):  # noqa: B008
            end = time.perf_counter() + CALL_SECONDS
            program.use()
            program["model"] = matrix
            vertices.draw(gl.GL_TRIANGLES)
            while time.perf_counter() < end:
                pass

        positions = work.meshes[mesh_id][0]
        scene.add(draw, bounds=(positions.min(axis=0), positions.max(axis=0)), transform=transform)
    print_header("path", "frustum", "exact", "lagged", "exact over frustum", "calls", "most pixels lost when lagged")
    for name, step, sweep in (("walking", 0.08, 0.3), ("driving", 0.4, 0.6), ("glancing about", 0.08, 2.5)):
        options, calls = [{"engine": "frustum"}, {}, {"gating": "lagged"}], [[], [], []]
        draws = [
            lambda r=occlude.Renderer(scene, **each), log=log: log.append(r.draw(window.view, window.projection).calls)  # noqa: B008
            for each, log in zip(options, calls, strict=True)
        ]
        times, unlike = stopwatch.compare(draws, walk([240, 1.8, 142], step, sweep))
        made = " / ".join(f"{np.mean(log[-50:]):.0f}" for log in calls)
        print_row(name, *map(both, times), f"{times[0, 0] / times[1, 0]:.1f}x", made, unlike[:, 2].max())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    tables = {"batches": batches, "callables": callables}
    parser.add_argument("--only", choices=tables)
    parser.add_argument("--late", type=int, default=0, metavar="FRAMES", help="holds query results back")
    arguments = parser.parse_args()
    shared = Stopwatch(arguments.late)
    print(gl.gl_info.get_renderer())
    for table in [arguments.only] if arguments.only else tables:
        tables[table](shared)
