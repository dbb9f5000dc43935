"""The figures of one run."""

from dataclasses import dataclass
from functools import cached_property

from launch.root import Manifest
from launch.runs import Run
from sst import files

SCORES = ("classifier_accuracy", "raw_bleu", "accuracy", "bleu", "self_bleu", "perplexity")
OTHER_FIGURES = ("denoise_accuracy", "self_train_accuracy", "masked_mean", "masked_std", "classifier_dev_accuracy")


@dataclass(frozen=True)
class Result:
    sweep: str
    run: Run
    metrics: files.Record  # empty until the run is done

    @cached_property
    def figures(self) -> dict[str, float | None]:
        if not self.metrics:
            return dict.fromkeys(SCORES + OTHER_FIGURES)
        stages = {name: stage["figures"] for name, stage in self.metrics["stages"].items()}
        return {
            **{name: self.metrics[name] for name in SCORES},
            "denoise_accuracy": stages["denoise"]["best"]["accuracy"],
            "self_train_accuracy": stages["self_train"]["best"]["accuracy"],
            "masked_mean": stages["masks"]["masked_mean"],
            "masked_std": stages["masks"]["masked_std"],
            "classifier_dev_accuracy": stages["classifier"]["best"]["accuracy"],
        }

    @property
    def sittings(self) -> list[files.Record]:
        return [sitting for stage in self.metrics.get("stages", {}).values() for sitting in stage["sittings"]]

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


def read_results(manifest: Manifest) -> list[Result]:
    return [Result(manifest.title, run, files.record_if_any(run.folder / "metrics.json")) for run in manifest.runs]
