import tracemalloc

import pytest

from harness.long_play import PERIOD, LongPlay


@pytest.mark.parametrize("delay", [0, 2])
def test_memory_and_gl_objects_stay_flat(driver, delay):
    driver.reset(delay)
    game = LongPlay(driver)
    game.play(3 * PERIOD)
    tracemalloc.start()
    game.play(PERIOD)
    before, bytes_before = game.footprint(), tracemalloc.get_traced_memory()[0]
    game.play(3 * PERIOD)
    after, bytes_after = game.footprint(), tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    game.release()
    assert after.pop("Query") <= 1.5 * before.pop("Query")  # the pool keeps its greatest size
    assert after.pop("Python blocks") - before.pop("Python blocks") < 600
    assert after == before
    assert bytes_after - bytes_before < 200_000
