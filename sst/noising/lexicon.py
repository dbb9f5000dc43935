"""Polar words: VADER's in English (Hutto and Gilbert 2014), and in German those that translate to them."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

LEAST_VALENCE = 1.0  # on VADER's scale of -4 to 4; below it are words like "want" and "number"
MOST_LINKS = 20_000_000  # pairs of a German and an English word, which bounds the aligner's memory
ROUNDS = 6
LEAST_LINKS = 1.5  # expected; so a word that was seen once is never polar


@cache
def _vader() -> SentimentIntensityAnalyzer:
    return SentimentIntensityAnalyzer()


@cache
def english_polar() -> frozenset[str]:
    return frozenset(word for word, valence in _vader().lexicon.items() if abs(valence) >= LEAST_VALENCE)


def sentiment(text: str) -> float:
    """VADER's score of a sentence, from -1 to 1."""
    return _vader().polarity_scores(text)["compound"]


def german_polar(pairs: Sequence[tuple[str, str]]) -> set[str]:
    """The German words that are mostly aligned with polar English ones, by IBM Model 1 on (English, German) pairs."""
    english_ids: dict[str, int] = {}
    german_ids: dict[str, int] = {}
    english_parts, german_parts, choices, total = [], [], [], 0
    for row in np.random.default_rng(0).permutation(len(pairs)).tolist():
        # Each German word comes from one English word of its pair, or from the empty word.
        english = [english_ids.setdefault(word, len(english_ids)) for word in ["", *pairs[row][0].lower().split()]]
        german = [german_ids.setdefault(word, len(german_ids)) for word in pairs[row][1].lower().split()]
        english_parts.append(np.array(english * len(german), np.int64))
        german_parts.append(np.array(german, np.int64).repeat(len(english)))
        choices += [len(english)] * len(german)
        if (total := total + len(english) * len(german)) > MOST_LINKS:
            break
    if not choices:
        return set()
    codes = np.concatenate(german_parts) * len(english_ids) + np.concatenate(english_parts)
    kinds, links = np.unique(codes, return_inverse=True)
    german_of, english_of = np.divmod(kinds, len(english_ids))
    starts, chance = np.cumsum(choices) - choices, np.ones(len(kinds))
    for _ in range(ROUNDS):
        weights = chance[links]
        counts = np.bincount(links, weights / np.add.reduceat(weights, starts).repeat(choices))
        chance = counts / np.bincount(english_of, counts)[english_of]

    is_polar = np.array([word in english_polar() for word in english_ids])
    polar, every = np.bincount(german_of, counts * is_polar[english_of]), np.bincount(german_of, counts)
    return {
        word for word, at in german_ids.items() if polar[at] > max(every[at] / 2, LEAST_LINKS) and word[0].isalpha()
    }
