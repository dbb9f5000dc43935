"""The papers' tables. docs/scoring.md says which is which."""

import statistics
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from launch.collect import captions
from launch.collect.published import published
from launch.collect.quoted import quoted
from launch.collect.results import Comparison, System
from launch.collect.table import Entry, Table
from sst.methods import NO_NOISE

MISSING = "missing"
BASELINES = {"copy": "copy the input", "human": "human"}


class Column(NamedTuple):
    heading: str
    figure: str
    best: Callable[[Sequence[float]], float] | None = None
    decimals: int = 1

    def number(self, value: float | None) -> str:
        return "n/a" if value is None else f"{value:.{self.decimals}f}"


DEV = [Column("Denoiser", "denoise_accuracy"), Column("Self-trained", "self_train_accuracy")]
DISSERTATION = [Column("Classifier acc.", "classifier_accuracy", max), Column("Raw BLEU", "raw_bleu", max)]
ACCURACY, SELF_BLEU = Column("Judge acc.", "accuracy", max), Column("Self-BLEU", "self_bleu")
BLEU = Column("BLEU", "bleu", max)
PROTOCOL = [ACCURACY, BLEU, SELF_BLEU, Column("Perplexity", "perplexity", min)]
TEST = [*DISSERTATION, *PROTOCOL]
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
        _in_context("Test scores", TEST, comparison, captions.test(comparison)),
        _beside_published(comparison),
        _side_by_side(comparison),
        _in_context("Content and fluency", CONTENT, comparison, captions.content(comparison)),
    ]
    return [table for table in tables if table.rows]


def trade_off(comparison: Comparison) -> tuple[Column, Column]:
    """The best measures that it has of the change and of what is kept."""
    has_references = all(run.figures["bleu"] is not None for run in comparison.done)
    return ACCURACY if comparison.has_judge else DISSERTATION[0], BLEU if has_references else SELF_BLEU


def title(kind: str, comparison: Comparison) -> str:
    names = list(dict.fromkeys(system.name for system in comparison.systems))
    subject = f"{names[0]} on {comparison.dataset}" if len(names) == 1 else comparison.dataset
    return f"{kind}: {subject} (sweep {', '.join(comparison.sweeps)})"


def _named_rows(comparison: Comparison) -> tuple[list[str], list[list[Entry]]]:
    """The method gets a column if there are several, or if there are no levels."""
    shown = slice(int(len({system.name for system in comparison.systems}) <= 1), None)
    if all(system.noise == NO_NOISE for system in comparison.systems):
        shown = slice(1)
    return ["Method", "Noising"][shown], [[Entry(each.name), Entry(each.noise)][shown] for each in comparison.systems]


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
    every = [*headings, "Mean", "Standard deviation"]
    return Table(title("Masking rates", masked), every, rows, captions.masking(masked), len(headings))


def _over_seeds(kind: str, columns: Sequence[Column], comparison: Comparison, caption: str) -> Table:
    headings, rows = _named_rows(comparison)
    entries = [_entries(column, comparison.systems) for column in columns]
    for row, system, *figures in zip(rows, comparison.systems, *entries, strict=True):
        row += [Entry(_seeds(system)), *figures]
    every = [*headings, "Seeds", *(column.heading for column in columns)]
    return Table(title(kind, comparison), every, rows, caption, len(headings))


def _in_context(kind: str, columns: Sequence[Column], comparison: Comparison, caption: str) -> Table:
    """With rows for the baselines, and for what the papers report of the same systems."""
    table = _over_seeds(kind, columns, comparison, caption)
    baselines = [
        [
            Entry(BASELINES[name]),
            *[Entry("")] * table.names,
            *(Entry(each.number(own[each.figure])) for each in columns),
        ]
        for name, own in comparison.baselines.items()
    ]
    papers, quotes = set(), {}
    for system in comparison.systems:
        for paper, own in quoted(comparison.dataset, system.method, system.noise).items():
            if own.keys() <= {column.figure for column in columns}:
                papers.add(paper)
                named = {"Method": system.method, "Noising": system.noise}
                names = [*(Entry(named[each]) for each in table.headings[: table.names]), Entry("quoted")]
                quotes[system.method, system.noise] = [*names, *(Entry(own.get(each.figure, "")) for each in columns)]
    rows = [*table.rows, *baselines, *quotes.values()]
    rules = tuple(sorted({len(table.rows), len(table.rows) + len(baselines)} - {len(rows)}))
    return replace(table, rows=rows, rules=rules, caption=" ".join([caption, *map(captions.quoted, sorted(papers))]))


def _beside_published(comparison: Comparison) -> Table:
    """Nothing is bold, since the published systems have one run each and no spread."""
    columns = [column._replace(best=None) for column in (*PROTOCOL, Column("G", "g"))]
    table = _over_seeds("Beside published systems", columns, comparison, captions.published(comparison))
    others = [
        [Entry(name), *[Entry("")] * (table.names - 1), Entry("published")]
        + [Entry(column.number(own[column.figure])) for column in columns]
        for name, own in published(comparison).items()
    ]
    return replace(table, rows=[*table.rows, *others] if others else [], rules=(len(table.rows),))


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
    return Table(title("Methods side by side", shown), headings, rows, captions.side_by_side(shown))


def _entries(column: Column, systems: Sequence[System]) -> list[Entry]:
    """A system gets a mean only when it has every seed, and one is best only when every system has a mean."""
    number, texts, means = column.number, [], []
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
    absent = [str(result.cell.seed) for result in system.runs if not result.metrics]
    return f"{len(system.done)} of {len(system.runs)}" + (f" ({MISSING}: {', '.join(absent)})" if absent else "")
