"""Proposing rewrites of a sentence, by counts alone. Each edit is scored once, and a rewrite by its edits' sum."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sst.editing.ngrams import ORDER, POLARITY, POOLED, UNKNOWN, Ngrams, Phrase
from sst.editing.swaps import LONGEST, Swaps
from sst.settings import SearchSettings
from sst.writing.form import NUMBER_WORDS

WORD_COST = 3.5  # nats; a word's usual cost is refunded, or the language model would favour deletions
HALF_STYLE = 2.0  # a word with these log-odds against the label counts as half style and half content
POLARITY_MARGIN, POLARITY_SPREAD = 1.0, 2.0
FEW_SWAPS, BORROWED = 10, -1.0  # a word with few swaps borrows those of unknown words, with this much less affinity
EDITS, EDITS_OF_A_SPAN, BEAM = 64, 6, 24
SPOILING = 2.0  # the temperature at which a spoiling edit is drawn
REPEAT = 0.25  # the handicap for each better rewrite of the same spans


class Edit(NamedTuple):
    start: int
    end: int
    new: Phrase


class Candidate(NamedTuple):
    text: str
    score: float
    handicap: float  # it keeps a shortlist varied, and has no say in the last choice


class Search:
    def __init__(self, ngrams: Ngrams, swaps: Swaps) -> None:
        self.ngrams, self.swaps = ngrams, swaps

    def __call__(self, text: str, label: int, settings: SearchSettings) -> list[Candidate]:
        """The most promising first. There are none if no word can change."""
        words = ["", *text.split(), ""]
        source = self.ngrams.encode(words[1:-1])
        if not (affinities := self._edits(words, source, label)):
            return []
        edits = list(affinities)
        worth, shifts = self._effects(source, affinities, label, settings)
        leaning = (2 * label - 1) * self.ngrams.scores([source])[0, POLARITY]

        def ranked(sets: Sequence[tuple[int, ...]]) -> list[tuple[float, tuple[int, ...]]]:
            rows = np.array(sets)
            doubt = np.logaddexp(0, (POLARITY_MARGIN - leaning - shifts[rows].sum(1)) / POLARITY_SPREAD)
            scores = worth[rows].sum(1) - settings.pull * settings.polarity * doubt
            return sorted(zip(scores.tolist(), sets, strict=True), reverse=True)

        def varied(found: list[tuple[float, tuple[int, ...]]]) -> Iterator[tuple[float, tuple[int, ...], int]]:
            """With the number of better ones that edit the same spans."""
            seen: Counter[frozenset[tuple[int, int]]] = Counter()
            for score, rows in found:
                spans = frozenset(edits[row][:2] for row in rows)
                yield score, rows, seen[spans]
                seen[spans] += 1

        level = [each for each in varied(ranked([(row,) for row in range(len(edits))])) if each[2] < EDITS_OF_A_SPAN]
        level = level[:EDITS]
        singles, found = [rows[0] for _, rows, _ in level], list(level)
        suits = {a: {b for b in singles if _go_together(edits[a], edits[b], source)} for a in singles}
        for _ in range(1, settings.most_edits):
            sets = {
                tuple(sorted((*rows, row)))
                for _, rows, _ in level[:BEAM]
                for row in set.intersection(*(suits[other] for other in rows))
            }
            level = sorted(varied(ranked(list(sets))), key=_handicapped)[: settings.candidates] if sets else []
            found += level
        candidates: dict[str, Candidate] = {}
        for score, rows, repeats in sorted(found, key=_handicapped):
            written = self._written(words, [edits[row] for row in rows])
            if written != text and any(map(str.isalpha, written)):
                candidates.setdefault(written, Candidate(written, score, REPEAT * repeats))
            if len(candidates) == settings.candidates:
                break
        return list(candidates.values())

    def spoiled(self, text: str, label: int, random: np.random.Generator) -> str | None:
        """With one plausible edit towards the label. That often leaves it half flipped, or no longer a sentence."""
        words = ["", *text.split(), ""]
        source = self.ngrams.encode(words[1:-1])
        if not (edits := self._edits(words, source, label)):
            return None
        appeal = np.fromiter(edits.values(), float) + self._changes(source, list(edits))[:, POOLED]
        return self._written(words, [list(edits)[np.argmax(appeal + SPOILING * random.gumbel(size=len(edits)))]])

    @classmethod
    def load(cls, folder: Path) -> "Search":
        return cls(Ngrams.load(folder), Swaps.load(folder))

    @cached_property
    def _writable(self) -> frozenset[int]:
        return frozenset(index for index, word in enumerate(self.ngrams.words) if _is_wording(word))

    def _edits(self, words: list[str], source: Phrase, label: int) -> dict[Edit, float]:
        """With their affinities. None is an insertion at either end, where it would be a stock phrase."""
        editable = [_is_wording(word) for word in words]
        places = [index for index, own in enumerate(editable) if own]
        found: dict[Edit, float] = {}
        for first in range(1, len(source)) if places else ():
            for last in range(first, min(first + LONGEST + 1, len(source))):
                swaps = self.swaps.of(source[first:last], label)
                if last == first + 1 and len(swaps) < FEW_SWAPS:
                    swaps += [(new, affinity + BORROWED) for new, affinity in self.swaps.of((UNKNOWN,), label)]
                for new, affinity in swaps:
                    start, end, new = edit = _trimmed(Edit(first, last, new), source)
                    allowed = all(editable[start:end]) if start < end else places[0] < start <= places[-1]
                    if allowed and (new or start < end) and self._writable.issuperset(new):
                        found[edit] = max(affinity, found.get(edit, affinity))
        return found

    def _effects(
        self, source: Phrase, edits: dict[Edit, float], label: int, settings: SearchSettings
    ) -> tuple[np.ndarray, np.ndarray]:
        """What each edit is worth apart from its polarity, and the log-odds that it moves towards the label."""
        changes, sign = self._changes(source, list(edits)), 2 * label - 1
        starts, ends, lengths = np.array([(start, end, len(new)) for start, end, new in edits]).T
        growth = lengths - (ends - starts)
        against = (-sign * self.ngrams.weights[0][list(source), POLARITY]).clip(0)
        style = against**4 / (against**4 + HALF_STYLE**4)
        styles = style.cumsum()
        worth = (
            -settings.content * _broken(1 - style, starts, ends)
            - settings.growth * growth
            + settings.affinity * np.fromiter(edits.values(), float)
            + settings.leftovers * (styles[ends - 1] - styles[starts - 1])
            + settings.phrasing * changes[:, [label, POOLED]].mean(1)
        )
        return worth, sign * changes[:, POLARITY]

    def _changes(self, source: Phrase, edits: Sequence[Edit]) -> np.ndarray:
        """What each edit adds to the n-gram scores, which only the words around it can tell."""
        reach = ORDER - 1
        around = [(source[max(0, start - reach) : start], source[end : end + reach]) for start, end, _ in edits]
        old = [left + source[edit.start : edit.end] + right for edit, (left, right) in zip(edits, around, strict=True)]
        new = [left + edit.new + right for edit, (left, right) in zip(edits, around, strict=True)]
        changes = self.ngrams.scores(new) - self.ngrams.scores(old)
        changes[:, :POLARITY] += [[WORD_COST * (len(a) - len(b))] for a, b in zip(new, old, strict=True)]
        return changes

    def _written(self, words: list[str], edits: list[Edit]) -> str:
        words = list(words)
        for start, end, new in sorted(edits, reverse=True):
            words[start:end] = [self.ngrams.words[word] for word in new]
        return " ".join(words[1:-1])


def _broken(content: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The n-grams that each span breaks, averaged over n. One counts as far as all its words are content.

    They run past both ends of the sentence, or the first word would be the cheapest to spoil.
    """
    padded, total = np.pad(content, ORDER, constant_values=1), np.zeros(len(starts))
    for size in range(1, ORDER + 1):
        before = np.r_[0, sliding_window_view(padded, size).prod(1).cumsum()]
        total += before[ends + ORDER] - before[starts + ORDER - size + 1]
    return total / ORDER


def _is_wording(word: str) -> bool:
    """Punctuation and numbers are never written or removed."""
    return any(map(str.isalpha, word)) and word not in NUMBER_WORDS


def _trimmed(edit: Edit, source: Phrase) -> Edit:
    start, end, new = edit
    while new and start < end and new[0] == source[start]:
        start, new = start + 1, new[1:]
    while new and start < end and new[-1] == source[end - 1]:
        end, new = end - 1, new[:-1]
    return Edit(start, end, new)


def _go_together(a: Edit, b: Edit, source: Phrase) -> bool:
    """They need a word between them, and must not turn "thin and bland" into "good and good"."""
    repeats = a.new and a.new == b.new and source[a.start : a.end] != source[b.start : b.end]
    return (a.end < b.start or b.end < a.start) and not repeats


def _handicapped(found: tuple[float, tuple[int, ...], int]) -> float:
    score, _, repeats = found
    return REPEAT * repeats - score
