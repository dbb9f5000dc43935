"""The papers' tables. docs/scoring.md says which is which."""

import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from launch.collect import captions
from launch.collect.results import Comparison, System
from sst.methods import NO_NOISE

MISSING = "missing"


class Entry(NamedTuple):
    text: str
    best: bool = False


class Column(NamedTuple):
    heading: str
    figure: str
    best: Callable[[Sequence[float]], float] | None = None
    decimals: int = 1


@dataclass(frozen=True)
class Table:
    title: str
    headings: list[str]
    rows: list[list[Entry]]
    caption: str
    names: int = 1  # columns of text, before those of figures


DEV = [Column("Denoiser", "denoise_accuracy"), Column("Self-trained", "self_train_accuracy")]
DISSERTATION = [Column("Classifier acc.", "classifier_accuracy", max), Column("Raw BLEU", "raw_bleu", max)]
ACCURACY, SELF_BLEU = Column("Judge acc.", "accuracy", max), Column("Self-BLEU", "self_bleu")
TEST = [*DISSERTATION, ACCURACY, Column("BLEU", "bleu", max), SELF_BLEU, Column("Perplexity", "perplexity", min)]
CONTENT = [
    ACCURACY,
    Column("Sim", "sim", decimals=3),
    Column("MaskSim", "mask_sim", decimals=3),
    SELF_BLEU,
    Column("MaskBLEU", "mask_bleu"),
    Column("LM score", "lm_score"),
    Column("LM/token", "lm_score_per_token", decimals=2),
    Column("Length", "length"),
    Column("Combined", "combined", max),
]


def tables_of(comparison: Comparison) -> list[Table]:
    bart = replace(comparison, systems=[system for system in comparison.systems if system.method == "bart"])
    tables = [
        _masking(comparison),
        _over_seeds("Dev accuracy", DEV, bart, captions.dev(bart)),
        _over_seeds("Test scores", TEST, comparison, captions.test(comparison)),
        _side_by_side(comparison),
        _over_seeds("Content and fluency", CONTENT, comparison, captions.content(comparison)),
    ]
    return [table for table in tables if table.rows]


def _title(kind: str, comparison: Comparison) -> str:
    names = list(dict.fromkeys(system.name for system in comparison.systems))
    subject = f"{names[0]} on {comparison.dataset}" if len(names) == 1 else comparison.dataset
    return f"{kind}: {subject} (sweep {', '.join(comparison.sweeps)})"


def _named_rows(comparison: Comparison) -> tuple[list[str], list[list[Entry]]]:
    """The method gets a column only if there are several."""
    first = int(len({system.name for system in comparison.systems}) <= 1)
    rows = [[Entry(system.name), Entry(system.noise)][first:] for system in comparison.systems]
    return ["Method", "Noising"][first:], rows


def _masking(comparison: Comparison) -> Table:
    """Every seed of a level uses the same masks."""
    masked = replace(
        comparison, systems=[each for each in comparison.systems if each.method in ("bart", "delete-only")]
    )
    headings, rows = _named_rows(masked)
    for row, system in zip(rows, masked.systems, strict=True):
        row += [
            Entry(f"{system.values(name)[0]:.1f}" if system.done else MISSING) for name in ("masked_mean", "masked_std")
        ]
    title, caption = _title("Masking rates", masked), captions.masking(masked)
    return Table(title, [*headings, "Mean", "Standard deviation"], rows, caption, len(headings))


def _over_seeds(kind: str, columns: Sequence[Column], comparison: Comparison, caption: str) -> Table:
    headings, rows = _named_rows(comparison)
    entries = [_entries(column, comparison.systems) for column in columns]
    for row, system, *figures in zip(rows, comparison.systems, *entries, strict=True):
        row += [Entry(_seeds(system)), *figures]
    every = [*headings, "Seeds", *(column.heading for column in columns)]
    return Table(_title(kind, comparison), every, rows, caption, len(headings))


def _side_by_side(comparison: Comparison) -> Table:
    """Methods in columns, for those that have a noising level in common."""
    noised = [system for system in comparison.systems if system.noise != NO_NOISE]
    levels = [system.noise for system in noised]
    names = list(dict.fromkeys(system.name for system in noised if levels.count(system.noise) > 1))
    shown = replace(comparison, systems=[system for system in noised if system.name in names])
    cells = {}
    for system, *entries in zip(shown.systems, *(_entries(each, shown.systems) for each in DISSERTATION), strict=True):
        cells[system.noise, system.name] = [Entry(_seeds(system)), *entries]
    parts = ["Seeds", *(column.heading for column in DISSERTATION)]
    rows = [
        [Entry(noise), *(entry for name in names for entry in cells.get((noise, name), [Entry("")] * len(parts)))]
        for noise in dict.fromkeys(system.noise for system in shown.systems)
    ]
    headings = ["Noising", *(f"{name}: {part}" for name in names for part in parts)]
    return Table(_title("Methods side by side", shown), headings, rows, captions.side_by_side(shown))


def _entries(column: Column, systems: Sequence[System]) -> list[Entry]:
    """A system gets a mean only when it has every seed, and one is best only when every system has a mean."""

    def number(value: float | None) -> str:
        return "n/a" if value is None else f"{value:.{column.decimals}f}"

    texts, means = [], []
    for system in systems:
        values, finished = system.values(column.figure), [run.figures[column.figure] for run in system.done]
        if len(values) == len(system.runs):
            means.append(round(statistics.mean(values), column.decimals))
            texts.append(number(means[-1]) + (f" ± {number(statistics.stdev(values))}" if len(values) > 1 else ""))
        else:
            texts.append(", ".join(map(number, finished if values else finished[:1])) or MISSING)
    if not (column.best and len(means) == len(systems) > 1):
        return [Entry(text) for text in texts]
    return [Entry(text, mean == column.best(means)) for text, mean in zip(texts, means, strict=True)]


def _seeds(system: System) -> str:
    absent = [str(result.run.cell.seed) for result in system.runs if not result.metrics]
    return f"{len(system.done)} of {len(system.runs)}" + (f" ({MISSING}: {', '.join(absent)})" if absent else "")
