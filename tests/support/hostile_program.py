"""Draws with hostile host state; fails if any state, or the picture, changes. Usage: DELAY [plain|indirect]"""

import sys

import numpy as np
import pytest

import occlude
from harness.driver import Driver
from harness.host import changes, set_hostile_state, snapshot
from harness.stage import BALL, CUBE, Target, look, paint, perspective
from occlude.shapes import place


def every_style():
    scene = occlude.Scene()
    texture = occlude.Texture(np.random.default_rng(0).integers(0, 256, (5, 3, 3), np.uint8))
    scene.add(CUBE, transform=place((0, 0, 5), 2), material=occlude.Material(texture=texture))
    scene.add_many(BALL, place(np.random.default_rng(0).uniform(-5, 3, (600, 3)), 0.2))
    scene.add(CUBE, transform=place((1, 1, 7), -1), material=paint(0, 1, 0, 0.5, double_sided=True))
    scene.add(occlude.Mesh(BALL.positions * 9, mode="points"), material=paint(1, 1, 0, point_size=3))
    scene.add(occlude.Mesh(CUBE.positions * 5, mode="lines"))
    shader = occlude.Shader(
        "out vec4 tint; void main() { tint = occlude_data(0); gl_Position = occlude_clip(position); }",
        "uniform sampler2D image; in vec4 tint; out vec4 c; void main() { c = tint * texture(image, vec2(0.4)); }",
        {"image": texture},
    )
    scene.add(CUBE, transform=place((-2, 0, 6)), material=occlude.Material(shader=shader), data=(1, 0.5, 1, 1))
    return scene


def check_callables(driver, renderer, before, unchanged):
    """They see the host's state, and it survives their changing it and raising."""
    seen = []

    def careless(call):
        seen.append(changes(before, snapshot(driver)))
        driver.call("glUseProgram", 0)
        driver.call("glDepthMask", True)
        if call.node.name == "raises":
            raise ZeroDivisionError

    for options in ({}, {"transparent": True}, {"never_cull": True}, {"never_cull": True, "order": -1}):
        node = renderer.scene.add(careless, bounds=[(-1, -1, 8), (1, 1, 9)], **options)
        unchanged(renderer.draw(look(), perspective()))
        node.name = "raises"
        with pytest.raises(ZeroDivisionError):
            renderer.draw(look(), perspective())
        unchanged(node.remove())
    assert seen == [{}] * 8, seen


def main():
    driver = Driver()
    driver.reset(int(sys.argv[1]), plain_3_3="plain" in sys.argv)
    target = Target(driver.ctx)
    target.clear()
    with occlude.Renderer(every_style(), driver.ctx, "none") as truth:
        truth.draw(look(), perspective())
    expected = target.read()
    target.clear()
    set_hostile_state(driver)
    before = snapshot(driver)

    def unchanged(result):
        assert not (found := changes(before, snapshot(driver))), found
        return result

    renderer = unchanged(occlude.Renderer(every_style(), driver.ctx, "indirect" if "indirect" in sys.argv else "auto"))
    unchanged(renderer.draw(look(), perspective()))
    for picture, clean in zip(target.read(), expected, strict=True):
        assert (picture == clean).all()
    before = snapshot(driver)  # reading has set the pixel alignment
    ring = unchanged(occlude.QueryRing(driver.ctx))
    for _ in range(6):
        driver.end_frame()
        unchanged(renderer.draw(look(), perspective()))
        unchanged(ring.begin_frame())
        unchanged(ring.query([(0, 0, 0)], [(1, 1, 1)], look(), perspective()))
    check_callables(driver, renderer, before, unchanged)
    unchanged(renderer.release())
    unchanged(ring.release())
    assert not driver.faults


if __name__ == "__main__":
    main()
