"""Tries out how a driver answers queries, for `occlude info`. Unlike a frame, it waits."""

import time
from statistics import median
from time import perf_counter

import moderngl
import numpy as np

from ..errors import ContextError
from ..known_scene import fault_in_known_scene
from ..options import OCCLUSION_ENGINES, EngineName
from ..query_ring import BoxQueries, QueryRing
from ..renderer import Renderer
from ..scene.graph import Scene
from .offscreen import Offscreen

_VERTEX = """#version 330
void main() { gl_Position = vec4(gl_VertexID % 3 == 1 ? 3 : -1, gl_VertexID % 3 == 2 ? 3 : -1, 0.5, 1); }"""
_FRAGMENT = "#version 330\nout vec4 color; void main() { color = vec4(1, 0, 0, 0.5); }"
# A box in front of the depth that the screen is cleared to, and one behind it. Both matrices are the identity.
_LOWS = np.array([(-0.5, -0.5, -0.6), (-0.5, -0.5, 0.5)])
_CLEAR_DEPTH = 0.5
_TRIES = 9
_BUSY_SECONDS = 0.02  # of work for the GPU, so that a wait for it cannot be missed
_MOST_LAYERS = 2**17
_PATIENCE_SECONDS = 5.0
SIZE = (512, 512)


class DriverReport:
    """`screen` should be of `SIZE`."""

    def __init__(self, screen: Offscreen) -> None:
        self._screen = screen
        self._layer = screen.ctx.vertex_array(screen.ctx.program(_VERTEX, _FRAGMENT), [])

    def lines(self) -> dict[str, object]:
        """Each finding, by its title."""
        screen = self._screen
        found = screen.capabilities()
        if screen.context.can.query:
            with QueryRing(screen.ctx) as ring:
                found["answers"] = self._answers(ring)
                found["predicates"] = self._predicates(ring)
        for engine in OCCLUSION_ENGINES:
            found[f"{engine} engine"] = self._engine(engine)
        with Renderer(Scene(), screen.ctx) as renderer:
            found["auto picks"] = renderer.engine
        return found

    def _answers(self, ring: QueryRing) -> str:
        at_once = 0
        delays = []
        for _ in range(_TRIES):
            self._screen.wait()
            queries = self._query(ring)
            started = perf_counter()
            ring.poll()
            at_once += queries.answered
            while not queries.answered:
                if perf_counter() - started > _PATIENCE_SECONDS:
                    return f"none within {_PATIENCE_SECONDS:g} seconds"
                time.sleep(0)  # lets the driver's threads run
                ring.poll()
            if queries.visible.tolist() != [True, False]:
                return "wrong"
            delays.append(perf_counter() - started)
        return f"after {median(delays) * 1e3:.2f} ms on an idle GPU; {at_once} of {_TRIES} were ready at once"

    def _predicates(self, ring: QueryRing) -> str:
        if [self._draws_under(ring, index) for index in range(len(_LOWS))] != [True, False]:
            return "do not work"
        layers = 1
        while True:
            inside, after = self._time_predicate(ring, layers)
            if inside + after >= _BUSY_SECONDS or layers >= _MOST_LAYERS:
                break
            layers *= 4
        verdict = "but the CPU waits for them" if inside > after else "and the CPU does not wait"
        return f"work, {verdict} ({inside * 1e3:.2f} ms, with {(inside + after) * 1e3:.0f} ms of work queued)"

    def _engine(self, name: EngineName) -> str:
        try:
            fault = fault_in_known_scene(name, self._screen.context)
        except ContextError as error:
            return f"cannot run: {error}"
        return f"fails: {fault}" if fault else "draws the known scene exactly, and culls"

    def _query(self, ring: QueryRing, layers: int = 0) -> BoxQueries:
        """Tests the two boxes, after blending that many layers over the screen."""
        ctx = self._screen.ctx
        ring.begin_frame()
        self._screen.clear(_CLEAR_DEPTH)
        if layers:
            ctx.enable(moderngl.BLEND)
            self._layer.render(vertices=3 * layers)
            ctx.disable(moderngl.BLEND)
        return ring.query(_LOWS, _LOWS + np.array([1, 1, 0.1]), np.eye(4), np.eye(4))

    def _draws_under(self, ring: QueryRing, index: int) -> bool:
        with self._query(ring).predicate(index):
            self._layer.render(vertices=3)
        return self._screen.pixels()[0, 0].tolist() == [255, 0, 0]

    def _time_predicate(self, ring: QueryRing, layers: int) -> tuple[float, float]:
        """The seconds inside a predicated draw behind that much work, and those until the GPU was done."""
        self._screen.wait()
        queries = self._query(ring, layers)
        started = perf_counter()
        with queries.predicate(1):
            self._layer.render(vertices=3)
        submitted = perf_counter()
        self._screen.wait()
        return submitted - started, perf_counter() - submitted
