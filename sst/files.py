"""Files that are either whole or absent, and digests that name their content."""

import hashlib
import json
import os
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sst.errors import UserError

FORMAT = 1  # of every record, checkpoint and folder that we store; docs/formats.md describes it

type Record = dict[str, Any]


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def hidden_twin(path: Path) -> Path:
    """An unused name beside `path`, so that renaming stays within one file system."""
    return path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")


@contextmanager
def aside(path: Path) -> Iterator[Path]:
    """A place to write, which becomes `path` in one step if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = hidden_twin(path)
    try:
        yield partial
        sync(partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def publish(folder: Path, target: Path) -> bool:
    """Rename a non-empty folder to `target`, unless someone else got there first."""
    for path in [*folder.rglob("*"), folder]:
        sync(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        folder.rename(target)
    except OSError:
        if target.is_dir():
            return False
        raise
    sync(target.parent)
    return True


def write_text(path: Path, text: str) -> None:
    with aside(path) as partial:
        partial.write_text(text, encoding="utf-8")


def write_lines(path: Path, lines: Iterable[str]) -> None:
    write_text(path, "".join(f"{line}\n" for line in lines))


def record_text(record: Mapping[str, Any], indent: int | None = 1) -> str:
    return json.dumps({"format": FORMAT, **record}, indent=indent) + "\n"


def write_record(path: Path, record: Mapping[str, Any], indent: int | None = 1) -> None:
    write_text(path, record_text(record, indent))


def parse_record(text: str | bytes, origin: object) -> Record:
    try:
        record: Record = json.loads(text)
    except ValueError as error:
        raise UserError(f"{origin} is damaged: {error}") from error
    version = record.pop("format", None)
    if version != FORMAT:
        raise UserError(f"{origin} has format {version}, and this version of the software reads format {FORMAT}")
    return record


def read_record(path: Path) -> Record:
    return parse_record(path.read_bytes(), path)


def record_if_any(path: Path) -> Record:
    try:
        return read_record(path)
    except FileNotFoundError:
        return {}


def digest(value: Any) -> str:
    """A short name for a JSON value."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def digest_files(path: Path) -> str:
    """A short name for the content of a file, or of a folder's files and their names."""
    if path.is_file():
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:16]
    return digest({child.name: digest_files(child) for child in path.iterdir() if not child.name.startswith(".")})
