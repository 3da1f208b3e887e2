"""Many textures draw in few calls, and each object keeps its own as others come and go."""

import numpy as np
import pytest

import occlude
from harness.host import live_objects
from harness.stage import look, orthographic, paint
from occlude import shapes
from occlude.shapes import place

TILE = shapes.quad(1, 1)
COLUMNS, ROWS = 40, 30  # of four pixels each


def colour_of(number):
    return [number % 256, number // 256 * 50, 200]


def lay_tiles(stage, numbers, sides=(2,)):
    stage.projection = orthographic(half=ROWS / 2)
    nodes = {}
    for number in numbers:
        side, channels = sides[number % len(sides)], 3 + number % 2
        texture = occlude.Texture(np.full((side, side, channels), [*colour_of(number), 255][:channels], np.uint8))
        spot = (number % COLUMNS - COLUMNS / 2 + 0.5, ROWS / 2 - 0.5 - number // COLUMNS, 0)
        nodes[number] = stage.scene.add(TILE, transform=place(spot), material=paint(1, 1, 1, texture=texture))
    return nodes


def assert_tiles_show(stage, nodes):
    stage.frame()
    shown = stage.color[2::4, 2::4, :3].reshape(-1, 3).tolist()
    assert shown == [colour_of(number) if number in nodes else [0, 0, 0] for number in range(COLUMNS * ROWS)]


def test_alike_textures_share_a_draw(stage):
    nodes = lay_tiles(stage, range(600), sides=(2, 4))
    stage.settle(rounds=3)
    assert_tiles_show(stage, nodes)
    assert stage.stats.draw_calls <= (20 if stage.engine == "indirect" else 4)


def test_textures_stay_with_their_objects_through_removals(stage):
    wall, nodes = stage.wall(size=(50, 50, 1)), lay_tiles(stage, range(700))
    for gone, new in ((range(3), ()), (range(3, 200), range(700, 720)), (range(256, 512), range(5))):
        wall.visible = True
        stage.settle(rounds=2)
        for number in gone:
            nodes.pop(number).remove()
        nodes |= lay_tiles(stage, new)
        stage.frame()
        wall.visible = False
        assert_tiles_show(stage, nodes)


def test_an_array_is_freed_with_its_last_page(plain_stage):
    plain_stage.wall()
    plain_stage.frame()
    before = live_objects(plain_stage.driver)["Texture"]
    nodes = lay_tiles(plain_stage, range(10))
    plain_stage.frame()
    assert live_objects(plain_stage.driver)["Texture"] == before + 1
    for node in nodes.values():
        node.remove()
        plain_stage.frame()
    assert live_objects(plain_stage.driver)["Texture"] == before


def test_mipmaps_do_not_mix_pages(plain_stage):
    checks = np.indices((64, 64)).sum(axis=0) % 2
    for x, colour in ((-3, (255, 0, 0)), (3, (0, 0, 255))):
        texture = occlude.Texture((checks[..., None] * colour).astype(np.uint8))
        plain_stage.scene.add(TILE, transform=place((x, 0, 0)), material=paint(1, 1, 1, texture=texture))
    plain_stage.frame(look())
    assert np.allclose(plain_stage.color[60, [49, 111], :3], [(128, 0, 0), (0, 0, 128)], atol=3)


def test_textures_that_arrive_one_by_one_share_a_draw(stage):
    nodes = {}
    for number in range(40):
        nodes |= lay_tiles(stage, [number])
        stage.frame()
    stage.settle()
    assert_tiles_show(stage, nodes)
    assert stage.stats.draw_calls <= (10 if stage.engine == "indirect" else 2)


@pytest.mark.parametrize("size", [(64, 64), (50, 90)])
def test_a_late_page_has_the_mipmaps_of_an_early_one(plain_stage, size):
    pixels = np.random.default_rng(0).integers(0, 256, (*size, 3), np.uint8)
    pictures = []
    for _ in range(3):
        node = plain_stage.scene.add(TILE, material=paint(1, 1, 1, texture=occlude.Texture(pixels)))
        plain_stage.frame(look((0, 0, 7)))
        pictures.append(plain_stage.color.astype(int))
        node.visible = False
    assert all(abs(picture - pictures[0]).max() <= 3 for picture in pictures)


def test_every_late_page_is_right_from_afar(plain_stage):
    nodes = {}
    for number in range(40):
        nodes |= lay_tiles(plain_stage, [number], sides=(64,))
        plain_stage.frame()
    assert_tiles_show(plain_stage, nodes)
