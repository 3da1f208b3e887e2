"""Cuts a stretch into pieces that are treated alike, and joins pieces into runs that are culled as one scene."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ... import tuning
from ...spatial.types import Integers
from ..host import Surroundings
from . import causes
from .causes import Cause
from .draw_list import Columns, Step
from .entries import Chain
from .verdicts import Treatment, Verdict


class Piece(NamedTuple):
    """Neighbouring entries with one verdict."""

    positions: Integers  # in the draw list
    verdict: Verdict
    base: Chain
    around: Surroundings  # what the base has left them
    needs_base: bool
    orders: int | None  # as in `Columns`; None if they differ


def cut_into_pieces(
    step: Step, columns: Columns, codes: Integers, verdicts: list[Verdict], base: Chain, around: Surroundings
) -> list[Piece]:
    """`codes` are the observer's, for each entry of the step."""
    indices = columns.is_cullable[step.start : step.end].nonzero()[0]
    positions = indices + step.start
    codes = codes[indices]
    orders = columns.orders[positions]

    def piece(start: int, end: int, verdict: Verdict) -> Piece:
        own = positions[start:end]
        shared = int(orders[start]) if (orders[start:end] == orders[start]).all() else None
        return Piece(own, verdict, base, around, bool(columns.needs_base[own].any()), shared)

    may_mix_orders = np.array([each.treatment == Treatment.OPAQUE and not each.later_wins_ties for each in verdicts])
    begins_piece = np.ones(len(codes), bool)
    begins_piece[1:] = (codes[1:] != codes[:-1]) | ((orders[1:] != orders[:-1]) & ~may_mix_orders[codes[1:]])
    starts = begins_piece.nonzero()[0].tolist()
    if len(starts) > max(tuning.FEW_RUNS, len(positions) // tuning.SHORTEST_RUN):
        return [piece(0, len(positions), _most_careful([verdicts[code] for code in set(codes.tolist())]))]
    return [piece(start, end, verdicts[codes[start]]) for start, end in pairwise([*starts, len(positions)])]


def _most_careful(verdicts: list[Verdict]) -> Verdict:
    weakest = min(verdicts, key=lambda verdict: verdict.treatment)
    if len({verdict.tests_greater for verdict in verdicts}) > 1:
        return Verdict(Treatment.ALWAYS, causes.MIXED_STATE)
    if weakest.treatment == Treatment.OPAQUE:
        return weakest._replace(treatment=Treatment.IN_ORDER, cause=causes.TIES)
    return weakest if len(verdicts) == 1 else weakest._replace(cause=causes.MIXED_STATE)


class Run:
    """Pieces whose draws have been put off, so that later ones can hide them. Opaque draws may be made in any order."""

    def __init__(self, first: Piece) -> None:
        self.first = first
        self.pieces = [first]
        self.needs_base = first.needs_base
        self._base: Chain | None = first.base  # None if they differ
        self._orders = first.orders
        self._later_wins_ties = first.verdict.later_wins_ties

    def objection_to_draw(self, verdict: Verdict, around: Surroundings, orders: int | None) -> Cause | None:
        """Why another draw cannot be made before the run's; None if it can."""
        if verdict.treatment != Treatment.OPAQUE:
            return causes.NOT_OPAQUE
        same_destination = around.state.destination == self.first.around.state.destination
        if verdict.tests_greater != self.first.verdict.tests_greater or not same_destination:
            return causes.OTHER_VIEW
        if (self._later_wins_ties or verdict.later_wins_ties) and (orders is None or orders != self._orders):
            return causes.TIES
        return None

    def objection_to_piece(self, piece: Piece) -> Cause | None:
        if (self.needs_base or piece.needs_base) and piece.base != self._base:
            return causes.UNKNOWN_PARENT
        if not piece.around.aims_like(self.first.around):
            return causes.OTHER_VIEW
        return self.objection_to_draw(piece.verdict, piece.around, piece.orders)

    def add(self, piece: Piece) -> None:
        self.pieces.append(piece)
        self.needs_base |= piece.needs_base
        self._later_wins_ties |= piece.verdict.later_wins_ties
        if piece.base != self._base:
            self._base = None
        if piece.orders != self._orders:
            self._orders = None
