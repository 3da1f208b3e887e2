"""Runs the benchmarks, each in a process of its own, and prints their tables as Markdown. Linux only."""

import argparse
import subprocess
import sys
from pathlib import Path

# Each is a script here, with its arguments.
SUITE = ["scenes", "costs", "pacing", "embedding", "embedding --late 2", "dynamic", "startup", "loading", "overheads"]
TAKE_WORKLOADS = ("scenes", "costs")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--godot-rooms", metavar="GLB", help="the level for the workload rooms")
    parser.add_argument("--no-peer", action="store_true", help="leaves OpenSceneGraph out")
    parser.parse_args()
    for name, *arguments in map(str.split, SUITE):
        print("\n##", name, *arguments, flush=True)
        arguments += sys.argv[1:] if name in TAKE_WORKLOADS else []
        if subprocess.run([sys.executable, Path(__file__).with_name(f"{name}.py"), *arguments]).returncode:
            sys.exit(f"{name} failed")


if __name__ == "__main__":
    main()
