import pyglet
import pytest
from pyglet import gl
from pyglet.graphics.shader import Shader, ShaderProgram

from harness.driver import Driver
from support.twins import FRAGMENT, VERTEX, Twins


@pytest.fixture(scope="module")
def window(display):
    made = pyglet.window.Window(160, 120, config=gl.Config(double_buffer=True, depth_size=24, stencil_size=8))
    made.driver = Driver(in_window=True)
    made.program = ShaderProgram(Shader(VERTEX, "vertex"), Shader(FRAGMENT, "fragment"))
    yield made
    made.close()


@pytest.fixture(params=[(0, False), (3, False), (1, True)], ids=["prompt", "late", "gl33"])
def twins(window, request):
    window.driver.reset(*request.param)
    made = Twins(window)
    yield made
    made.culled.release()
