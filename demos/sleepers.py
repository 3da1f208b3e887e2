"""A first-person game: the sleepers wake and chase you only while you can see them. Zap them all.

W, A, S, D and the mouse move, E opens or shuts a door, a click zaps, and Esc quits.
"""

import moderngl
import numpy as np
import pyglet
from pyglet.window import key
from pyrr import matrix44

import occlude
from occlude.shapes import box, lathe, merge, place, sphere

# A cell is 2 m: # wall, D door, G glass, o pillar, s sleeper.
MAP = [
    "###################",
    "#  s  #  s  #   s #",
    "# o o D     G o o #",
    "#     #  s  D     #",
    "#G#D#####G#####D###",
    "#     #     #     #",
    "#s    D  s  D  o s#",
    "#     #     #     #",
    "###D####GDG####G###",
    "#   s #     #  s  #",
    "# o   G     D   o #",
    "#     D     #     #",
    "###################",
]
CASTS_SHADOW, NO_SHADOW = 1, 2  # layers
VERTEX = """
uniform mat4 to_sun;
out vec4 tint, in_sun;
out float facing;
void main() {
    vec3 world = occlude_world(position), outward = occlude_normal(normal);
    tint = occlude_color() * vertex_color * (0.85 + 0.15 * outward.y + 0.08 * outward.x);
    facing = dot(outward, normalize(vec3(0.5, 1, 0.35)));
    in_sun = to_sun * vec4(world + 0.06 * outward, 1) * 0.5 + 0.5;
    gl_Position = occlude_clip(position);
}"""
FRAGMENT = """
uniform sampler2DShadow shadows;
in vec4 tint, in_sun;
in float facing;
out vec4 color;
void main() { color = vec4(tint.rgb * (0.6 + 0.5 * max(facing, 0.0) * texture(shadows, in_sun.xyz)), 1); }"""

shader = occlude.Shader(VERTEX, FRAGMENT)
scene = occlude.Scene()


def paint(*color):
    return occlude.Material(color, shader=shader)


def cells(kind):
    return [(2 * x, 0, 2 * z) for z, row in enumerate(MAP) for x, cell in enumerate(row) if cell == kind]


def cell_at(point):
    return 2 * round(point[0] / 2), 0, 2 * round(point[2] / 2)


def slab(size, lift):
    return merge([(box(size), place((0, lift, 0)), (1, 1, 1))])


