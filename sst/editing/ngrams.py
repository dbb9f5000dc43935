"""Quick scores for any run of words, as sums of weights over its n-grams."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from sst import files

ORDER = 4
RESERVED = UNKNOWN, START, END = range(3)  # word ids
POOLED, POLARITY = 2, 3  # the columns of scores that follow each label's log-probability
WORDS, WEIGHTS = "words.json", "ngrams.safetensors"

type Phrase = tuple[int, ...]


@dataclass(frozen=True)
class Ngrams:
    """An n-gram's key is the number of its first n - 1 words times the vocabulary's size, plus its last word."""

    words: list[str]  # by id; the reserved ones are empty
    keys: list[np.ndarray]  # for each order, sorted; an n-gram's number is its place here
    weights: list[np.ndarray]  # for each order, [n-grams, 4]

    @cached_property
    def ids(self) -> dict[str, int]:
        return {word: index for index, word in enumerate(self.words)}

    def encode(self, words: Sequence[str]) -> Phrase:
        return START, *(self.ids.get(word, UNKNOWN) for word in words), END

    def scores(self, phrases: Sequence[Phrase]) -> np.ndarray:
        """[phrases, 4]: the log-probability under each label and under both, and the log-odds of the second label."""
        sizes = np.fromiter(map(len, phrases), np.int64, len(phrases))
        words, owner = np.fromiter(chain.from_iterable(phrases), np.int64), np.arange(len(phrases)).repeat(sizes)
        ends, starts, grams, found = sizes.cumsum()[owner], np.arange(len(words)), words, self.weights[0][words]
        for last in range(1, ORDER):
            fits = starts + last < ends[starts]
            starts, keys = starts[fits], self.keys[last]
            wanted = grams[fits] * len(self.words) + words[starts + last]
            grams = keys.searchsorted(wanted)
            known = grams < len(keys)
            known[known] = keys[grams[known]] == wanted[known]
            starts, grams = starts[known], grams[known]
            found[starts] += self.weights[last][grams]
        return sums(owner, found, len(phrases))

    def save(self, folder: Path) -> None:
        files.write_record(folder / WORDS, {"words": self.words}, indent=None)
        arrays = {f"{name}.{n}": getattr(self, name)[n] for name in ("keys", "weights") for n in range(ORDER)}
        save_file(arrays, folder / WEIGHTS)

    @classmethod
    def load(cls, folder: Path) -> "Ngrams":
        arrays = load_file(folder / WEIGHTS)
        keys, weights = ([arrays[f"{name}.{n}"] for n in range(ORDER)] for name in ("keys", "weights"))
        return cls(files.read_record(folder / WORDS)["words"], keys, weights)


def sums(groups: np.ndarray, rows: np.ndarray, count: int) -> np.ndarray:
    """[count, columns]: the sum of each group's rows."""
    return np.stack([np.bincount(groups, column, count) for column in rows.T], 1)
