"""The figures of one run, and of a system: a method at one noising level, over its seeds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from importlib.resources.abc import Traversable

from launch.root import Manifest
from launch.sweep import Cell
from sst import files
from sst.data.corpus import EVAL_SET, EvalSet
from sst.data.text import split_lines
from sst.errors import UserError
from sst.evaluation import VERDICTS
from sst.methods import NO_NOISE

RUN_FILES = ("metrics.json", "outputs.txt", EVAL_SET, VERDICTS)
SCORES = (
    *("classifier_accuracy", "raw_bleu", "accuracy", "bleu", "self_bleu", "perplexity"),
    *("sim", "mask_sim", "mask_bleu", "lm_score", "lm_score_per_token", "length", "combined"),
)
# Where each other figure is, for the methods that have its stage
STAGE_FIGURES = {
    "denoise_accuracy": ("denoise", "figures", "best", "accuracy"),
    "self_train_accuracy": ("self_train", "figures", "best", "accuracy"),
    "masked_mean": ("masks", "figures", "masked_mean"),
    "masked_std": ("masks", "figures", "masked_std"),
    "classifier_dev_accuracy": ("classifier", "figures", "best", "accuracy"),
}
SCORERS = ("judge", "language_model", "similarity")


def with_g(scores: files.Record) -> files.Record:
    """G is the geometric mean of accuracy and BLEU."""
    parts = scores["accuracy"], scores["bleu"]
    return scores | {"g": None if None in parts else math.sqrt(math.prod(parts))}


@dataclass(frozen=True)
class Result:
    sweep: str
    cell: Cell
    folder: Traversable  # in a root, or in an archive
    metrics: files.Record  # empty until the run is done

    @classmethod
    def read(cls, sweep: str, cell: Cell, folder: Traversable) -> "Result":
        return cls(sweep, cell, folder, _record(folder / "metrics.json") if (folder / "metrics.json").is_file() else {})

    @property
    def name(self) -> str:
        return self.folder.name

    def outputs(self) -> list[str]:
        return split_lines((self.folder / "outputs.txt").read_text("utf-8"))

    def test(self) -> EvalSet:
        return EvalSet(**_record(self.folder / EVAL_SET))

    def verdicts(self) -> files.Record:
        return _record(self.folder / VERDICTS)

    @property
    def stages(self) -> files.Record:
        return self.metrics.get("stages", {})

    @cached_property
    def figures(self) -> files.Record:
        """None stands for one that the run lacks."""
        return with_g({name: self.metrics.get(name) for name in SCORES}) | {
            name: reduce(lambda record, key: record[key], path, self.stages) if path[0] in self.stages else None
            for name, path in STAGE_FIGURES.items()
        }

    @property
    def sittings(self) -> list[files.Record]:
        return [sitting for stage in self.stages.values() for sitting in stage["sittings"]]

    def row(self) -> files.Record:
        state = "done" if self.metrics else "missing"
        return {
            "sweep": self.sweep,
            **self.cell._asdict(),
            "state": state,
            **self.figures,
            "run": self.name,
        }

    def record(self) -> files.Record:
        """The row, and where its numbers came from."""
        return self.row() | {
            key: self.metrics[key] for key in ("bleu_signature", "experiment", "stages") if self.metrics
        }


@dataclass(frozen=True)
class SweepResults:
    title: str
    datasets: dict[str, files.Record]
    results: list[Result]

    @classmethod
    def of(cls, manifest: Manifest) -> "SweepResults":
        results = [Result.read(manifest.title, run.cell, run.folder) for run in manifest.runs]
        return cls(manifest.title, manifest.datasets, results)

    def renamed(self, title: str) -> "SweepResults":
        return replace(self, title=title, results=[replace(result, sweep=title) for result in self.results])


@dataclass(frozen=True)
class System:
    name: str  # the method, with its sweep where two sweeps have that method
    method: str
    noise: str
    runs: list[Result]

    @property
    def done(self) -> list[Result]:
        return [run for run in self.runs if run.metrics]

    @property
    def is_whole(self) -> bool:
        return all(run.metrics for run in self.runs)

    def values(self, figure: str) -> list[float]:
        return [value for run in self.done if (value := run.figures[figure]) is not None]


@dataclass(frozen=True)
class Comparison:
    """Systems that had the same data, and so belong in one table."""

    dataset: str
    facts: files.Record
    systems: list[System]

    @property
    def done(self) -> list[Result]:
        return [run for system in self.systems for run in system.done]

    @property
    def sweeps(self) -> list[str]:
        return list(dict.fromkeys(system.runs[0].sweep for system in self.systems))

    @property
    def has_judge(self) -> bool:
        return all(run.figures["accuracy"] is not None for run in self.done)

    @property
    def baselines(self) -> dict[str, files.Record]:
        """The scores of "copy" and any "human". They have no classifier accuracy if the runs' classifiers differ."""
        found = [run.stages["baselines"] for run in self.done]
        shared = len({each["used"]["classifier"] for each in found}) == 1
        figures = found[0]["figures"] if found else {}
        return {name: own if shared else own | {"classifier_accuracy": None} for name, own in figures.items()}

    def label(self, system: System) -> str:
        """What tells it from the others."""
        several = len({each.name for each in self.systems}) > 1
        return system.name if system.noise == NO_NOISE else f"{system.name} " * several + system.noise


def comparisons(sweeps: Sequence[SweepResults]) -> list[Comparison]:
    facts = {(sweep.title, name): own for sweep in sweeps for name, own in sweep.datasets.items()}
    groups: dict[tuple[str, str], dict[tuple[str, str, str], list[Result]]] = {}
    for result in (result for sweep in sweeps for result in sweep.results):
        cell = result.cell
        data = cell.dataset, facts.get((result.sweep, cell.dataset), {}).get("digest", "")
        groups.setdefault(data, {}).setdefault((result.sweep, cell.method, cell.noise), []).append(result)
    found = []
    for (dataset, _), group in groups.items():
        sweeps_of = {method: {sweep for sweep, other, _ in group if other == method} for _, method, _ in group}
        systems = [
            System(f"{method} ({sweep})" if len(sweeps_of[method]) > 1 else method, method, noise, runs)
            for (sweep, method, noise), runs in group.items()
        ]
        found.append(Comparison(dataset, facts.get((systems[0].runs[0].sweep, dataset), {}), systems))
        _check_scorers(found[-1])
    return found


def _record(path: Traversable) -> files.Record:
    return files.parse_record(path.read_bytes(), path)


def _check_scorers(comparison: Comparison) -> None:
    for role in SCORERS:
        if len({run.metrics["experiment"]["identities"].get(role) for run in comparison.done}) > 1:
            sweeps = " and ".join(comparison.sweeps)
            raise UserError(
                f"{sweeps} differ in pretrained.{role}, so their scores cannot share a table: collect each alone"
            )
