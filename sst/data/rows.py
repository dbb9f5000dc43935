"""Streaming named columns from CSV, TSV or JSON lines, gzipped or not."""

import csv
import gzip
import json
import re
import zlib
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from sst.data.text import not_text
from sst.errors import UserError

DELIMITED, JSON_LINES = (".csv", ".tsv"), (".jsonl", ".ndjson", ".json")
MAX_LINE = 10_000_000  # characters
MOST_CELL_LINES = 500
HEADER_LINES = 8  # a title may come before the column names
QUOTED = re.compile(r'"[^"]*(?:""[^"]*)*"')  # as a spreadsheet saves a cell

type Lines = Iterator[tuple[int, str]]
type Rows = Iterator[tuple[int, list[str | None]]]  # a line's number and its cells, with None for a missing column


class Column(NamedTuple):
    names: Sequence[str]  # the first that the file has, in any letter case
    advice: str = ""  # for a table that lacks it; without any, it is optional

    def missing(self) -> str:
        return f"no column called {' or '.join(self.names)}: {self.advice}"

    def among(self, names: Sequence[str]) -> int | None:
        return next((names.index(name.lower()) for name in self.names if name.lower() in names), None)


def is_table(path: Path) -> bool:
    return _suffix(path) in DELIMITED + JSON_LINES


def unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if QUOTED.fullmatch(cell) else cell


def read_rows(path: Path, columns: Sequence[Column], encoding: str = "utf-8") -> Rows:
    return (_delimited if _suffix(path) in DELIMITED else _json_lines)(_lines(path, encoding), columns, path)


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _lines(path: Path, encoding: str) -> Lines:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    number = 0
    try:
        with opener(path, "rt", encoding=encoding, errors="surrogateescape") as file:
            for number, line in enumerate(iter(lambda: file.readline(MAX_LINE), ""), 1):
                if len(line) == MAX_LINE:
                    raise UserError(f"{path}, line {number}: over the limit of {MAX_LINE:,} characters for a line")
                if b"\0" in line.encode():
                    raise UnicodeError
                yield number, line.replace("\ufeff", "")
    except UnicodeError:
        raise not_text(path, max(number, 1), encoding) from None
    except (OSError, EOFError, zlib.error) as error:
        raise UserError(f"cannot read {path}{f' after line {number}' * bool(number)}: {error}") from error


def _json_lines(lines: Lines, columns: Sequence[Column], path: Path) -> Rows:
    for number, line in lines:
        if not line.strip():
            continue
        try:
            record = json.loads(line)
        except (ValueError, RecursionError) as error:
            reason = getattr(error, "msg", error)
            raise UserError(f"{path}, line {number}: not valid JSON: {reason}; each line must be one object") from error
        if not isinstance(record, dict):
            raise UserError(f"{path}, line {number}: expected one JSON object on each line")
        names, values = [key.strip().lower() for key in record], list(record.values())
        places = [column.among(names) for column in columns]
        yield number, [None if place is None else _as_text(values[place], path, number) for place in places]


def _as_text(value: object, path: Path, line: int) -> str:
    if isinstance(value, dict | list):
        raise UserError(f"{path}, line {line}: expected text, not {json.dumps(value)[:40]}")
    text = "" if value is None else str(value).replace("\0", " ")
    return text.encode(errors="replace").decode()  # JSON can hold half an emoji


def _delimited(lines: Lines, columns: Sequence[Column], path: Path) -> Rows:
    csv.field_size_limit(MAX_LINE)
    header, delimiter, names = _header(lines, columns, path)
    places = [column.among(names) for column in columns]
    for place in places:
        if place is not None and names.count(names[place]) > 1:
            raise UserError(f"{path}, line {header}: two columns are called {names[place]}")
    needed = max(place for place, column in zip(places, columns, strict=True) if column.advice and place is not None)
    rows = _tab_separated(lines, len(names)) if delimiter == "\t" else _quoted(lines, delimiter, header, path)
    for number, cells in rows:
        if any(cell.strip() for cell in cells):
            if len(cells) <= needed or any(cell.strip() for cell in cells[len(names) :]):
                raise UserError(f"{path}, line {number}: {len(cells)} cells under {len(names)} column names")
            cells += [""] * (len(names) - len(cells))
            yield number, [None if place is None else cells[place] for place in places]


def _tab_separated(lines: Lines, width: int) -> Iterator[tuple[int, list[str]]]:
    """Such files are often raw text, so an open quote goes on to the next line only where one of the two is short."""
    row, start = "", 0
    for number, line in chain(lines, [(0, "\t" * width)]):
        short = min(row.count("\t"), line.count("\t")) < width - 1 and number and number - start < MOST_CELL_LINES
        if short and QUOTED.fullmatch(row.rpartition("\t")[2] + '"'):
            row += line
        else:
            yield start, [unquoted(cell) for cell in row.rstrip("\n").split("\t")]
            row, start = line, number


def _quoted(lines: Lines, delimiter: str, header: int, path: Path) -> Iterator[tuple[int, list[str]]]:
    rows = csv.reader((line for _, line in lines), delimiter=delimiter, strict=True, skipinitialspace=True)
    try:
        yield from ((header + rows.line_num, cells) for cells in rows)
    except csv.Error as error:
        raise UserError(f"{path}, line {header + rows.line_num}: {error}") from error


def _header(lines: Lines, columns: Sequence[Column], path: Path) -> tuple[int, str, list[str]]:
    """Its line, its delimiter and its names."""
    absent = [column for column in columns if column.advice]
    for number, line in islice((each for each in lines if each[1].strip()), HEADER_LINES):
        for delimiter in "\t,;|":
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            names = [name.strip().lower() for name in cells]
            lacking = [column for column in columns if column.advice and column.among(names) is None]
            if not lacking:
                return number, delimiter, names[: max(place for place, name in enumerate(names, 1) if name)]
            absent = min(absent, lacking, key=len)
    raise UserError(f"{path} has {absent[0].missing()}")
