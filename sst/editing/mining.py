"""Finding swaps without parallel text: phrases that fill the same gaps, but in sentences of opposite labels."""

from itertools import batched

import numpy as np
from scipy import sparse

from sst.editing.counting import Counts
from sst.editing.ngrams import END, POLARITY, START, UNKNOWN, Ngrams
from sst.editing.swaps import LONGEST, Swaps

FEWEST = 3, 9, 9  # occurrences of a phrase, by its length
DAMPING = 0.7  # the power of a count, so that a stock sentence does not outvote the rest
LEAST_SHIFT = 1.5  # log-odds that a swap must move towards its label
MOST_LEANING = 1.0  # log-odds towards that label, past which a phrase is left alone
RARITY = 20  # added to a replacement's mass, as a rare one seems specific by chance
ROWS_AT_ONCE = 500


def mine(counts: Counts, ngrams: Ngrams, most: int) -> Swaps:
    """A swap's affinity is log p(new | old) + log p(old | new) / 2. The second part prefers antonyms to "great"."""
    words, fills = _fills(counts)
    shape = 2, len(words), most
    swaps = Swaps(words, np.zeros(shape, np.int32), np.full(shape, -np.inf, np.float32))
    polarity, writable = ngrams.scores(swaps.phrases)[:, POLARITY], (words != UNKNOWN).all(1)
    for label in (0, 1):
        leaning, old, new = (2 * label - 1) * polarity, fills[1 - label], fills[label]
        shared = sparse.diags_array(1 / np.maximum(old.sum(0), new.sum(0)).clip(1))
        old, new = (old @ shared).tocsr(), new.T.tocsr()
        old_mass, new_mass = old @ new.sum(1) + 1, old.sum(0) @ new + RARITY
        for rows in batched(np.flatnonzero(leaning < MOST_LEANING).tolist(), ROWS_AT_ONCE):
            joint = old[list(rows)] @ new
            for row, start, end in zip(rows, joint.indptr, joint.indptr[1:], strict=False):
                others, mass = joint.indices[start:end], joint.data[start:end]
                useful = (leaning[others] - leaning[row] > LEAST_SHIFT) & writable[others]
                others, mass = others[useful], mass[useful]
                affinities = np.log(mass / old_mass[row]) + np.log(mass / new_mass[others]) / 2
                best = np.argsort(-affinities, kind="stable")[:most]
                swaps.replacements[label, row, : len(best)] = others[best]
                swaps.affinities[label, row, : len(best)] = affinities[best]
    return swaps


def _fills(counts: Counts) -> tuple[np.ndarray, list[sparse.csr_array]]:
    """The phrases, and for each label how much each of them fills each gap.

    A gap is known by two words on its left and one on its right, and again by one and two.
    """
    tokens, size = counts.tokens, len(counts.words)
    words, starts, ends, phrases = _occurrences(counts)
    labels, left, right = counts.labels[counts.sentence[starts]], tokens[starts - 1], tokens[ends]
    further = np.where(left == START, START, tokens[starts - 2]), tokens[ends + (right != END)]
    blocks: tuple[list[sparse.csr_array], ...] = [], []
    for third in further:
        kinds, gaps = np.unique((left * size + right) * size + third, return_inverse=True)
        for label, own in enumerate(blocks):
            cells = phrases[labels == label], gaps[labels == label]
            own.append(sparse.csr_array((np.ones(len(cells[0]), np.float32), cells), (len(words), len(kinds))))
    return words, [sparse.hstack(own, "csr").power(DAMPING) for own in blocks]


def _occurrences(counts: Counts) -> tuple[np.ndarray, ...]:
    """The words of each common phrase, and the start, end and phrase of every occurrence."""
    tokens = counts.tokens
    between = np.flatnonzero(tokens != START)
    words, found = [np.full((1, LONGEST), -1)], [(between, between, np.zeros_like(between))]
    for length, order, fewest in zip(range(1, LONGEST + 1), counts.orders, FEWEST, strict=False):
        starts = np.flatnonzero((order.at >= 0) & (tokens != START))
        starts = starts[(tokens[starts + length - 1] != END) & (order.counts[order.at[starts], 2] >= fewest)]
        _, first, phrases = np.unique(order.at[starts], return_index=True, return_inverse=True)
        found.append((starts, starts + length, phrases + sum(map(len, words))))
        own = tokens[starts[first, None] + np.arange(length)]
        words.append(np.pad(own, ((0, 0), (0, LONGEST - length)), constant_values=-1))
    return tuple(np.concatenate(parts, dtype=np.int32) for parts in (words, *zip(*found, strict=True)))
