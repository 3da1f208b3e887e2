"""One frame of a CulledBatch: it goes through the draw list as a Batch does, but puts off what can be culled.

Opaque draws give the same picture in any order. So cullable ones gather in a run for as long as all
that lies between them is opaque too. The run is then culled as one scene, and drawn.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from weakref import WeakKeyDictionary, WeakSet

from ... import tuning
from ..host import Host, Surroundings
from . import causes
from .causes import Cause
from .contents import Contents
from .culler import Request, RunCuller
from .cursor import Cursor, trapped
from .draw_list import Step
from .entries import Chain, Entry, GroupNode
from .obstacles import Obstacles, size_of
from .pieces import Piece, Run, cut_into_pieces
from .verdicts import Treatment, verdict_on


class Barriers:
    """The groups that a run could not be put off past. Remembering them spares setting them a second time."""

    def __init__(self) -> None:
        self.drawing: WeakSet[GroupNode] = WeakSet()  # their code touches the picture
        self.ordered: WeakKeyDictionary[GroupNode, Cause] = WeakKeyDictionary()  # their lists must keep their place


class Walk:
    """Lives for one call of `draw`. `find_host` is called only if something can be culled or is to be judged."""

    def __init__(
        self,
        contents: Contents,
        barriers: Barriers,
        culler: RunCuller,
        find_host: Callable[[], Host],
        request: Request,
        obstacles: Obstacles,
    ) -> None:
        self._contents = contents
        self._barriers = barriers
        self._culler = culler
        self._find_host = find_host
        self._request = request
        self._obstacles = obstacles
        self._draw_list = contents.tree.draw_list
        self._entries = self._draw_list.entries
        self._cursor = Cursor()
        self._run: Run | None = None
        self._around: Surroundings | None = None  # None once a group has been set or unset
        columns = self._draw_list.columns
        worth_passing = max(tuning.FEW_INTERRUPTIONS, columns.cullable_count // tuning.DOMAINS_PER_INTERRUPTION)
        self._looks_ahead = columns.interruptions <= worth_passing

    def draw(self) -> None:
        steps = self._draw_list.columns.steps
        while steps:
            steps = self._take(steps)
        self._draw_run()
        self._cursor.move_to(())

    def _take(self, steps: list[Step]) -> list[Step]:
        """Returns the steps that are left, if what is found on the way changes them."""
        for step in steps:
            if step.is_fixed:
                self._draw_fixed(step)
            elif not self._gather(step):
                return self._draw_list.columns.steps_from(step.start)
        return []

    @cached_property
    def _host(self) -> Host:
        return self._find_host()

    def _surroundings(self) -> Surroundings:
        self._around = self._around or self._host.read()
        return self._around

    def _draw_fixed(self, step: Step) -> None:
        entry = self._entries[step.start]
        chain = entry.base + entry.chain
        if self._run is None:
            self._move_to(chain)
        elif step.start > self._draw_list.columns.last_cullable:
            self._draw_run()
            self._move_to(chain)
        else:
            self._enter_with_run(self._run, step, entry, chain)
        for each in self._entries[step.start : step.end]:
            if each.domain:
                self._draw_whole(each, None)
        if self._run and self._run.needs_base:
            self._move_to(self._run.first.base)

    def _enter_with_run(self, run: Run, step: Step, entry: Entry, chain: Chain) -> None:
        """Sets a fixed entry's groups, and draws the run before that unless it can wait."""
        node = entry.node
        ordered = self._barriers.ordered
        if cause := ordered.get(node) or self._objection_to_entering(run, entry):
            self._draw_run(cause, node)
        self._move_to(chain)
        if not entry.domain or not (self._run or node in ordered):
            return
        around = self._surroundings()
        orders = int(self._draw_list.columns.orders[step.start])
        cause = run.objection_to_draw(verdict_on(around.state.drawing, False), around, orders)
        if cause is None:
            ordered.pop(node, None)
        elif self._run:
            ordered[node] = cause
            if run.needs_base:
                self._move_in_trap(run.first.base)
            elif self._cursor.is_in(node):  # the run's groups could undo what this one has set
                self._move_in_trap(chain[:-1])
            self._draw_run(cause, node)
            self._move_to(chain)

    def _move_in_trap(self, chain: Chain) -> None:
        """For a move that a Batch does not make, so that what the groups would draw or clear does not happen."""
        with trapped(self._host.context) as trap:
            while node := self._cursor.next_towards(chain):
                self._cursor.cross_in_trap(node, trap)
        self._around = None

    def _objection_to_entering(self, run: Run, entry: Entry) -> Cause | None:
        if not self._looks_ahead:
            return causes.MANY_FIXED
        # Under a pinned parent, the entry's groups could undo what the parent has set for the run.
        is_lone_group = not entry.base or (entry.base[-1] is entry.node and not entry.node.children)
        is_below_pinned = run.first.base or any(not node.traits.is_stock for node in entry.base[:-1])
        return causes.UNKNOWN_PARENT if run.needs_base and (is_below_pinned or not is_lone_group) else None

    def _gather(self, step: Step) -> bool:
        """Adds a stretch to the run. Returns False, having done nothing with it, if the steps have changed."""
        base = self._entries[step.start].base
        if self._run and not self._looks_ahead:
            self._draw_run(causes.MANY_FIXED)
        elif self._run and self._run.needs_base and base != self._run.first.base:
            self._draw_run(causes.UNKNOWN_PARENT, max(base, self._run.first.base, key=len)[-1])
        self._move_to(base)
        if not self._looks_ahead and self._culler.is_short(range(step.start, step.end)):
            self._draw_in_place(range(step.start, step.end), causes.TOO_FEW)
            return True

        columns = self._draw_list.columns
        observer = self._contents.observer
        around = self._surroundings()
        numbers = columns.numbers[step.start : step.end]
        has_camera = self._request.view is not None and self._request.projection is not None
        with self._assignments_muted():
            codes, leaking = observer.observe(self._entries, step.start, numbers, self._host, around, has_camera)
        if leaking:
            self._draw_run(causes.LEAKS, next(iter(leaking)))
            self._contents.tree.pin_leaking(leaking)
            return False
        for piece in cut_into_pieces(step, columns, codes, observer.verdicts, base, around):
            self._add_to_run(piece)
        return True

    def _add_to_run(self, piece: Piece) -> None:
        if self._run and (cause := self._run.objection_to_piece(piece)):
            self._draw_run(cause, self._entries[piece.positions[0]].node)
        if self._run:
            self._run.add(piece)
        elif piece.verdict.treatment == Treatment.ALWAYS:
            self._draw_in_place(piece.positions.tolist(), piece.verdict.cause)
            self._move_to(piece.base)
        else:
            self._run = Run(piece)
            if piece.verdict.treatment == Treatment.IN_ORDER:
                self._draw_run()

    def _move_to(self, chain: Chain) -> None:
        """Sets and unsets groups. The run waits, unless their code touches the picture."""
        cursor = self._cursor
        while node := cursor.next_towards(chain):
            if self._run and node in self._barriers.drawing:
                self._draw_run(causes.DRAWS, node)
            if self._run and not node.traits.is_stock:
                self._cross_in_trap(node)
            else:
                cursor.cross(node)
            self._around = None

    def _cross_in_trap(self, node: GroupNode) -> None:
        """If the group's code touches the picture after all, the run is drawn outside the group."""
        cursor = self._cursor
        outside = cursor.chain[:-1] if cursor.is_in(node) else cursor.chain
        is_leaving = cursor.is_in(node)
        with trapped(self._host.context) as trap:
            if not cursor.cross_in_trap(node, trap):
                return
        self._barriers.drawing.add(node)
        self._move_in_trap(outside)
        self._draw_run(causes.DRAWS, node)
        if is_leaving:
            self._move_in_trap((*outside, node))
        cursor.cross(node)  # now for real

    def _draw_run(self, cause: Cause | None = None, culprit: GroupNode | None = None) -> None:
        """`cause` is why it cannot wait for the lists that follow."""
        run = self._run
        if run is None:
            return
        self._run = None
        if cause:
            self._obstacles.note_end_of_run(cause, culprit, int(run.pieces[-1].positions[-1]))
        self._contents.follow_matrices()  # a parent may have assigned some
        now = self._host.read()
        self._host.change(now, run.first.around)
        try:
            with self._assignments_muted():
                refusal = self._culler.draw(run, self._host, self._request)
                if refusal:
                    self._draw_unculled(run, refusal)
                else:
                    self._obstacles.note_run(run)
        finally:
            self._host.change(run.first.around, now)

    def _draw_unculled(self, run: Run, cause: Cause) -> None:
        context = self._host.context
        with context.borrowed():
            context.lend()
            for piece in run.pieces:
                self._host.change(run.first.around, piece.around)
                cursor = Cursor()
                for position in piece.positions.tolist():
                    cursor.move_to(self._entries[position].chain)
                    self._draw_whole(self._entries[position], cause)
                cursor.move_to(())
                self._host.change(piece.around, run.first.around)

    def _draw_in_place(self, positions: Iterable[int], cause: Cause | None) -> None:
        for position in positions:
            entry = self._entries[position]
            self._move_to(entry.base + entry.chain)
            if entry.domain:
                self._draw_whole(entry, cause)

    def _draw_whole(self, entry: Entry, cause: Cause | None) -> None:
        entry.domain.draw(entry.mode)
        lists, triangles = size_of(entry)
        stats = self._request.stats
        stats.objects += lists
        stats.triangles += triangles
        stats.add_drawn(lists, triangles)
        stats.calls += 1
        self._obstacles.note_unculled(entry, cause, self._find_host)

    @contextmanager
    def _assignments_muted(self) -> Iterator[None]:
        assignments = self._contents.tree.assignments
        assignments.is_muted = True
        try:
            yield
        finally:
            assignments.is_muted = False
