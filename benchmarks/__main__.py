"""Runs the benchmarks and prints their tables as Markdown. It takes about 40 minutes. Linux only.

Each can be run by itself; docs/performance.md explains the tables.
scenes.py     frame times beside OpenSceneGraph, frustum culling and the ideal
costs.py      the cost where culling cannot pay
pacing.py     frames left in flight, offscreen and in a window
embedding.py  CulledBatch and callables
untidy.py     CulledBatch in untidy games, and under edits
edits.py      what each kind of edit adds to a frame
streaming.py  hitches and memory in an endless world
large.py      a million objects
characters.py a thousand animated characters
rays.py       rays and overlaps, beside trimesh
startup.py    from the import to the first frame
loading.py    large glTF files
overheads.py  the recorder and the viewer's overlay
"""

import subprocess
import sys

from .bench import parser_for

SUITE = [
    "scenes",
    "costs",
    "pacing",
    "embedding",
    "untidy",
    "edits",
    "streaming",
    "large",
    "characters",
    "rays",
    "startup",
    "loading",
    "overheads",
]
TAKE_OPTIONS = ("scenes", "costs")


def main() -> None:
    parser_for(__doc__).parse_args()
    for name, *arguments in map(str.split, SUITE):
        print("\n##", name, *arguments, flush=True)
        arguments += sys.argv[1:] if name in TAKE_OPTIONS else []
        if subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *arguments]).returncode:
            sys.exit(f"{name} failed")


if __name__ == "__main__":
    main()
