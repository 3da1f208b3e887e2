"""Run `python -m benchmarks` for all of them, or `python -m benchmarks.NAME` for one."""
