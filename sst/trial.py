"""A few minutes of every kind of work in a run, to find out early whether a machine can do it and how fast."""

import contextlib
import math
import shutil
import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from sst import files
from sst.data import translation
from sst.data.corpus import Corpus
from sst.data.reading import read_corpus
from sst.data.sampling import balanced_sample
from sst.editing.editor import Editor
from sst.editing.stages import build_phrases
from sst.evaluation.scorer import Scorer
from sst.hardware import Hardware, keep_freed_memory
from sst.methods.experiment import Experiment
from sst.models.classifier import Classifier
from sst.models.rewriter import Rewriter
from sst.noising import rationale, saliency
from sst.noising.levels import Noise
from sst.runtime import Interrupted, Supervisor, Work
from sst.settings import BackTranslationSchedule, Design, Settings, TranslationSettings
from sst.training import back_translation, classifier, critic, delete_only, vocabulary
from sst.training.transfer import build_denoiser

TIMED = ("classifier", "rationale", "denoise", "delete_only", "back_translate")
STEPS = 20
SENTENCES = 512
RESUME_TOLERANCE = 0.02  # of the loss; a GPU adds numbers in no fixed order


class Stopwatch(Supervisor):
    """Training asks once a step whether to stop, so the time between questions is the time of a step."""

    def __init__(self, job: Supervisor, stop_after: float) -> None:
        self.job, self.stop_after = job, stop_after
        self.times: list[float] = []

    def stop_requested(self) -> bool:
        self.times.append(time.perf_counter())
        return len(self.times) > self.stop_after or self.job.stop_requested()

    def report(self, progress: files.Record) -> None:
        self.job.report(progress)

    def step_seconds(self) -> float:
        return statistics.median(after - before for before, after in pairwise(self.times))


def trial(experiment: Experiment, sources: Mapping[str, Path], folder: Path, supervisor: Supervisor) -> None:
    keep_freed_memory()
    settings, bart, home = experiment.settings, sources["bart"], folder / "work"
    hardware = Hardware.detect(settings.precision, settings.cuda_graphs)
    corpus = read_corpus(sources["corpus"], settings.data)
    train, dev = (split.select(balanced_sample(split.labels, SENTENCES)) for split in (corpus.train, corpus.dev))
    small = replace(corpus, train=train, dev=dev)
    short = {"steps": STEPS, "validate_every": STEPS}
    watches: dict[str, Stopwatch] = {}
    shutil.rmtree(home, ignore_errors=True)

    def work(name: str, stop_after: float = math.inf) -> Work:
        watches[name] = Stopwatch(supervisor, stop_after)
        (home / name / "out").mkdir(parents=True, exist_ok=True)
        return Work(name, home / name / "scratch", home / name / "out", hardware, watches[name])

    def denoise(name: str, stop_after: float = math.inf) -> float:
        schedule = settings.denoise.model_copy(update=short | {"dev_sentences": 16})
        needs = home / "classifier/out", home / "masks/out"
        figures = build_denoiser(
            work(name, stop_after), corpus, bart, *needs, settings.model, schedule, experiment.seed
        )
        return figures["best"]["loss"]

    saliency.build(work("masks"), corpus, settings.saliency)
    lenient = settings.rationale.model_copy(update=short | {"tolerance": 100})
    rationale.build(work("rationale"), small, lenient, 30, bart, sources.get("word_vectors"))
    classifier.build(work("classifier"), small, bart, settings.classifier.model_copy(update=short))
    lstm = settings.delete_only.model_copy(update=short | {"dev_sentences": 16})
    delete_only.build(work("delete_only"), corpus, home / "masks/out", lstm, experiment.seed)
    _back_translate(work, corpus, settings, settings.back_translate.model_copy(update=short))
    unbroken = denoise("denoise")
    with contextlib.suppress(Interrupted):
        denoise("resume", STEPS // 2)
    resumed = denoise("resume")
    if len(watches["resume"].times) != STEPS // 2 or not math.isclose(resumed, unbroken, rel_tol=RESUME_TOLERANCE):
        raise RuntimeError(f"resuming does not work here: the loss was {resumed:.4f}, and {unbroken:.4f} unbroken")

    rewriter = Rewriter.load(home / "denoise/out/model").freeze(hardware)
    own = Classifier(bart, home / "classifier/out", hardware)
    scorer = Scorer(sources.get("judge"), sources["language_model"], sources["similarity"], hardware.device)
    tasks: dict[str, Callable[[], object]] = {
        "decode": lambda: rewriter(dev.texts, dev.opposites),
        "classify": lambda: own.accuracy(dev.texts, dev.labels),
        "score": lambda: scorer(dev.texts, replace(corpus, test=dev, references=None).eval_set()),
    }
    if "translator" in sources:
        translator = translation.Translator(sources["translator"], settings.translation, hardware)
        tasks["translate"] = lambda: translator(dev.texts)
    timed = list(TIMED)
    if "fluency" in sources:
        build_phrases(work("phrases"), corpus, settings.phrases)
        brief = settings.critic.model_copy(update=short | {"dev_sentences": 16})
        critic.build(work("critic"), small, bart, home / "phrases/out", brief, 0)
        parts = home / "phrases/out/model/phrases", home / "critic/out/model/critic", sources["fluency"]
        editor = Editor.of(*parts, settings.search, replace(hardware, precision="fp32"))
        tasks["edit"] = lambda: editor(dev.texts, dev.opposites)
        timed.append("critic")
    result = {
        "hardware": hardware.describe(),
        "loss": {"unbroken": unbroken, "resumed": resumed},
        "step_seconds": {name: watches[name].step_seconds() for name in timed},
        "sentence_seconds": {name: _seconds(task) / len(dev) for name, task in tasks.items()},
    }
    shutil.rmtree(home)
    files.write_record(folder / "metrics.json", result)


def _back_translate(
    work: Callable[[str], Work], corpus: Corpus, settings: Settings, schedule: BackTranslationSchedule
) -> None:
    """The English stands in for German."""
    train, dev, test = (replace(split, german=split.texts) for split in corpus.splits().values())
    corpus, german, subwords = Corpus(train, dev, test, None), work("translation"), work("subwords")
    translation.build(german, corpus, TranslationSettings(dev_sentences=16))
    vocabulary.build_subwords(subwords, corpus, german.out, settings.transformer.subwords)
    needs = corpus, german.out, subwords.out
    back_translation.build(
        work("back_translate"), *needs, Design(decoders=2), Noise(), settings.transformer, schedule, 0
    )


def _seconds(task: Callable[[], object]) -> float:
    started = time.perf_counter()
    task()
    return time.perf_counter() - started
