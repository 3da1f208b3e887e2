"""Profiles of made-up times, so that no test of a verdict depends on this machine."""

import numpy as np

from occlude.profiling import Profile
from occlude.profiling.profile import COUNTERS, Frame, Run


def run_of(engine, turns, waiting=None):
    """`turns` are lists of frame times. `waiting` is the share of each that is spent waiting for the GPU."""
    frames = [
        Frame(0, time, dict.fromkeys(COUNTERS, 0), [], None if waiting is None else waiting * time)
        for turn in turns
        for time in turn
    ]
    return Run(engine, None, frames, [len(turn) for turn in turns])


def profile_of(culled, unculled, **fields):
    """Each is a list of turns, or of the times of turns of one frame."""
    turns = ([np.atleast_1d(turn).tolist() for turn in each] for each in (culled, unculled))
    return Profile("", 0, 0, "", None, list(map(run_of, ("queries", "frustum"), turns)), **fields)
