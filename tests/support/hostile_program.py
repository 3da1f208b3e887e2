"""Draws with hostile host state; fails if any state, or the picture, changes. Usage: DELAY [plain]"""

import sys

import numpy as np

import occlude
from occlude.shapes import place

from .driver import Driver
from .host import changes, set_hostile_state, snapshot
from .stage import BALL, CUBE, Target, look, paint, perspective


def every_style():
    scene = occlude.Scene()
    texture = occlude.Texture(np.random.default_rng(0).integers(0, 256, (5, 3, 3), np.uint8))
    scene.add(CUBE, transform=place((0, 0, 5), 2), material=occlude.Material(texture=texture))
    scene.add_many(BALL, place(np.random.default_rng(0).uniform(-5, 3, (600, 3)), 0.2))
    scene.add(CUBE, transform=place((1, 1, 7), -1), material=paint(0, 1, 0, 0.5, double_sided=True))
    scene.add(occlude.Mesh(BALL.positions * 9, mode="points"), material=paint(1, 1, 0, point_size=3))
    scene.add(occlude.Mesh(CUBE.positions * 5, mode="lines"))
    return scene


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

    renderer = unchanged(occlude.Renderer(every_style(), driver.ctx))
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
    unchanged(renderer.release())
    unchanged(ring.release())
    assert not driver.faults


if __name__ == "__main__":
    main()
