"""Plays 100,000 frames of edits, resizes and new renderers, and shows that nothing builds up. Linux only."""

import resource
import time

from harness.driver import Driver
from harness.long_play import LongPlay

from .bench import print_row

game = LongPlay(Driver(delay=2))
print_row("frames", "ms a frame", "peak MB", *game.footprint())
for _ in range(10):
    start = time.process_time()
    game.play(10_000)
    milliseconds = (time.process_time() - start) / 10
    print_row(
        game.frame,
        f"{milliseconds:.2f}",
        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10,
        *game.footprint().values(),
    )
