"""Tokenised corpora in the layouts of Li et al. (2018) and of Mukherjee et al. (2022)."""

from dataclasses import replace
from pathlib import Path

from sst.data.corpus import LABELS, Split
from sst.data.parallel import aligned_lines, unescape
from sst.data.rows import QUOTED, unquoted
from sst.data.text import read_text, sentence, split_lines
from sst.errors import UserError


def matches(folder: Path) -> bool:
    return any(folder.glob("sentiment.*.[01]")) or has_references(folder) or _is_second_layout(folder)


def has_references(folder: Path) -> bool:
    return any(folder.glob("reference.[01]"))


def read(folder: Path, encoding: str) -> tuple[dict[str, Split], list[str] | None]:
    """The splits that it has, and any references. Amazon's sentiment.test.N is in another order, so it goes unread."""
    splits, references = {}, None
    if has_references(folder):
        splits["test"], references = read_references(folder, encoding)
    for name in ("train", "dev", "test"):
        paths = _paths(folder, name)
        if name not in splits and (name == "train" or any(path.exists() for path in paths)):
            splits[name] = _read_split(folder, paths, encoding)
    return splits, references


def read_references(folder: Path, encoding: str) -> tuple[Split, list[str]]:
    paths = [folder / f"reference.{label}" for label in range(len(LABELS))]
    negative, positive = ([_pair(line, path, number) for number, line in _lines(path, encoding)] for path in paths)
    sources = Split.of([source for source, _ in negative], [source for source, _ in positive])
    return sources, [rewrite for _, rewrite in negative + positive]


def _is_second_layout(folder: Path) -> bool:
    return any(folder.glob("*/neg.en"))


def _paths(folder: Path, name: str) -> list[Path]:
    if _is_second_layout(folder):
        return [folder / name.replace("dev", "valid") / f"{label[:3]}.en" for label in LABELS]
    return [folder / f"sentiment.{name}.{label}" for label in range(len(LABELS))]


def _read_split(folder: Path, paths: list[Path], encoding: str) -> Split:
    if any(folder.glob("*/translated_*.de")):
        (negative, negative_german), (positive, positive_german) = (_with_german(path, encoding) for path in paths)
        return replace(Split.of(negative, positive), german=negative_german + positive_german)
    return Split.of(*([sentence(line, path, number) for number, line in _lines(path, encoding)] for path in paths))


def _with_german(path: Path, encoding: str) -> tuple[list[str], list[str]]:
    other = path.with_name(f"translated_{path.stem}.de")
    english, german = [], []
    for number, text, translation in aligned_lines(path, other, encoding):
        if text.strip():
            english.append(sentence(text, path, number))
            german.append(sentence(translation, other, number))
        elif translation.strip():
            raise UserError(f"{path}, line {number}: blank, but {other.name} has a translation there")
    if not english:
        raise UserError(f"{path} has no sentences")
    return english, german


def _lines(path: Path, encoding: str) -> list[tuple[int, str]]:
    text = unescape(read_text(path, encoding)) if path.suffix == ".en" else read_text(path, encoding)
    lines = [(number, line) for number, line in enumerate(split_lines(text), 1) if line.strip()]
    if not lines:
        raise UserError(f"{path} has no sentences")
    return lines


def _pair(line: str, path: Path, number: int) -> tuple[str, str]:
    fields = line.strip().split("\t")
    if len(fields) != 2:
        raise UserError(f"{path}, line {number}: expected a sentence, one tab and its rewrite")
    if all(QUOTED.fullmatch(field) for field in fields):
        fields = [unquoted(field) for field in fields]
    return sentence(fields[0], path, number), sentence(fields[1], path, number)
