"""Paired bootstrap tests between systems that were scored on the same sentences."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

RESAMPLES = 10_000
DRAWS_AT_ONCE = 1_000_000  # of sentences, which bounds the memory
ORDERS = 4


class Difference(NamedTuple):
    mean: float
    low: float  # of a 95% interval
    high: float
    p: float


def bootstrap(systems: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Each system's score on the test set, and then on each resample.

    A system is [seeds, sentences] of 0 and 1 for an accuracy, or [seeds, sentences, 10] of BLEU's counts. All systems
    get the same sentences in a resample, and each draws its own seeds.
    """
    random, count = np.random.default_rng(0), systems[0].shape[1]
    columns = [np.moveaxis(system, 1, 0).reshape(count, -1).astype(np.float32) for system in systems]
    scores: list[list[np.ndarray]] = [[] for _ in systems]
    size = max(1, DRAWS_AT_ONCE // count)
    for start in [None, *range(0, RESAMPLES, size)]:
        weights = np.ones((1, count)) if start is None else _weights(random, min(size, RESAMPLES - start), count)
        weights = weights.astype(np.float32)
        for system, own, found in zip(systems, columns, scores, strict=True):
            seeds = len(system)
            sums = (weights @ own).reshape(len(weights), seeds, -1).astype(np.float64)
            of_seeds = _bleu(sums) if system.ndim == 3 else 100 * sums[..., 0] / count
            shares = np.ones((1, seeds)) if start is None else _weights(random, len(weights), seeds)
            found.append((of_seeds * shares).sum(1) / seeds)
    return [np.concatenate(found) for found in scores]


def difference(first: np.ndarray, second: np.ndarray) -> Difference:
    """Between two results of one `bootstrap`. The p-value is two-sided."""
    observed, resampled = first[0] - second[0], first[1:] - second[1:]
    as_far = np.count_nonzero(abs(resampled - observed) >= abs(observed) - 1e-9)
    low, high = np.percentile(resampled, [2.5, 97.5])
    return Difference(float(observed), float(low), float(high), (1 + int(as_far)) / (1 + len(resampled)))


def holm(p_values: Sequence[float]) -> list[float]:
    """Corrected for the number of tests."""
    order = np.argsort(p_values)
    corrected = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return corrected[np.argsort(order)].tolist()


def _weights(random: np.random.Generator, resamples: int, count: int) -> np.ndarray:
    """How often each of `count` things is drawn in each resample."""
    draws = random.integers(count, size=(resamples, count)) + count * np.arange(resamples)[:, None]
    return np.bincount(draws.ravel(), minlength=resamples * count).reshape(resamples, count)


def _bleu(sums: np.ndarray) -> np.ndarray:
    """From the two lengths, then the matches and the totals of each order, as sacrebleu smooths them."""
    written, wanted, matches, totals = sums[..., 0], sums[..., 1], sums[..., 2 : 2 + ORDERS], sums[..., 2 + ORDERS :]
    precisions = np.where(matches > 0, matches, 0.5 ** (matches == 0).cumsum(-1)) / totals.clip(min=1)
    brevity = np.exp((1 - wanted / written.clip(min=1)).clip(max=0))
    return 100 * brevity * np.exp(np.log(precisions).mean(-1)) * (totals.all(-1) & matches.any(-1))
