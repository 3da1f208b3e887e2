import pytest
from support.driver import Driver
from support.game import Game
from support.stage import Stage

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
    return Driver()  # without GL this raises, and every test that needs it fails


@pytest.fixture
def driver(session_driver):
    session_driver.reset()
    return session_driver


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
