"""The one corpus reader. docs/data.md shows the layouts."""

import heapq
import zlib
from collections.abc import Iterable
from pathlib import Path

from sst import files
from sst.data import own_layouts, paper_layouts
from sst.data.corpus import EVAL_SET, LABELS, Corpus, EvalSet, Split
from sst.data.text import likeness
from sst.errors import UserError
from sst.settings import Data

HELD_OUT_SHARE = 10  # each split that is made takes at most one sentence in this many


def read_corpus(path: Path, settings: Data = Data()) -> Corpus:  # noqa: B008
    if not path.exists():
        raise UserError(f"there is no dataset {path}")
    labels: tuple[str, ...] = LABELS
    if paper_layouts.matches(path):
        if settings.labels:
            raise UserError(f"data.labels: {path} is in a paper's layout, whose labels are {' and '.join(LABELS)}")
        splits, references = paper_layouts.read(path, settings.encoding)
    else:
        splits, references, labels = own_layouts.read(path, settings)
    missing = tuple(name for name in ("test", "dev") if name not in splits)
    if missing:
        splits = _with_held_out(splits, missing, labels, settings.held_out, path)
    return Corpus(splits["train"], splits["dev"], splits["test"], references, labels, missing)


def read_eval_set(path: Path, settings: Data = Data()) -> EvalSet:  # noqa: B008
    """From a dataset, or from the folder of a run on it."""
    if (path / EVAL_SET).is_file() and (path / "metrics.json").is_file():
        return EvalSet(**files.read_record(path / EVAL_SET))
    if paper_layouts.has_references(path):
        test, references = paper_layouts.read_references(path, settings.encoding)
        return EvalSet(test.texts, test.opposites, list(LABELS), [references])
    return read_corpus(path, settings).eval_set()


def _with_held_out(
    splits: dict[str, Split], names: tuple[str, ...], labels: tuple[str, ...], most: int, path: Path
) -> dict[str, Split]:
    """A sentence's hash decides, so the order of the rows does not. Its duplicates leave train with it."""
    train = splits["train"]
    keys = [likeness(text) for text in train.texts]
    given = {likeness(text) for name, split in splits.items() if name != "train" for text in split.texts}
    taken: set[str] = set()
    rows: dict[str, list[int]] = {name: [] for name in names}
    for label, label_name in enumerate(labels):
        free = {key: row for row, key in enumerate(keys) if train.labels[row] == label and key not in given}
        size = min(most, len(free) // HELD_OUT_SHARE)
        if not size:
            raise UserError(
                f"{path} has {len(free)} distinct sentences labelled {label_name!r}, and holding out "
                f"{' and '.join(names)} needs {HELD_OUT_SHARE}"
            )
        chosen = _first_by_hash(free.keys() - taken, size * len(names))
        taken.update(chosen)
        for index, name in enumerate(names):
            rows[name] += [free[key] for key in chosen[index :: len(names)]]
    rows["train"] = [row for row, key in enumerate(keys) if key not in taken]
    return splits | {name: train.select(own) for name, own in rows.items()}


def _first_by_hash(keys: Iterable[str], count: int) -> list[str]:
    return heapq.nsmallest(count, keys, key=lambda key: (zlib.crc32(key.encode()), key))
