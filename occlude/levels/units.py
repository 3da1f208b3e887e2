"""Guesses a level's units from how high its ceilings or walls are."""

import math
from typing import NamedTuple

from .survey import Survey

STOREY, BUILDING = 3.0, 15.0  # usual heights, in metres
LOWEST = 2.0  # metres. People do not fit under less.
LOWEST_FENCE = 0.8
OPEN_COUNTRY = 50.0  # A level this wide is in metres or less, however low the things in it are.
HIGHEST_HALL, HIGHEST_BUILDINGS = 50.0, 120.0  # Up to these heights, a level may well be in metres.


class Units(NamedTuple):
    """The length of one of a level's units."""

    metres: float
    name: str


METRES = Units(1.0, "metres")
_METRIC = [Units(0.01, "centimetres"), Units(0.001, "millimetres")]
_INCHES = Units(0.0254, "inches")
_QUAKE = Units(1 / 32, "Quake units")
_QUAKE_GRID = 16  # Its maps are built on this, which tells them from those in inches.


def likely_units(survey: Survey) -> list[Units]:
    """The likeliest first."""
    height = survey.height
    usual, highest = (
        (STOREY, HIGHEST_HALL) if survey.indoors or survey.has_thin_walls else (BUILDING, HIGHEST_BUILDINGS)
    )
    lowest = LOWEST_FENCE if survey.has_thin_walls and not survey.indoors else LOWEST
    is_open_country = height < lowest and survey.width >= OPEN_COUNTRY
    if lowest <= height <= highest or is_open_country:
        return [METRES]
    power_of_ten = _unnamed(10.0 ** round(math.log10(usual / height)))
    inch_sized = _QUAKE if round(height) % _QUAKE_GRID == 0 else _INCHES
    likely: list[Units] = []
    for family, leeway in ((_METRIC, 4), ([inch_sized], 3), ([power_of_ten], 2)):  # the rarer, the better it must fit
        nearest = min(family, key=lambda units: abs(math.log(height * units.metres / usual)))
        fits = LOWEST <= height * nearest.metres <= leeway * usual
        if fits and all(nearest.metres != each.metres for each in likely):
            likely.append(nearest)
    return likely or [_unnamed(float(f"{usual / height:.2g}"))]


def _unnamed(metres: float) -> Units:
    return Units(metres, f"units of {metres:g} m")
