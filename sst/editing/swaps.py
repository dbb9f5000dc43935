"""What each phrase can become under each label."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from sst.editing.ngrams import Phrase

LONGEST = 3  # words in a phrase; the empty phrase makes insertions and deletions
SWAPS = "swaps.safetensors"


@dataclass(frozen=True)
class Swaps:
    words: np.ndarray  # [phrases, LONGEST], padded with -1
    replacements: np.ndarray  # [labels, phrases, k], best first
    affinities: np.ndarray  # the same shape: how surely the two stand for each other, or -inf for none

    @cached_property
    def phrases(self) -> list[Phrase]:
        return [tuple(word for word in row if word >= 0) for row in self.words.tolist()]

    @cached_property
    def _rows(self) -> dict[Phrase, int]:
        return {phrase: row for row, phrase in enumerate(self.phrases)}

    def of(self, phrase: Phrase, label: int) -> list[tuple[Phrase, float]]:
        if (row := self._rows.get(phrase)) is None:
            return []
        found = zip(self.replacements[label, row].tolist(), self.affinities[label, row].tolist(), strict=True)
        return [(self.phrases[other], affinity) for other, affinity in found if affinity > -np.inf]

    def save(self, folder: Path) -> None:
        arrays = {"words": self.words, "replacements": self.replacements, "affinities": self.affinities}
        save_file(arrays, folder / SWAPS)

    @classmethod
    def load(cls, folder: Path) -> "Swaps":
        return cls(**load_file(folder / SWAPS))
