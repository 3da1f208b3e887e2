"""Reads the values of options."""

import argparse
import math
import re

from ..options import ENGINES


class Listed(argparse.Action):
    """Values apart by spaces or commas, each read by `const`."""

    def __call__(
        self, parser: argparse.ArgumentParser, options: argparse.Namespace, values: object, *_: object
    ) -> None:
        try:
            words = re.split(r"[, ]+", " ".join(values if isinstance(values, list) else []).strip(", "))
            setattr(options, self.dest, [self.const(word) for word in words])
        except argparse.ArgumentTypeError as error:
            raise argparse.ArgumentError(self, str(error)) from None


def engine(text: str) -> str:
    if text not in ENGINES:
        raise argparse.ArgumentTypeError(f"must be among {', '.join(ENGINES)}, not {text!r}")
    return text


def count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be a whole number of at least 1, not {text!r}")
    return int(text)


def seconds(text: str) -> float:
    if not re.fullmatch(r"\d+\.?\d*|\.\d+", text):
        raise argparse.ArgumentTypeError(f"must be a number of seconds, not {text!r}")
    return float(text)


def scale(text: str) -> float:
    numbers = _numbers(text)
    if len(numbers) != 1 or numbers[0] <= 0:
        raise argparse.ArgumentTypeError(f"must be a number above 0, such as 0.01 for centimetres, not {text!r}")
    return numbers[0]


def pose(text: str) -> tuple[float, ...]:
    if len(numbers := _numbers(text)) != 5:
        raise argparse.ArgumentTypeError(f"must be five numbers, X,Y,Z,YAW,PITCH, not {text!r}")
    return numbers


def size(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"([1-9]\d*)[xX]([1-9]\d*)", text)) or max(map(int, match.groups())) > 16384:
        raise argparse.ArgumentTypeError(f"must look like 1280x720, with sides of up to 16384, not {text!r}")
    return int(match[1]), int(match[2])


def _numbers(text: str) -> tuple[float, ...]:
    """Finite numbers apart by commas, or none at all."""
    try:
        numbers = tuple(map(float, text.split(",")))
    except ValueError:
        return ()
    return numbers if all(map(math.isfinite, numbers)) else ()
