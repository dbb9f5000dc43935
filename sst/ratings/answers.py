"""Reading raters' answers: the page's downloads, or a crowd platform's results."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import NamedTuple

from sst.data.rows import Column, is_table, read_rows
from sst.errors import UserError
from sst.files import Record
from sst.ratings import ASPECTS, wording

SCALE = range(1, 6)


class Item(NamedTuple):
    task: str
    system: str
    aspect: str


@dataclass
class Answers:
    ratings: dict[Item, dict[str, int]] = field(default_factory=dict)  # each rater's
    failed: set[str] = field(default_factory=set)  # the raters who failed the quiz

    @property
    def raters(self) -> set[str]:
        return {rater for own in self.ratings.values() for rater in own}

    def without(self, raters: set[str]) -> dict[Item, dict[str, int]]:
        kept = {item: {k: v for k, v in own.items() if k not in raters} for item, own in self.ratings.items()}
        return {item: own for item, own in kept.items() if own}


def read_answers(paths: Iterable[Path], key: Record) -> Answers:
    slots = list(product(range(len(key["systems"])), ASPECTS))
    right = [answer for _, _, answer in wording.quiz(key["labels"])]
    columns = [
        Column(["rater", "WorkerId", "worker_id"], "each row needs its rater"),
        _column("task", "each row needs its task from tasks.csv"),
        Column(["AssignmentStatus"]),
        *(_column(f"quiz_{number}") for number in range(1, len(right) + 1)),
        *(_column(f"{aspect}_{slot + 1}", "instructions.txt names the answers") for slot, aspect in slots),
    ]
    answers = Answers()
    for path in paths:
        if not is_table(path):
            raise UserError(f"{path}: answers are in .csv, .tsv or .jsonl")
        for line, cells in read_rows(path, columns):
            rater, task, status, *rest = ((cell or "").strip() for cell in cells)
            where = f"{path}, line {line}"
            if task.lower() not in key["tasks"]:
                raise UserError(f"{where}: {task!r} is no task of this study")
            if not rater:
                raise UserError(f"{where}: no rater")
            if status.lower() == "rejected":
                continue
            numbers, task = [_number(cell, where) for cell in rest], task.lower()
            quiz, ratings = numbers[: len(right)], numbers[len(right) :]
            if (
                any(quiz)
                and sum(given == wanted for given, wanted in zip(quiz, right, strict=True)) < wording.PASS_MARK
            ):
                answers.failed.add(rater)
            for (slot, aspect), rating in zip(slots, ratings, strict=True):
                item = Item(task, key["tasks"][task]["systems"][slot], aspect)
                if rating and answers.ratings.setdefault(item, {}).setdefault(rater, rating) != rating:
                    raise UserError(f"{where}: {rater} has already given {task} another rating; keep one of the two")
    return answers


def _column(name: str, advice: str = "") -> Column:
    """Mechanical Turk puts these prefixes on its columns."""
    return Column([name, f"Input.{name}" if name == "task" else f"Answer.{name}"], advice)


def _number(cell: str, where: str) -> int | None:
    whole, _, fraction = cell.replace(",", ".").partition(".")
    if cell and (whole not in map(str, SCALE) or fraction.strip("0")):
        raise UserError(f"{where}: {cell[:40]!r} is not a whole number from {SCALE[0]} to {SCALE[-1]}")
    return int(whole) if cell else None
