"""The dissertation's tables: masking rates (4.2, 4.3), dev accuracy (4.4, 4.5) and test scores (5.1, 5.2)."""

import statistics
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from launch.collect.results import Result
from launch.root import Manifest

MISSING = "missing"

Levels = Mapping[str, Sequence[Result]]  # a noising level's runs, one for each seed


class Entry(NamedTuple):
    text: str
    best: bool = False


class Column(NamedTuple):
    heading: str
    figure: str
    best: Callable[[Sequence[float]], float] | None = None


@dataclass(frozen=True)
class Table:
    title: str
    headings: list[str]
    rows: list[list[Entry]]
    caption: str


DEV = [Column("Denoiser", "denoise_accuracy"), Column("Self-trained", "self_train_accuracy")]
DEV_NOTE = (
    "Percentage of dev transfers that the pipeline's classifier accepts, at the best step. "
    "The denoiser reads masked sentences, and the self-trained model whole ones."
)
TEST = [
    Column("Classifier acc.", "classifier_accuracy", max),
    Column("Raw BLEU", "raw_bleu", max),
    Column("Judge acc.", "accuracy", max),
    Column("BLEU", "bleu", max),
    Column("Self-BLEU", "self_bleu"),
    Column("Perplexity", "perplexity", min),
]


def tables_of(manifest: Manifest, results: Sequence[Result]) -> list[Table]:
    groups: dict[tuple[str, str], dict[str, list[Result]]] = {}
    for result in results:
        cell = result.run.cell
        groups.setdefault((cell.dataset, cell.method), {}).setdefault(cell.noise, []).append(result)
    tables = []
    for (dataset, method), levels in groups.items():
        subject = f"{method} on {dataset} (sweep {manifest.title})"
        data = _data_note(manifest.datasets.get(dataset, {}))
        done = [result for runs in levels.values() for result in runs if result.metrics]
        spread = _spread_note(levels)
        dev = f"{DEV_NOTE} {spread} {data}"
        tables += [
            _masking(f"Masking rates: {subject}", levels, data),
            _over_seeds(f"Dev accuracy: {subject}", DEV, levels, dev),
            _over_seeds(f"Test scores: {subject}", TEST, levels, " ".join([spread, *_scoring_notes(done), data])),
        ]
    return tables


def _masking(title: str, levels: Levels, data: str) -> Table:
    """Every seed of a level uses the same masks."""
    rows = []
    for level, runs in levels.items():
        figures = next((run.figures for run in runs if run.metrics), None)
        values = [_number(figures[name]) if figures else MISSING for name in ("masked_mean", "masked_std")]
        rows.append([Entry(text) for text in (level, *values)])
    caption = f"Percentage of a sentence's words that are masked, over the training sentences. {data}"
    return Table(title, ["Noising", "Mean", "Standard deviation"], rows, caption)


def _over_seeds(title: str, columns: Sequence[Column], levels: Levels, caption: str) -> Table:
    entries = [_column(column, levels) for column in columns]
    rows = [
        [Entry(level), Entry(_seeds(runs)), *(column[level] for column in entries)] for level, runs in levels.items()
    ]
    return Table(title, ["Noising", "Seeds", *(column.heading for column in columns)], rows, caption)


def _column(column: Column, levels: Levels) -> dict[str, Entry]:
    """A level gets a mean only when it has every seed, and one is best only when every level has a mean."""
    texts, means = {}, {}
    for level, runs in levels.items():
        finished = [run.figures[column.figure] for run in runs if run.metrics]
        values = [value for value in finished if value is not None]
        if len(values) == len(runs):
            means[level] = round(statistics.mean(values), 1)
            texts[level] = _number(means[level]) + (f" ± {statistics.stdev(values):.1f}" if len(values) > 1 else "")
        else:
            texts[level] = ", ".join(map(_number, finished if values else finished[:1])) or MISSING
    best = column.best([*means.values()]) if column.best and len(means) == len(levels) > 1 else None
    return {level: Entry(text, best is not None and means[level] == best) for level, text in texts.items()}


def _seeds(runs: Sequence[Result]) -> str:
    absent = [str(result.run.cell.seed) for result in runs if not result.metrics]
    return f"{len(runs) - len(absent)} of {len(runs)}" + (f" ({MISSING}: {', '.join(absent)})" if absent else "")


def _number(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.1f}"


def _spread_note(levels: Levels) -> str:
    note = (
        "Mean ± sample standard deviation over the seeds. The seeds share one classifier and one set of masks, "
        "so the spread leaves those out."
    )
    whole = all(result.metrics for runs in levels.values() for result in runs)
    return note if whole else f"{note} A level that lacks a seed is not averaged: it lists each finished seed's figure."


def _data_note(facts: Mapping[str, object]) -> str:
    if not facts:
        return "Its data was not found."
    return f"Trained on {facts['train']:,} sentences" + (f" ({facts['origin']})." if facts["origin"] else ".")


def _scoring_notes(done: Sequence[Result]) -> list[str]:
    if not done:
        return []
    models = done[0].metrics["experiment"]["settings"]["pretrained"]
    judge, language_model = (models[role].rpartition("/")[2] for role in ("judge", "language_model"))
    signatures = sorted({result.metrics["bleu_signature"] for result in done})
    hardware = sorted({sitting["hardware"] for result in done for sitting in result.sittings})
    return [
        "The first two figures are the dissertation's: the pipeline's own classifier, and BLEU on the raw text.",
        f"The others are on normalised text, with {judge} as the judge and {language_model} for perplexity.",
        f"sacrebleu {' and '.join(signatures)}. Run on {'; '.join(hardware)}.",
    ]
