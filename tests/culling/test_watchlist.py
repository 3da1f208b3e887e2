import numpy as np

from occlude import tuning
from occlude.culling.watchlist import Watchlist


def test_a_game_that_asks_seldom_is_watched_from_its_second_question_on():
    watchlist, was_watched = Watchlist(), []
    for _ in range(4):
        watchlist.add(1, capacity=2)
        for _ in range(3 * tuning.WATCH_FRAMES):
            watchlist.begin_frame()
        was_watched.append(watchlist.is_active and bool(watchlist.holds(np.array([1]))[0]))
    assert was_watched == [False, True, True, True]
