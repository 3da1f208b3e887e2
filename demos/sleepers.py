"""A first-person game: the sleepers wake and chase you only while you can see them. Zap them all.

W, A, S, D and the mouse move, E opens or shuts a door, a click zaps, and Esc quits.
"""

from dataclasses import dataclass, replace
from pathlib import Path

import moderngl
import numpy as np
import pyglet
from pyglet.window import key
from pyrr import matrix44

import occlude
from occlude.shapes import box, cylinder, merge, place, sphere

ASSETS = Path(__file__).parents[1] / "assets"
WALLS, GRATES, ROBOTS, EFFECTS = 1, 2, 4, 8  # layers
EYE_HEIGHT, STEP_HEIGHT, GIRTH = 1.7, 0.45, 0.45
UP = np.array([0.0, 1.0, 0.0])

# The stock shading, with a shadow added.
SHADOWED = """
uniform sampler2DShadow shadows;
uniform mat4 to_sun;  // from around the camera
out vec4 color;
void main() {
    vec4 surface = occlude_surface();
    vec4 in_sun = to_sun * vec4(occlude_offset + 0.06 * occlude_surface_normal(), 1) * 0.5 + 0.5;
    vec3 shade = mix(vec3(0.62, 0.64, 0.76), vec3(1), texture(shadows, in_sun.xyz));
    color = vec4(occlude_fogged(occlude_lit(surface.rgb) * shade), occlude_masked(surface.a));
}"""
shader = occlude.Shader(fragment=SHADOWED)


def load(name):
    model = occlude.load(ASSETS / name)
    for node in model:
        node.material = replace(node.material, shader=shader)
    return model


@dataclass(eq=False)
class Sleeper:
    node: occlude.Node
    is_awake: bool = False


scene = occlude.Scene()
scene.light = occlude.Light((0.5, 0.75, 0.45), ambient=0.6, color=(1.5, 1.25, 0.95), ambient_color=(1.1, 1.1, 1.2))
scene.fog = occlude.Fog((0.86, 0.76, 0.68), 6, 55)
level = scene.add(load("keep.glb"), layers=WALLS)
robot = load("robot.glb")
sleepers = []
for node in level.children:
    if node.name == "grate":
        node.layers = GRATES  # shots pass through
    elif node.name == "sleeper":
        copy = scene.add(robot, position=node.position, layers=ROBOTS, draw_distance=scene.fog.end)
        copy.user = Sleeper(copy)
        copy.play("Sleep", start=len(sleepers) * 0.7)
        sleepers.append(copy.user)

barrel = cylinder(0.011, 0.26, 12), matrix44.create_from_x_rotation(np.pi / 2), (0.9, 0.62, 0.2)
coils = [(sphere(0.024), place((0, 0, z), (1, 1, 0.35)), (0.4, 0.9, 1)) for z in (-0.1, -0.07, -0.04)]
chamber = sphere(0.035), place((0, 0, 0.06), (1, 1, 2.4)), (0.75, 0.25, 0.2)
grip = box((0.025, 0.12, 0.04)), place((0, -0.07, 0.1)), (0.3, 0.32, 0.38)
gun = scene.add(merge([barrel, *coils, chamber, grip]), layers=EFFECTS)
spark = scene.add(sphere(0.12), material=occlude.Material((1, 0.95, 0.5), unlit=True), layers=EFFECTS, visible=False)

START = level.find("start").position + EYE_HEIGHT * UP
camera = occlude.Camera(START, near=0.05, far=100)
window = occlude.pyglet.SceneWindow(scene, camera, fly=False, caption="Sleepers")
window.set_exclusive_mouse(True)
keys = key.KeyStateHandler()
window.push_handlers(keys)
label = pyglet.text.Label("", 12, 12, font_size=14)
crosshair = pyglet.shapes.Circle(0, 0, 3)

# The shadow map is a second view of the same scene, with a renderer of its own.
ctx = moderngl.get_context()
shadows, no_shadows = ctx.depth_texture((1536, 1536)), ctx.depth_texture((1, 1))
shadow_target = ctx.framebuffer(depth_attachment=shadows)
sun = occlude.Renderer(scene, layers=WALLS | GRATES | ROBOTS)
middle = np.mean(level.world_bounds, axis=0)
sun_view = occlude.Camera(middle + np.multiply(scene.light.direction, 35), middle).view
sun_projection = matrix44.create_orthogonal_projection(-24, 24, -24, 24, 1, 70)


