"""What a sweep will cost in disk space and in device time."""

import math
import shutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from sst.files import Record
from sst.methods import stages_of
from sst.methods.experiment import Experiment
from sst.settings import Schedule

BART_BASE_BYTES = 558_000_000
KEPT_MODELS = 2  # the denoiser and the final model
CHECKPOINT_MODELS = 3 * 4  # two checkpoints and one being written, of weights, best weights and Adam's two moments
TEST_SENTENCES = 1000


@dataclass(frozen=True)
class Disk:
    """In bytes."""

    kept: int
    least: int  # while one run trains at a time
    most: int  # while as many train as may
    free: int

    def __str__(self) -> str:
        kept, most, free = (f"{size / 1e9:.1f} GB" for size in (self.kept, self.most, self.free))
        advice = "; a lower max_jobs in the site needs less" * (self.least <= self.free < self.most)
        return f"the runs will keep {kept}, and need up to {most} with their checkpoints; {free} is free{advice}"


def disk(unfinished: Iterable[Experiment], at_once: int | None, root: Path) -> Disk:
    sizes = sorted((_model_bytes(experiment.settings.pretrained.bart) for experiment in unfinished), reverse=True)
    kept = KEPT_MODELS * sum(sizes)
    least, most = (kept + CHECKPOINT_MODELS * sum(sizes[:count]) for count in (1, at_once))
    existing = next(path for path in (root, *root.parents) if path.exists())
    return Disk(kept, least, most, shutil.disk_usage(existing).free)


def _model_bytes(bart: str) -> int:
    own = Path(bart).glob("*.safetensors") if Path(bart).is_absolute() else ()
    return sum(file.stat().st_size for file in own) or BART_BASE_BYTES


def device_hours(
    experiments: Iterable[Experiment], datasets: Mapping[str, Record], trial: Record
) -> tuple[float, float]:
    """If every training stops at its first chance, and if none stops early."""
    least, most = {}, {}
    for experiment in experiments:
        for stage in stages_of(experiment):
            arguments = stage.name, experiment, datasets[experiment.dataset]["train"], trial
            least[stage.key], most[stage.key] = _seconds(*arguments, early=True), _seconds(*arguments, early=False)
    return sum(least.values()) / 3600, sum(most.values()) / 3600


def _seconds(stage: str, experiment: Experiment, train: int, trial: Record, early: bool) -> float:
    settings, step, sentence = experiment.settings, trial["step_seconds"], trial["sentence_seconds"]
    judged_transfer = sentence["decode"] + sentence["classify"]

    def steps(schedule: Schedule, size: int = train) -> int:
        planned = schedule.steps or math.ceil(schedule.epochs * size / schedule.batch_size)
        return (
            min(planned, (schedule.patience + 1) * schedule.validate_every) if early and schedule.patience else planned
        )

    if stage == "masks":
        return 0 if experiment.noise == "saliency" else steps(settings.rationale) * step["rationale"]
    if stage == "classifier":
        size = min(train, settings.classifier.sentences or train)
        return size * sentence["classify"] + steps(settings.classifier, size) * step["classifier"]
    if stage in ("denoise", "self_train"):
        schedule = settings.denoise if stage == "denoise" else settings.self_train
        count = steps(schedule)
        generated = min(train, count * schedule.batch_size) if stage == "self_train" else 0
        validated = math.ceil(count / schedule.validate_every) * schedule.dev_sentences
        return count * step["denoise"] + (generated + validated) * judged_transfer
    return TEST_SENTENCES * sentence["decode" if stage == "outputs" else "score"]
