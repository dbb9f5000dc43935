"""A table, in no format yet."""

from dataclasses import dataclass
from typing import NamedTuple


class Entry(NamedTuple):
    text: str
    best: bool = False


@dataclass(frozen=True)
class Table:
    title: str
    headings: list[str]
    rows: list[list[Entry]]
    caption: str
    names: int = 1  # columns of text, before those of figures
    rules: tuple[int, ...] = ()  # the rows that start a new group

    @property
    def is_prose(self) -> bool:
        return self.names == len(self.headings)
