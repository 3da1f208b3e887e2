"""A floor plan as inline SVG, with the camera's path coloured by the time of its frames."""

from collections.abc import Sequence
from html import escape
from itertools import pairwise

import numpy as np

from ..spatial.types import Floats
from .profile import FloorPlan

# From quick to slow. They also get darker, so that they can be told apart without seeing colours.
RAMP = np.array([(255, 224, 102), (250, 150, 50), (215, 48, 70), (95, 15, 110)])
LEAST_SPREAD = 1.5  # times the quickest frame. Over a smaller range, the colours would show noise
SMOOTHED = 5  # frames


def path_map(plan: FloorPlan, seconds: Floats, frame_ms: Floats, worst: Sequence[int]) -> str:
    """`seconds` is how far along the path each frame lies. `worst` are the numbers of the frames to mark."""
    width, height = plan.size
    route_seconds, across, down = np.array(plan.route, float).T

    def place(moments: Floats) -> Floats:
        return np.c_[
            np.interp(moments, route_seconds, across) * width, np.interp(moments, route_seconds, down) * height
        ]

    order = np.argsort(seconds)
    padded = np.pad(frame_ms[order], SMOOTHED // 2, mode="reflect")
    smoothed = np.median(np.lib.stride_tricks.sliding_window_view(padded, SMOOTHED), axis=1)
    quickest = smoothed.min()
    slowest = max(smoothed.max(), LEAST_SPREAD * quickest)

    def color(moment: float) -> str:
        return _color((np.interp(moment, seconds[order], smoothed) - quickest) / (slowest - quickest))

    points = [f"{x:.1f},{y:.1f}" for x, y in place(route_seconds)]
    shapes = [
        f'<image width="{width:.0f}" height="{height:.0f}" href="data:image/jpeg;base64,{escape(plan.picture)}"/>',
        f'<polyline class="outline" points="{" ".join(points)}"/>',
    ]
    for (start, end), moment in zip(pairwise(points), route_seconds, strict=False):
        shapes.append(f'<polyline points="{start} {end}" stroke="{color(moment)}"/>')
    timed = dict.fromkeys(f"M{x:.0f} {y:.0f}h0" for x, y in place(seconds))
    shapes.append(f'<path class="timed" d="{"".join(timed)}"/>')
    for rank, (x, y) in reversed(list(enumerate(place(seconds[list(worst)]), 1))):
        shapes.append(f'<g transform="translate({x:.1f} {y:.1f})">{_pin(rank)}</g>')

    gradient = ",".join(_color(share) for share in np.linspace(0, 1, len(RAMP)))
    bar = f'<i class="ramp" style="background:linear-gradient(to right,{gradient})"></i>'
    key = f"<span>{quickest:.2f} ms {bar}{slowest:.2f} ms</span> <span>{plan.width:,.4g} units across</span>"
    label = "The level from above, with the path"
    svg = f'<svg class="map" viewBox="0 0 {width:.0f} {height:.0f}" role="img" aria-label="{label}">'
    return f'<p class="key">{key}</p>{svg}{"".join(shapes)}</svg>'


def _pin(number: int) -> str:
    """Its head stands aside, so that the path's colour shows."""
    head = f'<circle cx="19" cy="-19" r="12"/><text x="19" y="-13">{number}</text>'
    return f'<g class="pin"><path d="M0 0L11 -23L23 -11Z"/>{head}</g>'


def _color(share: float) -> str:
    channels = (round(float(np.interp(share, np.linspace(0, 1, len(RAMP)), channel))) for channel in RAMP.T)
    return "#" + bytes(channels).hex()
