"""Which words of each sentence are masked."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from sst.files import Record


@dataclass(frozen=True)
class Masks:
    flags: np.ndarray  # one for each word of each sentence
    offsets: np.ndarray  # where each sentence starts, and where the last one ends

    def __getitem__(self, sentence: int) -> list[bool]:
        return self.flags[self.offsets[sentence] : self.offsets[sentence + 1]].tolist()

    def between(self, start: int, end: int) -> "Masks":
        offsets = self.offsets[start : end + 1]
        return Masks(self.flags[offsets[0] : offsets[-1]], offsets - offsets[0])

    def percentages(self) -> np.ndarray:
        return 100 * np.add.reduceat(self.flags, self.offsets[:-1], dtype=np.int64) / np.diff(self.offsets)

    def figures(self) -> Record:
        rates = self.percentages()
        histogram, _ = np.histogram(rates, bins=20, range=(0, 100))
        return {"masked_mean": float(rates.mean()), "masked_std": float(rates.std()), "histogram": histogram.tolist()}

    def save(self, folder: Path, split: str) -> None:
        save_file({"flags": self.flags, "offsets": self.offsets}, folder / f"{split}.safetensors")

    @classmethod
    def load(cls, folder: Path, split: str) -> "Masks":
        return cls(**load_file(folder / f"{split}.safetensors"))


def number_words(texts: Sequence[str], ids: dict[str, int]) -> tuple[np.ndarray, np.ndarray]:
    """Every word's id in one array, with 0 for an unknown word, and the sentences' offsets in it."""
    words = np.fromiter((ids.get(word, 0) for text in texts for word in text.split()), np.int32)
    return words, sentence_offsets(texts)


def sentence_offsets(texts: Sequence[str]) -> np.ndarray:
    return np.cumsum([0] + [text.count(" ") + 1 for text in texts])


def word_ids(words: Sequence[str]) -> dict[str, int]:
    return {word: index for index, word in enumerate(words, 1)}
