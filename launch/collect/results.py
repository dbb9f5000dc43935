"""The figures of one run, and of a system: a method at one noising level, over its seeds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

from launch.root import Manifest
from launch.runs import Run
from sst import files
from sst.errors import UserError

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


@dataclass(frozen=True)
class Result:
    sweep: str
    run: Run
    metrics: files.Record  # empty until the run is done

    @property
    def stages(self) -> files.Record:
        return self.metrics.get("stages", {})

    @cached_property
    def figures(self) -> files.Record:
        """None stands for one that the run lacks."""
        return {name: self.metrics.get(name) for name in SCORES} | {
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
            **self.run.cell._asdict(),
            "state": state,
            **self.figures,
            "run": self.run.folder.name,
        }

    def record(self) -> files.Record:
        """The row, and where its numbers came from."""
        return self.row() | {
            key: self.metrics[key] for key in ("bleu_signature", "experiment", "stages") if self.metrics
        }


@dataclass(frozen=True)
class System:
    name: str  # the method, with its sweep where two sweeps have that method
    method: str
    noise: str
    runs: list[Result]

    @property
    def done(self) -> list[Result]:
        return [run for run in self.runs if run.metrics]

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


def read_results(manifest: Manifest) -> list[Result]:
    return [Result(manifest.title, run, files.record_if_any(run.folder / "metrics.json")) for run in manifest.runs]


def comparisons(manifests: Sequence[Manifest], results: Sequence[Result]) -> list[Comparison]:
    facts = {(manifest.title, name): own for manifest in manifests for name, own in manifest.datasets.items()}
    groups: dict[tuple[str, str], dict[tuple[str, str, str], list[Result]]] = {}
    for result in results:
        cell = result.run.cell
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


def _check_scorers(comparison: Comparison) -> None:
    for role in SCORERS:
        if len({run.metrics["experiment"]["identities"][role] for run in comparison.done}) > 1:
            sweeps = " and ".join(comparison.sweeps)
            raise UserError(
                f"{sweeps} differ in pretrained.{role}, so their scores cannot share a table: collect each alone"
            )
