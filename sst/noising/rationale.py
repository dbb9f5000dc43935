"""Rationale noising: mask the words that a classifier picks when it may read only a share of each sentence."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from sst import files
from sst.data.corpus import Corpus, Split
from sst.data.sampling import batch_indices
from sst.errors import UserError
from sst.hardware import Hardware
from sst.models.packing import to_device
from sst.models.rationale import RationaleModel
from sst.noising import word_vectors as vector_sources
from sst.noising.masks import Masks, number_words, word_ids
from sst.runtime import Work
from sst.settings import RationaleSettings
from sst.training.loop import train
from sst.training.task import ReplayableTask

MULTIPLIER_RANGE = 1e-12, 5.0
INFERENCE_BATCH = 512

log = logging.getLogger(__name__)


def build(
    work: Work,
    corpus: Corpus,
    settings: RationaleSettings,
    percent: int,
    bart: Path | None = None,
    word_vectors: Path | None = None,
) -> files.Record:
    words = corpus.train.words()
    if word_vectors:
        vectors = vector_sources.from_glove(words, word_vectors)
    else:
        assert bart
        vectors = vector_sources.from_bart(words, bart)
    ids = word_ids(words)
    splits = Sentences(corpus.train, ids, work.hardware), Sentences(corpus.dev, ids, work.hardware)

    misses = files.record_if_any(work.scratch / "misses.json").get("rates", [])
    for seed in range(settings.seed + len(misses), settings.seed + settings.tries):
        torch.manual_seed(seed)
        task = RationaleTask(vectors, *splits, settings, percent, seed, work.hardware)
        figures = train(task, settings, seed, replace(work, scratch=work.scratch / f"seed-{seed}"))
        rate = figures["best"]["masked"]
        if abs(rate - percent) <= settings.tolerance:
            task.masks(task.dev).save(work.out, "dev")
            task.masks(Sentences(corpus.test, ids, work.hardware)).save(work.out, "test")
            masks = task.masks(task.sentences)
            masks.save(work.out, "train")
            return {**masks.figures(), **figures, "seed": seed, "missed_rates": misses}
        log.warning("masks: seed %d masked %.1f%% of dev, for a target of %d%%", seed, rate, percent)
        misses.append(round(rate, 1))
        files.write_record(work.scratch / "misses.json", {"rates": misses})
    raise UserError(
        f"the rationale gates masked {misses}% with {settings.tries} seeds, for a target of {percent}%: "
        "train for longer, or raise rationale.multiplier and rationale.multiplier_rate"
    )


class Sentences:
    def __init__(self, split: Split, ids: dict[str, int], hardware: Hardware) -> None:
        self.words, self.offsets = number_words(split.texts, ids)
        self.lengths = np.diff(self.offsets)
        self.labels = np.array(split.labels)
        self.device = hardware.device

    def cells(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A [rows, longest] grid of positions in `words`, and which of its cells are real."""
        columns = np.arange(self.lengths[rows].max())
        real = columns < self.lengths[rows, None]
        return (self.offsets[rows, None] + columns) * real, real

    def batch(self, rows: np.ndarray) -> list[Tensor]:
        """Words, which of them are real, and labels."""
        cells, real = self.cells(rows)
        return [to_device(array, self.device) for array in (self.words[cells], real, self.labels[rows])]

    def by_length(self) -> Iterator[np.ndarray]:
        order = self.lengths.argsort(kind="stable")
        for start in range(0, len(order), INFERENCE_BATCH):
            yield order[start : start + INFERENCE_BATCH]


class RationaleTask(ReplayableTask[int]):
    """Classification, with a Lagrangian constraint on the expected share of open gates."""

    module: RationaleModel

    def __init__(
        self,
        vectors: Tensor,
        sentences: Sentences,
        dev: Sentences,
        settings: RationaleSettings,
        percent: int,
        seed: int,
        hardware: Hardware,
    ) -> None:
        self.sentences, self.dev, self.settings = sentences, dev, settings
        self.percent, self.seed, self.hardware = percent, seed, hardware
        self.epoch_size = len(sentences.labels)
        self.module = RationaleModel(vectors, settings.hidden, settings.dropout)
        # As buffers, these are saved in checkpoints.
        self.module.register_buffer("multiplier", torch.tensor(settings.multiplier))
        self.module.register_buffer("gap", torch.tensor(0.0))

    def examples(self, step: int) -> list[int]:
        return batch_indices(self.epoch_size, self.settings.batch_size, self.seed, step)

    def tensors(self, examples: Sequence[int]) -> list[Tensor]:
        return self.sentences.batch(np.array(examples))

    def losses_of(self, tensors: list[Tensor]) -> dict[str, Tensor]:
        words, real, labels = tensors
        gates = self.module.gates(words, real)
        error = functional.cross_entropy(self.module.classify(words, real, gates.sample()), labels)
        gap = ((gates.above(0) * real).sum(1) / real.sum(1)).mean() - self.percent / 100
        constraint = self.module.get_buffer("multiplier") * gap + self.settings.penalty * gap**2
        return {"loss": error + constraint, "gap": gap}

    def finish_step(self, losses: Mapping[str, Tensor]) -> None:
        gap = self.module.get_buffer("gap").lerp_(losses["gap"], 1 - self.settings.gap_decay)
        self.module.get_buffer("multiplier").mul_((self.settings.multiplier_rate * gap).exp()).clamp_(*MULTIPLIER_RANGE)

    def validate(self) -> dict[str, float]:
        correct = 0
        for rows in self.dev.by_length():
            words, real, labels = self.dev.batch(rows)
            with self.hardware.autocast():
                gates, _ = self.module.gates(words, real).likeliest()
                correct += int((self.module.classify(words, real, gates).argmax(1) == labels).sum())
        return {
            "accuracy": 100 * correct / len(self.dev.labels),
            "masked": float(self.masks(self.dev).percentages().mean()),
            "multiplier": float(self.module.get_buffer("multiplier")),
        }

    def merit(self, figures: Mapping[str, float]) -> float:
        """Reading more words is always more accurate, so a point off the target costs a point of accuracy."""
        return figures["accuracy"] - abs(figures["masked"] - self.percent)

    @torch.no_grad()
    def masks(self, sentences: Sentences) -> Masks:
        flags = np.zeros(len(sentences.words), dtype=bool)
        for rows in sentences.by_length():
            with self.hardware.autocast():
                _, is_open = self.module.gates(*sentences.batch(rows)[:2]).likeliest()
            cells, real = sentences.cells(rows)
            flags[cells[real]] = is_open.cpu().numpy()[real]
        return Masks(flags, sentences.offsets)
