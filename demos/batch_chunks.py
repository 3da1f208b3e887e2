"""A CulledBatch of 1,024 chunks in one group, with its own shader. Fly with W, A, S, D; click to dig."""

import numpy as np
import pyglet
from pyglet.gl import GL_CULL_FACE, GL_DEPTH_TEST, GL_TRIANGLES, glClearColor, glEnable
from pyglet.graphics.shader import Shader, ShaderProgram
from pyglet.math import Mat4

import occlude

VERTEX = """#version 330
uniform WindowBlock { mat4 projection; mat4 view; } window;
in vec3 position;
in float shade;
out vec3 tint;
void main() {
    tint = shade * mix(vec3(0.35, 0.62, 0.25), vec3(0.8, 0.75, 0.65), smoothstep(-4.0, 16.0, position.y));
    gl_Position = window.projection * window.view * vec4(position, 1);
}"""
FRAGMENT = "#version 330\nin vec3 tint; out vec4 color; void main() { color = vec4(tint, 1); }"
CHUNKS, SIDE = 32, 8

window = pyglet.window.Window(1280, 720, resizable=True)
glClearColor(0.62, 0.76, 0.92, 1)
glEnable(GL_DEPTH_TEST)
glEnable(GL_CULL_FACE)
program = ShaderProgram(Shader(VERTEX, "vertex"), Shader(FRAGMENT, "fragment"))
batch = occlude.pyglet.CulledBatch()
batch.trust(program)  # it puts each vertex at projection * view * position

x, z = np.indices((CHUNKS * SIDE + 1,) * 2)
heights = np.rint(10 * np.sin(x / 19) * np.cos(z / 23) + 4 * np.sin(x / 7 + z / 11))
chunks = {}


def build(chunk):
    """Each column's top, and the steps to its east and south neighbours."""
    x, z = np.indices((SIDE, SIDE)).reshape(2, -1) + np.c_[list(chunk)] * SIDE
    y, east, south = heights[x, z], heights[x + 1, z], heights[x, z + 1]
    faces = [
        [(x, y, z), (x, y, z + 1), (x + 1, y, z + 1), (x + 1, y, z)],
        [(x + 1, y, z), (x + 1, y, z + 1), (x + 1, east, z + 1), (x + 1, east, z)],
        [(x + 1, y, z + 1), (x, y, z + 1), (x, south, z + 1), (x + 1, south, z + 1)],
    ]
    exists = np.array([np.isfinite(y), y != east, y != south])
    points = np.array(faces).transpose(0, 3, 1, 2)[exists][:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    shades = np.repeat([1, 0.75, 0.6], exists.sum(axis=1) * 6)
    if chunk in chunks:
        chunks[chunk].delete()
    data = {"position": ("f", points.ravel().tolist()), "shade": ("f", shades.tolist())}
    chunks[chunk] = program.vertex_list(len(points), GL_TRIANGLES, batch, **data)


for chunk in np.ndindex(CHUNKS, CHUNKS):
    build(chunk)

camera = occlude.Camera((128, heights[128, 200] + 4, 200), far=500)
controls = occlude.pyglet.FlyControls(camera, speed=10)
window.push_handlers(controls)


@window.event
def on_mouse_press(*_):
    for x, y, z in camera.position + np.outer(np.arange(0, 30, 0.2), camera.forward):
        if min(x, z) >= 1 and max(x, z) < CHUNKS * SIDE and y < heights[int(x), int(z)]:
            heights[int(x), int(z)] -= 1
            for chunk in {(int(x - dx) // SIDE, int(z - dz) // SIDE) for dx in (0, 1) for dz in (0, 1)}:
                build(chunk)
            return


@window.event
def on_draw():
    camera.aspect = window.aspect_ratio
    window.view, window.projection = Mat4(*camera.view.ravel()), Mat4(*camera.projection.ravel())
    window.clear()
    batch.draw()


pyglet.clock.schedule_interval(controls.update, 1 / 60)
pyglet.app.run()
