"""Sentences with one of two labels, in three splits."""

import hashlib
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path

from sst.files import Record, digest

LABELS = ("negative", "positive")
DEMO = Path(__file__).with_name("demo")
BUILD_RECORD = "build.json"  # says how `sst data build` made a corpus
EVAL_SET = "test.json"  # in a run's folder


@dataclass(frozen=True)
class Split:
    texts: list[str]
    labels: list[int]
    german: list[str] | None = None

    @classmethod
    def of(cls, first: list[str], second: list[str]) -> "Split":
        return cls(first + second, [0] * len(first) + [1] * len(second))

    def __len__(self) -> int:
        return len(self.texts)

    @property
    def opposites(self) -> list[int]:
        return [1 - label for label in self.labels]

    def select(self, indices: Iterable[int]) -> "Split":
        chosen = list(indices)
        german = self.german and [self.german[i] for i in chosen]
        return Split([self.texts[i] for i in chosen], [self.labels[i] for i in chosen], german)

    def distinct(self) -> "Split":
        return self.select({pair: row for row, pair in enumerate(zip(self.texts, self.labels, strict=True))}.values())

    def pairs(self) -> list[tuple[str, str]]:
        """Each sentence and its translation."""
        return list(zip(self.texts, self.german or [], strict=True))

    def words(self) -> list[str]:
        return sorted({word for text in self.texts for word in text.split()})


@dataclass(frozen=True)
class EvalSet:
    """What it takes to score or show a system's outputs, without the rest of its corpus."""

    sources: list[str]
    targets: list[int]
    labels: list[str]  # the targets' names
    references: list[list[str]]  # each list has a human rewrite of every source

    def record(self) -> Record:
        return asdict(self)


@dataclass(frozen=True)
class Corpus:
    train: Split
    dev: Split
    test: Split
    references: list[str] | None  # a human rewrite of each test sentence
    labels: tuple[str, ...] = LABELS
    held_out: tuple[str, ...] = ()  # the splits that the files lacked, and that were taken from train

    def splits(self) -> dict[str, Split]:
        return {"train": self.train, "dev": self.dev, "test": self.test}

    def eval_set(self) -> EvalSet:
        references = [self.references] if self.references else []
        return EvalSet(self.test.texts, self.test.opposites, list(self.labels), references)

    def digest(self) -> str:
        """Names the sentences, however their files were saved."""
        splits = self.splits().values()
        parts = [split.texts for split in splits] + [self.references or []]
        parts += [split.german for split in splits if split.german]
        parts += [list(self.labels)] * (self.labels != LABELS)
        hashes = [hashlib.sha256("\n".join(part).encode()).hexdigest() for part in parts]
        return digest([hashes, [sum(split.labels) for split in splits]])
