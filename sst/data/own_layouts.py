"""Ordinary writing with any two labels: in tables, or in a text file for each label."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from sst.data.corpus import LABELS, Split
from sst.data.rows import Column, is_table, read_rows
from sst.data.text import check_size, read_text, sentence, split_lines
from sst.errors import UserError
from sst.settings import Data
from sst.writing.pieces import plain, tokenised

TEXT_COLUMNS = ("text", "sentence", "review")
LABEL_COLUMNS = ("label", "sentiment", "style", "class")
SPLITS = {"train": "train", "training": "train", "test": "test"} | dict.fromkeys(
    ("dev", "val", "valid", "validation"), "dev"
)
SHORT_LABELS = {label[:3]: label for label in LABELS}
NOT_DATA = ("readme", "license", "licence", ".", "~$")  # the last is Excel's lock file
SHOWN_LABELS = 6


class Row(NamedTuple):
    text: str
    label: str
    split: str | None
    reference: str
    path: Path
    line: int

    def fault(self, reason: str) -> UserError:
        return UserError(f"{self.path}, line {self.line}: {reason}")


def read(path: Path, settings: Data) -> tuple[dict[str, Split], list[str] | None, tuple[str, ...]]:
    """The splits that it has, any references, and the labels' names."""
    rows = _renamed([row for file, split in _files(path) for row in _rows(file, split, settings)], settings, path)
    labels = _two_labels(rows, path)
    groups: dict[str, tuple[list[Row], list[Row]]] = {"train": ([], [])}
    for row in rows:
        split = row.split or ("test" if row.reference else "train")
        groups.setdefault(split, ([], []))[labels.index(row.label)].append(row)
    for name, sides in groups.items():
        for label, side in zip(labels, sides, strict=True):
            if not side:
                raise UserError(f"{path} has no {name} sentences labelled {label!r}")
    splits = {name: Split.of(*([row.text for row in side] for side in sides)) for name, sides in groups.items()}
    return splits, _references([row for side in groups.get("test", ()) for row in side]), labels


def _files(path: Path) -> list[tuple[Path, str | None]]:
    """Each file with its split, if its name or its folder's gives one."""
    if path.is_file():
        if not is_table(path):
            raise UserError(f"{path}: a dataset in one file is .csv, .tsv or .jsonl")
        return [(path, None)]
    entries = sorted(entry for entry in path.iterdir() if not entry.name.lower().startswith(NOT_DATA))
    tables = [(file, SPLITS.get(file.name.lower().partition(".")[0])) for file in entries if is_table(file)]
    texts = [
        (file, SPLITS.get(entry.name.lower()))
        for entry in entries
        for file in (sorted(entry.iterdir()) if entry.is_dir() and entry.name.lower() in SPLITS else [entry])
        if file.suffix.lower() == ".txt" and not file.name.lower().startswith(NOT_DATA)
    ]
    if not tables and not texts:
        raise UserError(f"{path} has no table, no LABEL.txt files and no sentiment.train.0")
    splits = [split for _, split in tables]
    if (tables and texts) or (len(tables) > 1 and (None in splits or len(set(splits)) < len(splits))):
        names = ", ".join(file.name for file, _ in (tables + texts)[:SHOWN_LABELS])
        raise UserError(f"{path} has {names}: keep one table, tables called train, dev and test, or LABEL.txt files")
    return tables or texts


def _rows(path: Path, split: str | None, settings: Data) -> Iterator[Row]:
    check_size(path)
    found = False
    for line, text, label, own_split, reference in (_from_table if is_table(path) else _from_text)(
        path, split, settings
    ):
        if not text.strip():
            continue
        text, reference = (sentence(tokenised(each), path, line) for each in (text, reference))
        row, found = Row(text, _name(label), SPLITS.get(_name(own_split), split), reference, path, line), True
        if not row.label:
            raise row.fault("a sentence has no label")
        if own_split.strip() and _name(own_split) not in SPLITS:
            raise row.fault(f"the split {own_split!r} is not train, dev or test")
        yield row
    if not found:
        raise UserError(f"{path} has no sentences")


def _from_table(path: Path, split: str | None, settings: Data) -> Iterator[tuple[int, str, str, str, str]]:
    columns = [
        Column([settings.text_column] if settings.text_column else TEXT_COLUMNS, "name it in data.text_column"),
        Column([settings.label_column] if settings.label_column else LABEL_COLUMNS, "name it in data.label_column"),
        Column(["split"]),
        Column(["reference"]),
    ]
    for line, (text, label, own_split, reference) in read_rows(path, columns, settings.encoding):
        if text is None:
            raise UserError(f"{path}, line {line}: {columns[0].missing()}")
        yield line, text, label or "", own_split or "", reference or ""


def _from_text(path: Path, split: str | None, settings: Data) -> Iterator[tuple[int, str, str, str, str]]:
    for line, text in enumerate(split_lines(read_text(path, settings.encoding)), 1):
        text, _, reference = text.strip().partition("\t") if split == "test" else (text, "", "")
        yield line, text, path.stem, "", reference


def _name(value: object) -> str:
    name = " ".join(plain(str(value)).lower().split())
    return SHORT_LABELS.get(name, name)


def _renamed(rows: list[Row], settings: Data, path: Path) -> list[Row]:
    """`data.labels` leaves out the rows whose label it does not list."""
    if not settings.labels:
        return rows
    names = {_name(value): _name(name) for name, values in settings.labels.items() for value in values}
    if len(names) < sum(map(len, settings.labels.values())):
        raise UserError("data.labels lists a value twice")
    if absent := sorted(names.keys() - {row.label for row in rows}):
        raise UserError(f"data.labels: no sentence in {path} is labelled {absent[0]!r}")
    return [row._replace(label=names[row.label]) for row in rows if row.label in names]


def _two_labels(rows: Sequence[Row], path: Path) -> tuple[str, ...]:
    counts = Counter(row.label for row in rows)
    if len(counts) == len(LABELS):
        return tuple(sorted(counts))
    shown = ", ".join(f"{label[:40]!r} ({count})" for label, count in counts.most_common(SHOWN_LABELS))
    if len(counts) < len(LABELS):
        raise UserError(f"{path} has only the label {shown}, and transfer needs two")
    third = counts.most_common(3)[2][0]
    raise next(row for row in rows if row.label == third).fault(
        f"a third label, {third[:40]!r}; the commonest are {shown}: correct it, or pick two in data.labels"
    )


def _references(test: Sequence[Row]) -> list[str] | None:
    if not any(row.reference for row in test):
        return None
    for row in test:
        if not row.reference:
            raise row.fault("this test sentence has no reference, and others have one")
    return [row.reference for row in test]
