"""Draws a level from above. It is cut at the camera's height, so that ceilings do not hide the rooms."""

import numpy as np
from PIL import Image, ImageDraw

from ..camera import Camera
from ..inspector import Inspector
from ..levels import Level
from ..levels.triangles import world_triangles
from ..spatial import boxes
from ..spatial.types import Bytes, Floats, Mask, Points, Slots
from .pictures import as_jpeg
from .profile import FloorPlan

SIZE = (960, 600)
OVERSAMPLING = 2
ROUTE_POINTS = 400
MARGIN = 0.25  # of the path's extent, on each side
LEAST_MARGIN = 100  # times the near plane's distance, which goes with the level's scale
# The largest objects come first, down to a size in pixels and up to a number of triangles.
SMALLEST_DRAWN, MOST_DRAWN_TRIANGLES = 1.0, 20_000_000
SMALLEST_OUTLINED, MOST_OUTLINED_TRIANGLES = 4.0, 1_000_000
FADE = 0.55  # towards white, so that the path stands out
VOID = (128, 138, 153)
WALL_COLOR = (50, 55, 65)


def floor_plan(level: Level, inspector: Inspector) -> FloorPlan:
    times = np.linspace(0, level.path.duration, ROUTE_POINTS)
    route = np.array([level.path.camera(time).position for time in times])
    low, high = level.scene.bounds
    centre, extent = _region(route[:, ::2], low[::2], high[::2], LEAST_MARGIN * level.path.near)
    corner = centre - extent / 2

    slots = inspector.all_objects()
    lows, highs = boxes.to_corners(inspector.boxes(slots))
    in_region = ((lows[:, ::2] <= corner + extent) & (highs[:, ::2] >= corner)).all(axis=1)
    is_inside = ((low <= route) & (route <= high)).all(axis=1).any()
    pixel = extent[0] / SIZE[0]
    top = high[1] + pixel
    height = float(np.median(route[:, 1])) if is_inside else top
    size = (SIZE[0] * OVERSAMPLING, SIZE[1] * OVERSAMPLING)

    def seen_from(eye_height: float, chosen: Mask) -> Bytes:
        eye = Camera((centre[0], eye_height, centre[1]), pitch=-90)
        projection = np.diag([2 / extent[0], 2 / extent[1], -2 / (max(eye_height - low[1], 0) + pixel), 1])
        projection[3, 2] = -1
        drawn = _largest(inspector, slots[chosen], SMALLEST_DRAWN * pixel, MOST_DRAWN_TRIANGLES)
        return inspector.picture(drawn, eye.view, projection, size, VOID)

    below = in_region & (lows[:, 1] < height)
    above = in_region & (highs[:, 1] > height)
    pixels = seen_from(height, below)
    is_void = (pixels == VOID).all(axis=2, keepdims=True)
    if is_void.any():  # a hill or an upper floor may have nothing under it
        pixels = np.where(is_void, seen_from(top, above), pixels)
    image = Image.blend(Image.fromarray(pixels), Image.new("RGB", size, "white"), FADE)

    outlined = _largest(inspector, slots[below & above], SMALLEST_OUTLINED * pixel, MOST_OUTLINED_TRIANGLES)
    pen = ImageDraw.Draw(image)
    lines = np.rint((_walls(level, outlined, height) - corner) / extent * size)
    for line in np.unique(lines.reshape(-1, 4), axis=0).tolist():
        pen.line(line, WALL_COLOR, OVERSAMPLING)

    places = np.c_[times, (route[:, ::2] - corner) / extent].round(4)
    return FloorPlan(as_jpeg(image.reduce(OVERSAMPLING)), list(SIZE), float(extent[0]), places.tolist())


def _region(route: Floats, low: Floats, high: Floats, least_margin: float) -> tuple[Floats, Floats]:
    """The centre and the extent of what is shown, in X and Z: the path, and some of the level around it."""
    first = route.min(axis=0)
    last = route.max(axis=0)
    reach = max(MARGIN * (last - first).max(), least_margin)
    start = np.minimum(np.maximum(first - reach, low), first)
    end = np.maximum(np.minimum(last + reach, high), last)
    if ((last < low) | (first > high)).any():  # the camera looks on from one side
        start = np.minimum(start, low)
        end = np.maximum(end, high)
    unit = float(((end - start) / SIZE).max()) or 1.0
    return (start + end) / 2, np.array(SIZE) * unit * 1.1  # a border, for the marks on the path


def _largest(inspector: Inspector, slots: Slots, least_size: float, most_triangles: int) -> Slots:
    lows, highs = boxes.to_corners(inspector.boxes(slots))
    sizes = (highs - lows)[:, ::2].max(axis=1)
    order = np.argsort(-sizes)
    is_affordable = inspector.triangles(slots[order]).cumsum() <= most_triangles
    return slots[order[is_affordable & (sizes[order] >= least_size)]]


def _walls(level: Level, slots: Slots, height: float) -> Floats:
    """(n, 2, 2): the ends, in X and Z, of the lines in which those objects cross that height."""
    meshes = world_triangles(level.scene.updated_objects(), slots)
    return np.concatenate([np.zeros((0, 2, 2)), *(_crossings(triangles, height) for triangles in meshes)])


def _crossings(triangles: Points, height: float) -> Floats:
    is_above = triangles[:, :, 1] > height
    crosses = is_above != np.roll(is_above, -1, axis=1)  # a triangle has two such edges, or none
    start = triangles[crosses]
    end = np.roll(triangles, -1, axis=1)[crosses]
    share = (height - start[:, 1:2]) / (end[:, 1:2] - start[:, 1:2])
    return (start + share * (end - start))[:, ::2].reshape(-1, 2, 2)
