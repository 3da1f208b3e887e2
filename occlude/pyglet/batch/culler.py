"""Culls and draws runs, and remembers from frame to frame what one view has learnt about them."""

import warnings
from typing import NamedTuple

import moderngl
import numpy as np
from numpy.typing import ArrayLike

from ... import tuning
from ...drawing.frame_context import Look
from ...errors import NoDepthError
from ...frame import FramePipeline, FrameRequest
from ...gl.timeline import Timeline
from ...options import Options
from ...spatial.types import Integers
from ...stats import FrameStats
from ..host import Host
from . import causes
from .causes import Cause
from .contents import Contents
from .members import Members
from .merged import MergedDraws
from .pieces import Run
from .verdicts import Treatment


class Request(NamedTuple):
    """One call of `CulledBatch.draw`."""

    view: ArrayLike | None
    projection: ArrayLike | None
    stats: FrameStats
    timeline: Timeline | None


class _Scene:
    """A run's objects, and the pipeline that draws them."""

    def __init__(self, members: Members, ctx: moderngl.Context | None, options: Options) -> None:
        self.members = members
        self.pipeline = FramePipeline(members.objects, ctx, options)
        self.used_in = 0

    def release(self) -> None:
        self.members.clear()
        self.pipeline.release()


class RunCuller:
    """Runs are formed anew in every frame. Each takes over the scene that holds its entries already."""

    def __init__(self, contents: Contents, ctx: moderngl.Context | None, options: Options) -> None:
        self._contents = contents
        self._ctx = ctx
        self._options = options
        self._scenes: dict[Members, _Scene] = {}
        self._frame = 0
        self._runs = 0  # in this frame so far
        self._runs_before = 0

    @property
    def pipelines(self) -> list[FramePipeline]:
        """Those of the latest frame."""
        return [scene.pipeline for scene in self._scenes.values() if scene.used_in == self._frame]

    def begin_frame(self) -> None:
        self._frame += 1
        self._runs_before = self._runs
        self._runs = 0
        for members, scene in list(self._scenes.items()):
            if scene.used_in < self._frame - tuning.UNUSED_RUN_FRAMES:
                self._scenes.pop(members).release()

    def draw(self, run: Run, host: Host, request: Request) -> Cause | None:
        """GL must be in the surroundings of its first piece. Given a cause, nothing has been drawn."""
        contents = self._contents
        draw_list = contents.tree.draw_list
        positions = np.concatenate([piece.positions for piece in run.pieces])
        self._runs += 1
        if max(self._runs, self._runs_before) > tuning.FEW_RUNS and self.is_short(positions):
            return causes.TOO_FEW
        scene = self._scene_for(positions)
        in_order = run.first.verdict.treatment != Treatment.OPAQUE
        scene.members.assign(draw_list.entries, positions, draw_list.columns.numbers[positions], in_order)
        scene.members.update(contents.matrices.values)

        draws = MergedDraws(run, scene.members, draw_list.columns.positions, contents.matrices.values, host)
        view = run.first.around.view if request.view is None else request.view
        projection = run.first.around.projection if request.projection is None else request.projection
        try:
            if scene.pipeline.draw(FrameRequest(view, projection, draws, Look(), request.stats, request.timeline)):
                return None
        except NoDepthError as error:
            warnings.warn(f"CulledBatch cannot cull: {error}", stacklevel=7)
            return causes.NO_DEPTH_BUFFER
        except ValueError:
            if request.view is not None or request.projection is not None or draws.has_view:
                raise  # otherwise the window's matrices were unusable, and a Batch would draw with them all the same
        return causes.UNUSABLE_CAMERA

    def is_short(self, positions: Integers | range) -> bool:
        """Whether just drawing these entries costs less than a frame of the pipeline."""
        if len(positions) >= tuning.SHORTEST_RUN:
            return False
        entries = self._contents.tree.draw_list.entries
        triangles = sum(tracker.triangles for position in positions if (tracker := entries[position].tracker))
        return triangles < tuning.ALWAYS_SPLIT_TRIANGLES

    def release(self) -> None:
        while self._scenes:
            self._scenes.popitem()[1].release()

    def _scene_for(self, positions: Integers) -> _Scene:
        entries = self._contents.tree.draw_list.entries
        samples = (entries[positions[len(positions) * quarter // 4]] for quarter in (2, 1, 3, 0))
        holders = (members for entry in samples for members in self._contents.holders.get(entry, ()))
        scenes = (self._scenes[members] for members in holders if members in self._scenes)
        scene = next((scene for scene in scenes if scene.used_in < self._frame), None)
        if scene is None:
            scene = _Scene(Members(self._contents.holders), self._ctx, self._options)
            self._scenes[scene.members] = scene
        scene.used_in = self._frame
        return scene
