"""The timing of turns, on a modelled CPU and GPU."""

from collections import deque

import pytest

from occlude.cli.profile_command import DEFAULT_IN_FLIGHT
from occlude.profiling.compare import LONGEST_TURN
from occlude.profiling.turns import time_turn


class Machine:
    """A view is what its frame costs on the CPU and on the GPU."""

    def __init__(self):
        self.now = self.gpu_done_at = 0
        self.fences = deque()

    def clear(self):
        pass

    def draw(self, costs):
        self.now += costs[0]
        self.gpu_done_at = max(self.gpu_done_at, self.now) + costs[1]

    def wait(self, frames_in_flight=0):
        self.fences.append(self.gpu_done_at)
        while len(self.fences) > frames_in_flight:
            self.now = max(self.now, self.fences.popleft())

    def turn(self, views, in_flight):
        return time_turn(self, self.draw, views[:1] * in_flight, views, views[-1:] * in_flight, lambda: self.now)


@pytest.mark.parametrize("in_flight", [1, 2, 5])
@pytest.mark.parametrize(("cpu", "gpu"), [(1, 20), (20, 1), (5, 4)])
def test_a_frame_in_flight_takes_the_slower_processor_and_nothing_from_the_turn_before(cpu, gpu, in_flight):
    machine = Machine()
    machine.turn([(1, 500)] * 3, in_flight)
    assert machine.gpu_done_at <= machine.now
    frames = machine.turn([(cpu, gpu)] * 4, in_flight)
    assert [(frame.length, frame.wait) for frame in frames] == [(max(cpu, gpu), max(gpu - cpu, 0))] * 4


@pytest.mark.parametrize("cpu", range(50, 100, 5))
def test_a_gpu_that_is_barely_slower_takes_a_while_to_fall_behind(cpu):
    frames = Machine().turn([(cpu, 100)] * LONGEST_TURN, DEFAULT_IN_FLIGHT)
    assert 92 <= sum(frame.length for frame in frames) / LONGEST_TURN <= 100


def test_with_none_in_flight_a_frame_takes_both():
    assert [frame.length for frame in Machine().turn([(3, 4), (5, 6)], 0)] == [7, 11]


@pytest.mark.parametrize(("usual", "slow"), [((1, 10), (1, 50)), ((10, 1), (50, 1))])
def test_a_slow_frame_is_charged_to_its_own_view(usual, slow):
    frames = Machine().turn([usual, usual, slow, usual, usual], 2)
    assert [frame.length for frame in frames] == [10, 10, 50, 10, 10]