def across_wall(cell):
    return place(cell, yaw=90 * (MAP[cell[2] // 2][cell[0] // 2 - 1] not in "#GD"))


tiles = np.array([(2 * x, 0, 2 * z) for z, x in np.ndindex(len(MAP), len(MAP[0]))])
checks = np.where(tiles.sum(axis=1, keepdims=True) % 4, (0.9, 0.88, 0.8), (0.72, 0.74, 0.76))
scene.add_many(slab((2, 0.2, 2), -0.1), place(tiles), colors=checks, material=paint(1, 1, 1))
scene.add_many(slab((2, 3, 2), 1.5), place(cells("#")), material=paint(0.95, 0.8, 0.62))
pillar = lathe([(0.5, 0), (0.35, 0.4), (0.3, 2.6), (0.5, 3), (0, 3)], 32)
scene.add_many(pillar, place(cells("o")), material=paint(1, 1, 1))
panes = [across_wall(cell) for cell in cells("G")]
scene.add_many(slab((2, 3, 0.1), 1.5), panes, material=occlude.Material((0.6, 0.9, 1, 0.3)), layers=NO_SHADOW)
door = slab((2, 3, 0.2), 1.5)
doors = {cell: scene.add(door, transform=across_wall(cell), material=paint(0.6, 0.35, 0.2)) for cell in cells("D")}
eyes = [(sphere(0.1), place((x, 1.45, -0.42)), (0.05, 0.05, 0.05)) for x in (-0.17, 0.17)]
body = merge([(sphere(0.5, 48), place((0, 0.9, 0), (1, 1.8, 1)), (1, 1, 1)), *eyes])
ASLEEP, AWAKE = paint(0.5, 0.55, 0.8), paint(1, 0.25, 0.2)
sleepers = [scene.add(body, transform=place(cell), material=ASLEEP) for cell in cells("s")]
solid, opened = set(cells("#") + cells("G") + cells("o")), set()

START = (18, 1.7, 22)
camera = occlude.Camera(START, far=100)
window = occlude.pyglet.SceneWindow(scene, camera, fly=False, caption="Sleepers")
window.set_exclusive_mouse(True)
keys = key.KeyStateHandler()
window.push_handlers(keys)
label = pyglet.text.Label("", 12, 12, font_size=14, color=(0, 0, 0))
crosshair = pyglet.shapes.Circle(0, 0, 3)

# The shadow map is a second view of the same scene, with a renderer of its own.
ctx = moderngl.get_context()
shadows, no_shadows = ctx.depth_texture((1024, 1024)), ctx.depth_texture((1, 1))
shadow_target = ctx.framebuffer(depth_attachment=shadows)
sun = occlude.Renderer(scene, layers=CASTS_SHADOW)
sun_view = occlude.Camera((18 + 15, 30, 12 + 10.5), (18, 0, 12)).view
sun_projection = matrix44.create_orthogonal_projection(-24, 24, -24, 24, 1, 70)
shader.uniforms["to_sun"] = sun_view @ sun_projection


def walk(position, step):
    """Slides along whatever is in the way."""
    for axis in np.diag(step):
        ahead = cell_at(position + axis + 0.5 * np.sign(axis))
        if ahead not in solid and (ahead in opened or ahead not in doors):
            position = position + axis
    return position


def update(dt):
    ahead = np.cross((0, 1, 0), camera.right)
    heading = ahead * (keys[key.W] - keys[key.S]) + camera.right * (keys[key.D] - keys[key.A])
    camera.position = walk(camera.position, heading * 4 * dt)
    for cell, node in doors.items():
        height = node.transform[3, 1]
        if rise := np.clip(-3.05 * (cell in opened) - height, -5 * dt, 5 * dt):
            node.transform = node.transform @ place((0, rise, 0))
    for sleeper in sleepers:
        awake = window.stats is not None and window.renderer.is_visible(sleeper)
        if sleeper.material is not (material := AWAKE if awake else ASLEEP):
            sleeper.material = material
        if awake:
            position = sleeper.transform[3, :3]
            towards = (camera.position - position) * (1, 0, 1)
            yaw = np.degrees(np.arctan2(-towards[0], -towards[2]))
            sleeper.transform = place(walk(position, towards / max(np.linalg.norm(towards), 1) * 1.2 * dt), yaw=yaw)
            if np.linalg.norm(towards) < 0.9:
                camera.position = START


def on_key_press(symbol, _):
    if symbol == key.E:
        reached = (cell_at(camera.position + camera.forward * reach) for reach in (1, 2, 3))
        if cell := next((cell for cell in reached if cell in doors and cell != cell_at(camera.position)), None):
            opened.symmetric_difference_update({cell})


def on_mouse_motion(x, y, dx, dy):
    camera.turn(-dx * 0.15, dy * 0.15)


def on_mouse_press(*_):
    for point in camera.position + np.outer(np.arange(0, 30, 0.25), camera.forward):
        if cell_at(point) in solid or (cell_at(point) in doors and cell_at(point) not in opened):
            return
        for sleeper in sleepers:
            if np.linalg.norm((point - sleeper.transform[3, :3] - (0, 0.9, 0)) / (0.6, 1.1, 0.6)) < 1:
                sleepers.remove(sleeper)
                sleeper.remove()
                return


def on_draw():
    """Runs before the window's own on_draw."""
    shader.uniforms["shadows"] = no_shadows  # a texture cannot be read while it is drawn into
    shadow_target.use()
    shadow_target.clear()
    sun.draw(sun_view, sun_projection)
    shader.uniforms["shadows"] = shadows
    ctx.screen.use()


def on_overlay():
    awake = sum(sleeper.material is AWAKE for sleeper in sleepers)
    text = f"{len(sleepers)} left, {awake} awake.  E: door   click: zap" if sleepers else "You got them all."
    if label.text != text:
        label.text = text
    crosshair.position = window.width / 2, window.height / 2
    label.draw()
    crosshair.draw()


window.push_handlers(on_key_press, on_mouse_motion, on_mouse_press, on_draw, on_overlay, on_update=update)
window.run()
