"""Random trees of groups, state, edits and cameras. Every frame is compared with a Batch's."""

import os
import random

import pyglet
import pytest
from pyglet import gl
from pyglet.graphics import Group

from harness.stage import look
from support.twins import Twins, at, matrix

# What a group may do: on being set, and on being unset.
EFFECTS = {
    "nothing": (lambda: None, lambda: None),
    "faces": (lambda: gl.glEnable(gl.GL_CULL_FACE), lambda: gl.glDisable(gl.GL_CULL_FACE)),
    "inside out": (lambda: gl.glFrontFace(gl.GL_CW), lambda: gl.glFrontFace(gl.GL_CCW)),
    "blend": (lambda: gl.glEnable(gl.GL_BLEND), lambda: gl.glDisable(gl.GL_BLEND)),
    "x-ray": (lambda: gl.glDisable(gl.GL_DEPTH_TEST), lambda: gl.glEnable(gl.GL_DEPTH_TEST)),
    "ghost": (lambda: gl.glDepthMask(False), lambda: gl.glDepthMask(True)),
    "lequal": (lambda: gl.glDepthFunc(gl.GL_LEQUAL), lambda: gl.glDepthFunc(gl.GL_LESS)),
    "greater": (lambda: gl.glDepthFunc(gl.GL_GREATER), lambda: gl.glDepthFunc(gl.GL_LESS)),
    "inset": (lambda: gl.glViewport(20, 10, 80, 60), lambda: gl.glViewport(0, 0, 160, 120)),
    "clear": (lambda: gl.glClear(gl.GL_DEPTH_BUFFER_BIT), lambda: None),
    "clear after": (lambda: None, lambda: gl.glClear(gl.GL_DEPTH_BUFFER_BIT)),
    "leaves faces on": (lambda: gl.glEnable(gl.GL_CULL_FACE), lambda: None),
    "undoes blending": (lambda: None, lambda: gl.glDisable(gl.GL_BLEND)),
    "leaves adding": (lambda: gl.glBlendFunc(gl.GL_ONE, gl.GL_ONE), lambda: None),
}


class Unknown(Group):
    __eq__, __hash__ = object.__eq__, object.__hash__
    effect = "nothing"

    def set_state(self):
        EFFECTS[self.effect][0]()

    def unset_state(self):
        EFFECTS[self.effect][1]()


class Vouched(Unknown):
    pass


class Shaded(Unknown):
    """A leaf that binds the game's program."""

    def set_state(self):
        super().set_state()
        self.program.use()
        self.program["model"] = self.matrix


class VouchedShaded(Shaded):
    pass


class World:
    def __init__(self, twins, seed):
        self.twins, self.random = twins, random.Random(seed)
        self.untidiness = self.random.choice([0.03, 0.15, 0.5])
        self.parents, self.groups, self.things = [None], [], []
        twins.culled.trust(Vouched)
        twins.culled.trust(VouchedShaded)

    def effect(self):
        return self.random.choice(list(EFFECTS)) if self.random.random() < self.untidiness else "nothing"

    def spot(self):
        return [self.random.uniform(-4, 4), self.random.uniform(-3, 3), self.random.uniform(-8, 6)]

    def group(self, kind):
        made = kind(self.random.choice([0, 0, 0, 1, 2, -1]), self.random.choice([None, *self.parents]))
        made.effect = self.effect()
        self.groups.append(made)
        return made

    def add_parent(self):
        self.parents.append(self.group(self.random.choice([Group, Unknown, Unknown, Vouched])))

    def add_thing(self):
        pick = self.random
        size = (pick.uniform(2, 6), pick.uniform(2, 6), 0.2) if pick.random() < 0.2 else (pick.uniform(0.2, 1),) * 3
        color = (pick.random(), pick.random(), pick.random(), 0.6)
        if pick.random() < 0.6:
            cubes = self.twins.cube(self.spot(), size, color, group=pick.choice(self.parents))
            self.things.append(([cube.vertex_lists[0] for cube in cubes], [cube.groups[0] for cube in cubes]))
            return
        group = self.group(pick.choice([Shaded, VouchedShaded, VouchedShaded]))
        group.program, group.matrix = self.twins.program, at(*self.spot())
        for _ in range(pick.choice([1, 1, 2])):
            place = [pick.uniform(-1, 1) for _ in range(3)]
            self.things.append((self.twins.chunk(place, size, color, group, pick.random() < 0.5), [group]))

    def delete_thing(self):
        for vertex_list in self.things.pop(self.random.randrange(len(self.things)))[0]:
            vertex_list.delete()

    def move_thing(self):
        moved = at(*self.spot())
        for group in self.random.choice(self.things)[1]:
            group.matrix = moved

    def flip_thing(self):
        for group in self.random.choice(self.things)[1]:
            group.visible = not group.visible

    def flip_group(self):
        group = self.random.choice(self.groups)
        group.visible = not group.visible or self.random.random() < 0.3

    def change_effect(self):
        self.random.choice(self.groups).effect = self.effect()

    def move_camera(self):
        self.twins.window.view = matrix(look((self.random.uniform(-9, 9), self.random.uniform(-2, 2), 10)))

    def invalidate(self):
        self.twins.plain.invalidate()
        self.twins.culled.invalidate()

    def edit(self):
        edits = [self.add_thing, self.delete_thing, self.move_thing, self.change_effect] * 3
        self.random.choice(
            [*edits, self.add_parent, self.flip_thing, self.flip_group, self.move_camera, self.invalidate]
        )()


def reset_state():
    gl.glDepthMask(True)
    gl.glDepthFunc(gl.GL_LESS)
    gl.glFrontFace(gl.GL_CCW)
    gl.glBlendFunc(gl.GL_SRC_ALPHA, gl.GL_ONE_MINUS_SRC_ALPHA)
    gl.glEnable(gl.GL_DEPTH_TEST)


@pytest.mark.filterwarnings("ignore:CulledBatch cannot cull")
@pytest.mark.parametrize("seed", range(int(os.environ.get("OCCLUDE_TEST_SEEDS", 24))))
def test_random_batch(window, seed):
    window.driver.reset(delay=seed % 3)
    twins = Twins(window)
    twins.prepare = reset_state
    twins.tied_pixels = 2  # where two surfaces cross
    world = World(twins, seed)
    for _ in range(world.random.randint(1, 8)):
        world.add_parent()
    for _ in range(world.random.choice([15, 40, 120])):
        world.add_thing()
    for _ in range(40):
        twins.frame()
        assert len(twins.culled.group_map) == len(twins.plain.group_map)
        for _ in range(world.random.choice([0, 0, 1, 2])):
            world.edit()
    twins.culled.release()
    assert pyglet.gl.glGetError() == gl.GL_NO_ERROR
