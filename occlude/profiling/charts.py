"""Line charts as inline SVG."""

from collections.abc import Sequence
from html import escape

import numpy as np

WIDTH, HEIGHT, LEFT, BOTTOM, MARGIN = 900, 240, 64, 24, 12
COLORS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#777777")  # Okabe and Ito's


def line_chart(title: str, lines: dict[str, Sequence[Sequence[float]]]) -> str:
    """Each line is (frame, value) points. The scale is logarithmic, since engines differ a hundredfold."""
    arrays = {label: np.array(points, float) for label, points in lines.items() if len(points)}
    if not arrays:
        return ""
    frames, values = np.concatenate(list(arrays.values())).T
    values = values[values > 0] if values.any() else np.ones(1)
    low = values.min() / 1.3
    high = values.max() * 1.3
    last = max(frames.max(), 1)

    def x(frame: float) -> float:
        return LEFT + frame / last * (WIDTH - LEFT - MARGIN)

    def y(value: float) -> float:
        return HEIGHT - BOTTOM - np.log(max(value, low) / low) / np.log(high / low) * (HEIGHT - BOTTOM - MARGIN)

    steps = (1,) if high / low > 300 else (1, 2, 5) if high / low > 6 else (1, 1.5, 2, 3, 4, 5, 7)
    ticks = [step * 10.0**power for power in range(-3, 12) for step in steps if low <= step * 10.0**power <= high]
    shapes = [
        f'<path class="grid" d="M{LEFT} {y(tick):.1f}H{WIDTH - MARGIN}"/>'
        f'<text x="{LEFT - 8}" y="{y(tick) + 4:.1f}" text-anchor="end">{_short(tick)}</text>'
        for tick in ticks
    ]
    shapes += [
        f'<text x="{x(frame):.1f}" y="{HEIGHT - 6}" text-anchor="middle">{frame:.0f}</text>'
        for frame in np.unique(np.linspace(0, last, 7).round())
    ]
    keys = []
    for index, (label, points) in enumerate(arrays.items()):
        color = COLORS[index % len(COLORS)]
        path = " ".join(f"{x(a):.1f},{y(b):.1f}" for a, b in [points[0], *points])
        shapes.append(f'<polyline points="{path}" stroke="{color}"/>')
        keys.append(f'<span><i style="background:{color}"></i>{escape(label)}</span>')
    svg = f'<svg viewBox="0 0 {WIDTH} {HEIGHT}" role="img" aria-label="{escape(title)}">{"".join(shapes)}</svg>'
    return f'<h2>{escape(title)}</h2><p class="key">{"".join(keys)}</p><div class="chart">{svg}</div>'


def _short(value: float) -> str:
    size, suffix = next((unit for unit in ((1e9, "G"), (1e6, "M"), (1e3, "k")) if value >= unit[0]), (1, ""))
    return f"{value / size:g}{suffix}"
