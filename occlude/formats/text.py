"""The text of OBJ, MTL, PLY and STL files: its lines, and the numbers in them."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

import numpy as np

from ..spatial.types import Floats, Integers
from .flaws import Flaws

_BLOCK = 2**19  # characters that are split into lines at once, which bounds the memory
_LINE_END = re.compile(r"(?<![\\\r \t])[ \t]*(\r\n|\r|\n)")  # of a line that is not continued
_COMMENT = re.compile(r"(?<!\b1\.)#.*")  # 1.#IND is how Windows prints NaN
_SPELLINGS = str.maketrans(",dD\N{MINUS SIGN}", ".ee-")  # decimal commas, Fortran's exponents, and typeset signs


def decode(data: bytes) -> str:
    """Text in UTF-8, in UTF-16 with a byte order mark, or in Windows-1252."""
    from bs4 import UnicodeDammit

    return (data and UnicodeDammit(data, user_encodings=["utf-8", "windows-1252", "latin-1"]).unicode_markup) or ""


def blocks(text: str) -> Iterator[tuple[int, list[str], float]]:
    """Some lines at a time, with the number of the first, and the share of the text that is then done."""
    start = 0
    number = 1
    while start < len(text):
        found = _LINE_END.search(text, start + _BLOCK)
        end = found.end() if found else len(text)
        block = text[start:end]
        # Files that were joined, or padded, carry marks that mean nothing.
        for old, new in (("\r\n", "\n"), ("\r", "\n"), ("\ufeff", ""), ("\x1a", ""), ("\0", "")):
            if old[0] in block:
                block = block.replace(old, new)
        lines = block.removesuffix("\n").split("\n")
        if "\\" in block:
            _join_continued(lines)
        yield number, lines, end / len(text)
        start = end
        number += len(lines)


def _join_continued(lines: list[str]) -> None:
    """A backslash at its end continues a line. The lines that it takes in are left blank, so that numbers hold."""
    for index in reversed(range(len(lines) - 1)):
        line = lines[index].rstrip()
        if line.endswith("\\") and not line.lstrip().startswith("#"):
            lines[index : index + 2] = line[:-1] + " " + lines[index + 1], ""


def statements(text: str) -> Iterator[tuple[str, str]]:
    """Each line's keyword, in lower case, and the rest."""
    for _, lines, _ in blocks(text):
        for line in lines:
            if words := line.split(None, 1):
                yield words[0].lower(), "".join(words[1:]).strip()


def without_comment(line: str) -> str:
    return _COMMENT.sub("", line) if "#" in line else line


def numbers_in(lines: list[str], flaws: Flaws) -> tuple[Floats, Integers]:
    """The words of all lines as numbers, with NaN for one that is none, and how many each line has."""
    if lines and lines[0].strip():
        with suppress(ValueError):  # the quick way, for lines that are all alike
            table = np.loadtxt(lines, comments=None, ndmin=2)
            if len(table) == len(lines):
                return table.ravel(), np.full(len(table), table.shape[1])
    rows = [without_comment(line).split() for line in lines]
    words = list(chain.from_iterable(rows))
    try:
        values = np.array(words, float)
    except ValueError:
        values = np.array([_number(word, flaws) for word in words])
    return values, np.fromiter(map(len, rows), np.intp, len(rows))


def _number(word: str, flaws: Flaws) -> float:
    try:
        value = float(word.rstrip(",").translate(_SPELLINGS))
    except ValueError:
        return math.nan
    if "," in word.rstrip(","):
        flaws.warn("commas in its numbers are read as decimal points")
    return value


def columns(values: Floats, sizes: Integers, width: int, filler: float = math.nan) -> Floats:
    """The first `width` of each line's numbers, as `numbers_in` gives them. Short lines are filled up."""
    table = np.full((len(sizes), width), filler, float)
    starts = sizes.cumsum() - sizes
    for column in range(width):
        is_present = sizes > column
        table[is_present, column] = values[starts[is_present] + column]
    return table
