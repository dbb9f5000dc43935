"""Samples and batches that depend on nothing but a seed and a step."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np


@lru_cache(maxsize=2)
def shuffled(count: int, seed: int, epoch: int) -> np.ndarray:
    return np.random.default_rng([seed, epoch]).permutation(count)


def batch_indices(count: int, size: int, seed: int, step: int) -> list[int]:
    """Epochs run on into each other, so every batch is full."""
    return [int(shuffled(count, seed, at // count)[at % count]) for at in range(step * size, (step + 1) * size)]


def balanced_sample(labels: Sequence[int], size: int) -> list[int]:
    """The same `size` sentences for every run, half of each label as far as there are enough."""
    order = shuffled(len(labels), 0, 0)
    of_label = np.asarray(labels)[order]
    rank = np.where(of_label == 1, of_label.cumsum(), (1 - of_label).cumsum())
    return sorted(order[rank.argsort(kind="stable")[:size]].tolist())
