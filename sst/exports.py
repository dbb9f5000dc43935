"""Spreadsheets and web pages, in which users' text stays text."""

import csv
import io
import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

NUMBER = re.compile(r"[-+]?\d+(\.\d+)?")


def spreadsheet(rows: Iterable[Sequence[object]]) -> str:
    def guarded(value: object) -> object:
        """A spreadsheet would run text that starts like a formula."""
        risky = (
            isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) and not NUMBER.fullmatch(value)
        )
        return f"'{value}" if risky else value

    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(guarded, row) for row in rows)
    return text.getvalue()


def page(template: Path, data: object, **markup: str) -> str:
    """Fill each {{name}} with its markup, and {{data}} with JSON that cannot end its script element."""
    values = markup | {"data": json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", r"\u003c")}
    return re.sub(r"\{\{(\w+)\}\}", lambda found: values[found[1]], template.read_text("utf-8"))
