"""Gives each opaque mesh a rank: a bit in a row of words, each of which belongs to one batch. No GL here.

The GPU marks what it finds by these bits, and turns them into draws. An object keeps its rank for as long as
it stays in its batch, so an edit touches only its own.
"""

from typing import NamedTuple

import numpy as np

from ...drawing.batching import SLOT_BITS, Batching
from ...scene.style import Kind
from ...spatial.arrays import distinct, grown, ranges, run_lengths, run_starts
from ...spatial.bvh import OBJECTS
from ...spatial.types import Integers, Slots

WORD_BITS = 32
NO_RANK = -1


class Spans(NamedTuple):
    """Neighbouring words of one batch, which are one draw command. They are sorted by batch."""

    batch: Integers
    first: Integers
    end: Integers


class Ranks:
    """The first two tables of the Ranks block in traverse.comp."""

    def __init__(self, batching: Batching) -> None:
        self._batching = batching
        self.by_slot: Integers = np.zeros((0, 2), np.int32)  # its rank, and its state in the object table
        self.by_rank: Integers = np.zeros((1, WORD_BITS), np.uint32)  # its entry, or 0; a row for each word
        self.word_count = 1  # the last is never used: it marks the end
        self._batch_of_word: Integers = np.zeros(1, np.int64)
        self._fill: Integers = np.zeros(1, np.int8)  # per word, how many of its ranks are taken

    def update(self, changed: Slots) -> Integers:
        """Takes the slots that may have come, gone or changed. Returns the words that it has written."""
        objects = self._batching.objects
        if len(self.by_slot) < objects.bvh.capacity:
            self.by_slot = grown(self.by_slot, objects.bvh.capacity)
        is_drawn = (objects.bvh.load[changed, OBJECTS] > 0) & (objects.kinds_of(changed) == Kind.MESH)
        is_drawn &= ~objects.bvh.unculled[changed]
        batches = self._batching.batches(changed)
        ranks = self._ranks_of(changed)
        stays = is_drawn & (ranks != NO_RANK) & (self._batch_of_word[ranks // WORD_BITS] == batches)

        freed = ranks[~stays & (ranks != NO_RANK)]
        self.by_rank.ravel()[freed] = 0
        self._count(freed)
        ranks[~stays] = NO_RANK
        new = (is_drawn & ~stays).nonzero()[0]
        new = new[batches[new].argsort(kind="stable")]
        ranks[new] = self._take(batches[new])
        self.by_rank.ravel()[ranks[is_drawn]] = self._batching.entries(changed[is_drawn])
        self.by_slot[changed, 0] = ranks
        self.by_slot[changed, 1] = objects.state[changed]
        return self._count(ranks[is_drawn])

    def spans(self) -> Spans:
        batches = np.where(self._fill[: self.word_count] > 0, self._batch_of_word[: self.word_count], -1)
        firsts = run_starts(batches)
        used = (batches[firsts] >= 0).nonzero()[0]  # never the last, so each has a next
        used = used[batches[firsts[used]].argsort(kind="stable")]
        return Spans(batches[firsts[used]], firsts[used], firsts[used + 1])

    def _ranks_of(self, slots: Slots) -> Integers:
        """A row that has never been written holds rank 0, which is then another slot's or nobody's."""
        ranks = self.by_slot[slots, 0].astype(np.intp)
        is_own = self.by_rank.ravel()[ranks] % 2**SLOT_BITS == slots
        return np.where(is_own & (ranks >= 0), ranks, NO_RANK)

    def _count(self, ranks: Integers) -> Integers:
        words = distinct(ranks // WORD_BITS)
        self._fill[words] = np.count_nonzero(self.by_rank[words], axis=1)
        return words

    def _take(self, batches: Integers) -> Integers:
        """A free rank for each of the sorted `batches`: in its own words while they have room, then in new ones."""
        firsts = run_starts(batches)
        wanted = batches[firsts]
        counts = run_lengths(firsts, len(batches))
        fill = self._fill[: self.word_count]
        words = ((fill > 0) & (fill < WORD_BITS)).nonzero()[0]
        words = words[np.isin(self._batch_of_word[words], wanted)]
        words = words[self._batch_of_word[words].argsort(kind="stable")]
        word, bit = (self.by_rank[words] == 0).nonzero()
        holes = words[word] * WORD_BITS + bit
        hole_batches = self._batch_of_word[words[word]]
        first_holes = hole_batches.searchsorted(wanted)
        in_holes = np.minimum(hole_batches.searchsorted(wanted, "right") - first_holes, counts)

        rest = counts - in_holes
        word_counts = -(-rest // WORD_BITS)
        new_words = self._take_words(int(word_counts.sum()))
        self._batch_of_word[new_words] = wanted.repeat(word_counts)
        word, bit = np.divmod(ranges(WORD_BITS * (word_counts.cumsum() - word_counts), rest), WORD_BITS)

        ranks = np.empty(len(batches), np.intp)
        ranks[ranges(firsts, in_holes)] = holes[ranges(first_holes, in_holes)]
        ranks[ranges(firsts + in_holes, rest)] = new_words[word] * WORD_BITS + bit
        return ranks

    def _take_words(self, count: int) -> Integers:
        free = (self._fill[: self.word_count - 1] == 0).nonzero()[0][:count]
        added = np.arange(count - len(free)) + self.word_count - 1
        self.word_count += len(added)
        if self.word_count > len(self._fill):
            for name in ("by_rank", "_batch_of_word", "_fill"):
                setattr(self, name, grown(getattr(self, name), 2 * self.word_count))
        return np.concatenate([free, added])
