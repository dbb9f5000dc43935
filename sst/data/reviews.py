"""Streaming the texts of raw reviews from JSON lines or CSV, gzipped or not."""

import csv
import gzip
import json
import zlib
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from sst.errors import UserError

TEXT_FIELDS = ("reviewText", "text", "review_body", "review")  # Amazon 2014 and 2018, Yelp and Amazon 2023, others
MAX_LINE = 10_000_000  # characters
HEADER_LINES = 5  # a title may come before the column names


def read_reviews(path: Path, field: str | None = None) -> Iterator[str]:
    fields = [field] if field else TEXT_FIELDS
    is_table = path.name.lower().removesuffix(".gz").endswith((".csv", ".tsv"))
    found = False
    for text in (_from_table if is_table else _from_json)(_lines(path), fields, path):
        found = True
        yield text
    if not found:
        raise UserError(f"{path} has no review with a text in {' or '.join(fields)}: name its field with --field")


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    number = 0
    try:
        with opener(path, "rt", encoding="utf-8-sig", errors="surrogateescape") as file:
            for number, line in enumerate(iter(lambda: file.readline(MAX_LINE), ""), 1):
                if len(line) == MAX_LINE:
                    raise UserError(f"{path}, line {number}: over the limit of {MAX_LINE:,} characters for a line")
                if b"\0" in line.encode():
                    raise UnicodeError
                yield number, line
    except UnicodeError:
        raise UserError(f"{path}, line {number}: not UTF-8 text; save it as UTF-8") from None
    except (OSError, EOFError, zlib.error) as error:
        raise UserError(f"cannot read {path} after line {number}: {error}") from error


def _from_json(lines: Iterator[tuple[int, str]], fields: Sequence[str], path: Path) -> Iterator[str]:
    """Amazon's files have ratings without a text, so those are no fault."""
    for number, line in lines:
        if not line.strip():
            continue
        try:
            review = json.loads(line)
        except (ValueError, RecursionError) as error:
            raise UserError(f"{path}, line {number}: not valid JSON: {getattr(error, 'msg', error)}") from error
        if not isinstance(review, dict):
            raise UserError(f"{path}, line {number}: expected one JSON object for each review")
        named = {key.lower(): value for key, value in review.items() if isinstance(value, str)}
        if text := next((named[field.lower()] for field in fields if field.lower() in named), ""):
            yield text.encode(errors="replace").decode()  # JSON can hold half an emoji


def _from_table(lines: Iterator[tuple[int, str]], fields: Sequence[str], path: Path) -> Iterator[str]:
    csv.field_size_limit(MAX_LINE)
    header, delimiter, names, column = _header(lines, fields, path)
    rows = csv.reader((line for _, line in lines), delimiter=delimiter, strict=True)
    try:
        for row in rows:
            if any(cell.strip() for cell in row):
                if len(row) <= column or any(row[names:]):
                    raise csv.Error(f"{len(row)} cells under {names} column names")
                yield row[column]
    except csv.Error as error:
        raise UserError(f"{path}, line {header + rows.line_num}: {error}") from error


def _header(lines: Iterator[tuple[int, str]], fields: Sequence[str], path: Path) -> tuple[int, str, int, int]:
    """Its line, its delimiter, how many names it has, and which of them is the text's."""
    for number, line in islice((each for each in lines if each[1].strip()), HEADER_LINES):
        for delimiter in "\t,;":
            names = [name.strip().lower() for name in next(csv.reader([line], delimiter=delimiter))]
            for field in fields:
                if field.lower() in names:
                    return number, delimiter, len(names), names.index(field.lower())
    raise UserError(f"{path} has no column called {' or '.join(fields)}: name the text's column with --field")
