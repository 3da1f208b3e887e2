"""Plain moderngl with QueryRing alone: no scene graph and no window. Saves frame.png."""

import sys

import moderngl
import numpy as np
from PIL import Image

import occlude

ctx = moderngl.create_context(standalone=True, **({"backend": "egl"} if sys.platform == "linux" else {}))
target = ctx.simple_framebuffer((640, 360))
program = ctx.program(
    """#version 330
    uniform mat4 view_projection;
    uniform vec3 low, high;
    in vec3 position;
    out vec3 tint;
    void main() { tint = position + 0.5; gl_Position = view_projection * vec4(mix(low, high, tint), 1); }""",
    "#version 330\nin vec3 tint; out vec4 color; void main() { color = vec4(tint, 1); }",
)
cube = occlude.shapes.box()
cubes = ctx.vertex_array(program, ctx.buffer(cube.positions), "position", index_buffer=ctx.buffer(cube.indices))


def draw_box(low, high):
    program["low"], program["high"] = tuple(low), tuple(high)
    cubes.render()


lows = np.random.default_rng(0).uniform((-15, -6, -30), (15, 6, -5), (300, 3))
highs = lows + 1
ring = occlude.QueryRing(ctx, size=3)
ctx.enable(moderngl.DEPTH_TEST | moderngl.CULL_FACE)

for frame in range(10):
    camera = occlude.Camera((frame * 0.3, 0, 12))
    program["view_projection"].write((camera.view @ camera.projection).astype("f4"))
    target.use()
    target.clear(0.1, 0.1, 0.15)
    for earlier in ring.begin_frame():
        print(f"frame {earlier.frame}: {earlier.visible.sum()} of {len(lows)} boxes were visible")

    draw_box((-4, -4, 2), (4, 4, 2.2))  # the occluder
    queries = ring.query(lows, highs, camera.view, camera.projection)
    for index in np.flatnonzero(queries.visible):
        with queries.predicate(index):
            draw_box(lows[index], highs[index])

Image.frombytes("RGB", target.size, target.read()).transpose(Image.Transpose.FLIP_TOP_BOTTOM).save("frame.png")
ring.release()