def walk(feet, step):
    """Slides along whatever is in the way, and follows the ground up and down steps."""
    for _ in range(2):  # the slide may meet a second wall
        if step.any() and (wall := scene.raycast(feet + STEP_HEIGHT * UP, step, GIRTH * 1.5, WALLS | GRATES)):
            outward = wall.normal * (1, 0, 1) / max(np.linalg.norm(wall.normal[::2]), 1e-6)
            step = step - outward * (step @ outward)
    ahead = feet + step
    body = ahead + np.array([(-0.2, STEP_HEIGHT, -0.2), (0.2, EYE_HEIGHT, 0.2)])
    ground = scene.raycast(ahead + STEP_HEIGHT * UP, -UP, 3, WALLS)
    return ground.point if ground and not scene.overlapping(*body, WALLS | GRATES) else feet


def update(dt):
    heading = np.cross(UP, camera.right) * (keys[key.W] - keys[key.S]) + camera.right * (keys[key.D] - keys[key.A])
    if heading.any():
        camera.position = walk(camera.position - EYE_HEIGHT * UP, heading * 4 * dt) + EYE_HEIGHT * UP
    chasing = []
    for sleeper in sleepers:
        is_seen = window.stats is not None and window.renderer.is_visible(sleeper.node)
        if is_seen != sleeper.is_awake:
            sleeper.is_awake = is_seen
            sleeper.node.play("Walk" if is_seen else "Sleep")
        if is_seen:
            towards = (camera.position - sleeper.node.position) * (1, 0, 1)
            distance = np.linalg.norm(towards)
            chasing.append((sleeper.node, walk(sleeper.node.position, towards / max(distance, 1) * 1.2 * dt), towards))
            if distance < 0.9:
                camera.position = START
    for node, position, (x, _, z) in chasing:  # edits between rays would each have to be applied at once
        node.transform = place(position, yaw=np.degrees(np.arctan2(-x, -z)))
    spark.scale *= 0.85
    spark.visible = spark.scale[0] > 0.1


def on_key_press(symbol, _):
    if symbol == key.E:
        reached = camera.position + 1.5 * camera.forward
        for node in scene.overlapping(reached - 1.5, reached + 1.5, WALLS):
            if node.name == "door":
                node.play(loop=False, speed=-node.playback.speed if node.playback else 1)


def on_mouse_motion(x, y, dx, dy):
    camera.turn(-dx * 0.15, dy * 0.15)


def on_mouse_press(*_):
    hit = scene.raycast(*camera.ray(window.width / 2, window.height / 2, window.size), layers=WALLS | ROBOTS)
    if hit:
        spark.position, spark.scale, spark.visible = hit.point, 1, True
        if hit.node.user in sleepers:
            sleepers.remove(hit.node.user)
            hit.node.user.node.play("Fall", loop=False)


def on_draw():
    """Runs before the window's own on_draw."""
    gun.transform = place((0.15, -0.14, -0.42)) @ np.linalg.inv(camera.view)
    shader.uniforms["to_sun"] = place(camera.position) @ sun_view @ sun_projection
    shader.uniforms["shadows"] = no_shadows  # a texture cannot be read while it is drawn into
    shadow_target.use()
    shadow_target.clear()
    sun.draw(sun_view, sun_projection, lod_origin=camera.position)
    shader.uniforms["shadows"] = shadows
    ctx.screen.use()


def on_overlay():
    awake = sum(sleeper.is_awake for sleeper in sleepers)
    text = f"{len(sleepers)} left, {awake} awake.  E: door   click: zap" if sleepers else "You got them all."
    if label.text != text:
        label.text = text
    crosshair.position = window.width / 2, window.height / 2
    label.draw()
    crosshair.draw()


window.push_handlers(on_key_press, on_mouse_motion, on_mouse_press, on_draw, on_overlay, on_update=update)
window.run()
