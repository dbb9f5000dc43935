"""The texts of raw reviews."""

from collections.abc import Iterator
from pathlib import Path

from sst.data.rows import Column, read_rows
from sst.errors import UserError

TEXT_FIELDS = ("reviewText", "text", "review_body", "review")  # Amazon 2014 and 2018, Yelp and Amazon 2023, others


def read_reviews(path: Path, field: str | None = None) -> Iterator[str]:
    """Amazon's files have ratings without a text, so those are no fault."""
    column, found = Column([field] if field else TEXT_FIELDS, "name the text's with --field"), False
    for _, (text,) in read_rows(path, [column]):
        if text:
            found = True
            yield text
    if not found:
        raise UserError(f"{path} has no review with a text in {' or '.join(column.names)}: name its field with --field")
