import os
import subprocess
import sys

import moderngl
import pyglet
import pytest

pyglet.options.shadow_window = False  # or importing pyglet.gl would need a display
pytest.register_assert_rewrite("harness.stage", "harness.host")
from harness.clock import ModelledClock
from harness.driver import Driver
from harness.stage import Stage
from occlude.tuning import FIRST_SURVEY_FRAME
from support.game import Game

# engine, frames by which answers are late, whether GL is held to 3.3
SETUPS = {
    "prompt": ("queries", 0, False),
    "late1": ("queries", 1, False),
    "late8": ("queries", 8, False),
    "gl33-prompt": ("queries", 0, True),
    "gl33-late3": ("queries", 3, True),
    "indirect": ("indirect", 0, False),
    "indirect-late3": ("indirect", 3, False),
    "frustum": ("frustum", 0, False),
}


@pytest.fixture(scope="session")
def session_driver():
    made = Driver()  # without GL this raises, and every test that needs it fails
    if os.environ.get("GALLIUM_DRIVER") == "zink":
        assert "zink" in made.ctx.info["GL_RENDERER"], "Mesa fell back to another driver"
    return made


@pytest.fixture(autouse=True)
def always_testing(monkeypatch):
    """No survey is taken, so engines never back off, and no result depends on this machine's speed."""
    monkeypatch.setattr("occlude.tuning.FIRST_SURVEY_FRAME", 10**9)


@pytest.fixture
def driver(session_driver):
    session_driver.reset()
    return session_driver


@pytest.fixture
def modelled_time(driver, monkeypatch):
    """Call it with the seconds that a triangle takes. Surveys are then taken, by a clock that it returns."""

    def start(triangle_seconds):
        driver.clock = ModelledClock(triangle_seconds)
        monkeypatch.setattr("occlude.tuning.FIRST_SURVEY_FRAME", FIRST_SURVEY_FRAME)
        for module in ("culling.backoff.survey", "culling.box_tests", "drawing.meshes", "drawing.queue"):
            monkeypatch.setattr(f"occlude.{module}.perf_counter", driver.clock.now)
        return driver.clock

    return start


@pytest.fixture(scope="session")
def screen():
    """A virtual one on Linux, also on a desktop, where other windows would get in the way."""
    if sys.platform != "linux":
        yield None
        return
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1400x900x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("DISPLAY", ":" + server.stdout.readline().strip())
            yield pyglet.display.get_display()
        server.terminate()


@pytest.fixture(scope="module")
def display(screen, session_driver):
    """Lets a module open windows in this process, by putting the headless context aside."""
    session_driver.backend.__exit__(None, None, None)
    yield screen
    session_driver.backend.__enter__()


@pytest.fixture
def make_stage(driver):
    stages = []

    def make(*arguments, **options):
        stages.append(Stage(driver, *arguments, **options))
        return stages[-1]

    yield make
    for each in stages:
        each.release()


@pytest.fixture(params=SETUPS)
def stage(request, driver, make_stage):
    """A stage for each engine, latency and GL version."""
    engine, delay, plain = SETUPS[request.param]
    driver.skip_unless_it_runs(engine)
    driver.reset(delay, plain)
    return make_stage(engine)


@pytest.fixture
def plain_stage(make_stage):
    """One stage, for what does not depend on the engine."""
    return make_stage()


@pytest.fixture
def make_game():
    games = []

    def make(stage):
        games.append(Game(stage))
        return games[-1]

    yield make
    for each in games:
        each.release()


@pytest.fixture
def game(stage, make_game):
    return make_game(stage)


@pytest.fixture
def depth_test(driver):
    """Callables are culled only while the host has it on."""
    driver.ctx.enable(moderngl.DEPTH_TEST)
    yield
    driver.ctx.disable(moderngl.DEPTH_TEST)
