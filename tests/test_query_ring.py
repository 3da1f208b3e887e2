import numpy as np
import pytest

import occlude
from harness.stage import look, perspective

# Behind the wall, beside it, behind the camera, and around the camera.
LOWS = np.array([(-0.5, -0.5, -0.5), (5, 0, 0), (0, 0, 20), (-1, -1, 9)])


@pytest.fixture
def ring(plain_stage):
    plain_stage.wall()
    plain_stage.frame()
    with occlude.QueryRing(plain_stage.driver.ctx, size=3) as made:
        yield made


def query(ring, tag=None):
    return ring.query(LOWS, LOWS + np.c_[[1, 1, 1, 2]], look(), perspective(), tag)


@pytest.mark.parametrize("delay", [1, 2, 3])
def test_answers_arrive_in_order_and_without_waiting(ring, driver, delay):
    driver.delay, arrived = delay, []
    for frame in range(10):
        for answer in ring.begin_frame():
            assert answer.visible.tolist() == [False, True, False, True]
            assert ring.frame - answer.frame == delay
            arrived.append(answer.tag)
        pending = query(ring, frame)
        assert ring.poll() == []
        assert (pending.answered, pending.visible.tolist()) == (False, [True, True, False, True])
        driver.call("glFinish")
        driver.end_frame()
    assert arrived == list(range(10 - delay))
    assert not driver.faults


def test_a_full_ring_drops_answers_but_still_delivers_some(ring, driver):
    driver.delay, arrived = 8, []
    for frame in range(20):
        arrived += [answer.tag for answer in ring.begin_frame()]
        query(ring, frame)
        assert ring.frames_in_flight <= 3
        driver.call("glFinish")
        driver.end_frame()
    assert arrived == [0, 1, 2, 8, 9, 10]
    assert not driver.faults


def test_predicate_lets_the_gpu_decide(ring, plain_stage):
    plain_stage.driver.delay = 5
    ring.begin_frame()
    queries = query(ring)
    for index, runs in ((0, False), (1, True), (3, True)):
        plain_stage.target.fbo.clear(0, 0, 0, 0)
        with queries.predicate(index):
            plain_stage.target.fbo.clear(1, 1, 1, 1)
        assert plain_stage.target.read()[0].all() == runs


def test_predicate_closes_when_its_body_raises(ring, plain_stage):
    ring.begin_frame()
    with pytest.raises(ZeroDivisionError), query(ring).predicate(0):
        _ = 1 / 0
    plain_stage.frame()


def test_boxes_without_a_query_are_still_answered(ring):
    ring.begin_frame()
    queries = ring.query([], [], look(), perspective())
    assert ring.poll() == [queries]


def test_misuse(ring):
    with pytest.raises(ValueError, match="size must be"):
        occlude.QueryRing(size=0)
    with pytest.raises(ValueError, match="low corner above"):
        ring.query([(1, 1, 1)], [(0, 0, 0)], look(), perspective())
    with pytest.raises(ValueError, match="shape"):
        ring.query([(1, 1)], [(2, 2)], look(), perspective())
    queries = query(ring)
    with queries.predicate(0), pytest.raises(occlude.ContextError, match="do not nest"), queries.predicate(1):
        pass
    ring.begin_frame()
    with pytest.raises(ValueError, match="earlier frame"), queries.predicate(0):
        pass
