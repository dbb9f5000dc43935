"""A study: the same sentences for every system, blinded and shuffled."""

import random
from collections.abc import Mapping, Sequence
from pathlib import Path

from sst import exports, files
from sst.data.corpus import LABELS, EvalSet
from sst.data.text import normalise, rejoined
from sst.errors import UserError
from sst.ratings import KEY, wording

PAGE = Path(__file__).with_name("page.html")


def make(dataset: str, test: EvalSet, systems: Mapping[str, Sequence[str]], count: int, seed: int, out: Path) -> None:
    if out.exists() and any(out.iterdir()):
        raise UserError(f"{out} is not empty, and its key may be needed: choose a new folder for the study")
    chance = random.Random(seed)
    rows = _balanced(test, count, chance)
    study = files.digest([test.record(), list(systems.items()), count, seed])[:6]
    # Casing and spacing would give a system away.
    shown = normalise if tuple(test.labels) == LABELS else rejoined
    tasks: list[files.Record] = []
    orders: files.Record = {}
    for number, row in enumerate(rows, 1):
        name = f"task-{study}-{number}"  # so that another study's answers are refused
        orders[name] = {"line": row + 1, "systems": chance.sample(list(systems), len(systems))}
        outputs = [shown(systems[system][row]) for system in orders[name]["systems"]]
        target, source = test.labels[test.targets[row]], shown(test.sources[row])
        tasks.append({"task": name, "target": target, "source": source, "outputs": outputs})

    header = ["task", "target", "source", *(f"output_{slot}" for slot in range(1, len(systems) + 1))]
    cells = [[task["task"], task["target"], task["source"], *task["outputs"]] for task in tasks]
    files.write_record(
        out / KEY, {"dataset": dataset, "labels": test.labels, "systems": list(systems), "tasks": orders}
    )
    files.write_text(out / "tasks.csv", exports.spreadsheet([header, *cells]))
    files.write_text(out / "instructions.txt", wording.as_text(test.labels))
    files.write_text(
        out / "page.html", exports.page(PAGE, {"study": study, "tasks": tasks} | wording.wording(test.labels))
    )


def _balanced(test: EvalSet, count: int, chance: random.Random) -> list[int]:
    sides = [[row for row, target in enumerate(test.targets) if target == label] for label in range(len(test.labels))]
    most = len(sides) * min(map(len, sides))
    if count % len(sides) or count > most:
        raise UserError(f"--sentences {count}: half come from each label, so give an even number up to {most}")
    rows = [row for side in sides for row in chance.sample(side, count // len(sides))]
    return chance.sample(rows, len(rows))
