"""The one corpus reader, for the layouts of Li et al. (2018) and of Mukherjee et al. (2022)."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from sst.data.parallel import aligned_lines, unescape
from sst.data.text import read_text, sentence, split_lines
from sst.errors import UserError
from sst.files import digest

LABELS = ("negative", "positive")
DEMO = Path(__file__).with_name("demo")
BUILD_RECORD = "build.json"  # says how `sst data build` made a corpus
QUOTED = re.compile(r'"([^"]|"")*"')  # as a spreadsheet saves a cell


@dataclass(frozen=True)
class Split:
    texts: list[str]
    labels: list[int]
    german: list[str] | None = None

    @classmethod
    def of(cls, negative: list[str], positive: list[str]) -> "Split":
        return cls(negative + positive, [0] * len(negative) + [1] * len(positive))

    def __len__(self) -> int:
        return len(self.texts)

    @property
    def opposites(self) -> list[int]:
        return [1 - label for label in self.labels]

    def select(self, indices: Iterable[int]) -> "Split":
        chosen = list(indices)
        german = self.german and [self.german[i] for i in chosen]
        return Split([self.texts[i] for i in chosen], [self.labels[i] for i in chosen], german)

    def pairs(self) -> list[tuple[str, str]]:
        """Each sentence and its translation."""
        return list(zip(self.texts, self.german or [], strict=True))

    def words(self) -> list[str]:
        return sorted({word for text in self.texts for word in text.split()})


@dataclass(frozen=True)
class Corpus:
    train: Split
    dev: Split
    test: Split
    references: list[str] | None  # a human rewrite of each test sentence

    def splits(self) -> dict[str, Split]:
        return {"train": self.train, "dev": self.dev, "test": self.test}

    def digest(self) -> str:
        """Names the sentences, however their files were saved."""
        splits = self.splits().values()
        parts = [split.texts for split in splits] + [self.references or []]
        parts += [split.german for split in splits if split.german]
        hashes = [hashlib.sha256("\n".join(part).encode()).hexdigest() for part in parts]
        return digest([hashes, [sum(split.labels) for split in splits]])


def read_corpus(folder: Path) -> Corpus:
    test, references = read_test(folder)
    return Corpus(_read_split(folder, "train"), _read_split(folder, "dev"), test, references)


def read_test(folder: Path) -> tuple[Split, list[str] | None]:
    """Sources come from the reference files if there are any: Amazon's sentiment.test.N is in another order."""
    paths = [folder / f"reference.{label}" for label in range(len(LABELS))]
    if not any(path.exists() for path in paths):
        return _read_split(folder, "test"), None
    negative, positive = ([_pair(line, path, number) for number, line in _lines(path)] for path in paths)
    sources = Split.of([source for source, _ in negative], [source for source, _ in positive])
    return sources, [rewrite for _, rewrite in negative + positive]


def _read_split(folder: Path, name: str) -> Split:
    paths = [folder / f"sentiment.{name}.{label}" for label in range(len(LABELS))]
    if any(folder.glob("*/neg.en")):  # the second layout
        paths = [folder / name.replace("dev", "valid") / f"{label[:3]}.en" for label in LABELS]
        if any(folder.glob("*/translated_*.de")):
            (negative, negative_german), (positive, positive_german) = map(_with_german, paths)
            return replace(Split.of(negative, positive), german=negative_german + positive_german)
    return Split.of(*([sentence(line, path, number) for number, line in _lines(path)] for path in paths))


def _with_german(path: Path) -> tuple[list[str], list[str]]:
    other = path.with_name(f"translated_{path.stem}.de")
    english, german = [], []
    for number, text, translation in aligned_lines(path, other):
        if text.strip():
            english.append(sentence(text, path, number))
            german.append(sentence(translation, other, number))
        elif translation.strip():
            raise UserError(f"{path}, line {number}: blank, but {other.name} has a translation there")
    if not english:
        raise UserError(f"{path} has no sentences")
    return english, german


def _lines(path: Path) -> list[tuple[int, str]]:
    text = unescape(read_text(path)) if path.suffix == ".en" else read_text(path)
    lines = [(number, line) for number, line in enumerate(split_lines(text), 1) if line.strip()]
    if not lines:
        raise UserError(f"{path} has no sentences")
    return lines


def _pair(line: str, path: Path, number: int) -> tuple[str, str]:
    fields = line.strip().split("\t")
    if len(fields) != 2:
        raise UserError(f"{path}, line {number}: expected a sentence, one tab and its rewrite")
    if all(QUOTED.fullmatch(field) for field in fields):
        fields = [field[1:-1].replace('""', '"') for field in fields]
    return sentence(fields[0], path, number), sentence(fields[1], path, number)
