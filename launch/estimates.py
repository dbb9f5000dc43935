"""What a sweep will cost in disk space and in device time."""

import math
import shutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from sst.files import Record
from sst.methods import edit_search, stages_of
from sst.methods.back_translation import DESIGNS
from sst.methods.experiment import Experiment
from sst.settings import Schedule

BART_BASE_BYTES = 558_000_000
EDITOR_SHARE = 1.2  # of that: the encoder, the default language model and the phrases
CHECKPOINT_MODELS = 3 * 4  # two checkpoints and one being written, of weights, best weights and Adam's two moments
TEST_SENTENCES = 1000
PRETRAINING_LENGTH = 2  # of a WMT sentence, over a review's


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
    runs = sorted(((_model_bytes(experiment), experiment.method) for experiment in unfinished), reverse=True)
    kept = sum(size * (2 if method == "bart" else 1) for size, method in runs)  # BART also keeps its denoiser
    least, most = (kept + CHECKPOINT_MODELS * sum(size for size, _ in runs[:count]) for count in (1, at_once))
    existing = next(path for path in (root, *root.parents) if path.exists())
    return Disk(kept, least, most, shutil.disk_usage(existing).free)


def _model_bytes(experiment: Experiment) -> int:
    settings = experiment.settings
    if experiment.method == "delete-only":
        width, hidden = settings.delete_only.embedding, settings.delete_only.hidden
        return 4 * (settings.delete_only.words + 10 * hidden) * (width + hidden)
    if design := DESIGNS.get(experiment.method):
        sizes = settings.transformer
        stack = sizes.subwords + sizes.layers * (8 * sizes.width + 2 * sizes.feed_forward)
        return 4 * sizes.width * stack * (design.encoders + design.decoders)
    bart = Path(settings.pretrained.bart)
    own = bart.glob("*.safetensors") if bart.is_absolute() else ()
    size = sum(file.stat().st_size for file in own) or BART_BASE_BYTES
    return round(EDITOR_SHARE * size) if experiment.method == edit_search.NAME else size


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
    translated = min(train, settings.translation.sentences or train)

    def steps(schedule: Schedule, size: int = train) -> int:
        planned, soonest = schedule.total_steps(size), (schedule.patience + 1) * schedule.interval(size)
        return min(planned, soonest) if early and schedule.patience else planned

    match stage:
        case "masks" if experiment.noise.startswith("rationale"):
            return steps(settings.rationale) * step["rationale"]
        case "classifier":
            size = min(train, settings.classifier.sentences or train)
            return size * sentence["classify"] + steps(settings.classifier, size) * step["classifier"]
        case "denoise" | "self_train":
            schedule = settings.denoise if stage == "denoise" else settings.self_train
            count = steps(schedule)
            generated = min(train, count * schedule.batch_size) if stage == "self_train" else 0
            validated = math.ceil(count / schedule.interval(train)) * schedule.dev_sentences
            return count * step["denoise"] + (generated + validated) * (sentence["decode"] + sentence["classify"])
        case "delete_only":
            return steps(settings.delete_only) * step["delete_only"]
        case "translation" if "german" not in experiment.identities:
            return translated * sentence.get("translate", 0)  # a trial with --only may have had no translator
        case "pretrain":
            return steps(settings.pretrain, settings.pretrain.pairs) * step["back_translate"] * PRETRAINING_LENGTH
        case "back_translate":
            return steps(settings.back_translate, translated) * step["back_translate"]
        case "critic":
            return steps(settings.critic) * step.get("critic", 0)
        case "outputs" if experiment.method == edit_search.NAME:
            return TEST_SENTENCES * sentence.get("edit", 0)
        case "outputs" | "baselines" | "score":
            return TEST_SENTENCES * sentence["decode" if stage == "outputs" else "score"]
    return 0
