"""Training edit search's critic."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from sst import files
from sst.data.corpus import Corpus
from sst.data.sampling import balanced_sample, batch_indices
from sst.editing.search import Search
from sst.models.classifier import sentence_tokens
from sst.models.codec import Codec
from sst.models.critic import Critic, FrozenCritic
from sst.models.loading import load_bart
from sst.models.packing import pack, to_device
from sst.runtime import Work
from sst.settings import CriticSettings
from sst.training.loop import train
from sst.training.task import Task


class Example(NamedTuple):
    text: str
    label: int
    real: bool


def build(work: Work, corpus: Corpus, bart: Path, phrases: Path, settings: CriticSettings, seed: int) -> files.Record:
    task = CriticTask(bart, Search.load(phrases / "model/phrases"), corpus, settings, seed, work)
    figures = train(task, settings, seed, work)
    task.module.save(work.out / "model/critic")
    task.codec.tokenizer.save_pretrained(work.out / "model/critic")
    return figures


class CriticTask(Task[Example]):
    """A batch is half of each label, with a spoiled copy of every other sentence.

    A critic that saw only real sentences would be as sure of "rude and helpful" as of "rude and slow".
    """

    module: Critic

    def __init__(
        self, bart: Path, search: Search, corpus: Corpus, settings: CriticSettings, seed: int, work: Work
    ) -> None:
        torch.manual_seed(seed)
        self.module, self.codec = Critic(load_bart(bart).model.encoder), Codec.load(bart)
        self.search, self.settings, self.seed, self.hardware = search, settings, seed, work.hardware
        self.train = corpus.train.distinct()
        self.dev = corpus.dev.select(balanced_sample(corpus.dev.labels, settings.dev_sentences))
        self.rows_of = [np.flatnonzero(np.equal(self.train.labels, label)) for label in (0, 1)]
        self.epoch_size = len(self.train)

    def examples(self, step: int) -> list[Example]:
        half, random = -(-self.settings.batch_size // 2), np.random.default_rng([self.seed, step])
        real = [
            Example(self.train.texts[rows[at]], label, real=True)
            for label, rows in enumerate(self.rows_of)
            for at in batch_indices(len(rows), half, self.seed, step)
        ]
        spoiled = ((self.search.spoiled(text, 1 - label, random), label) for text, label, _ in real[::2])
        return real + [Example(text, label, real=False) for text, label in spoiled if text is not None]

    def losses(self, examples: Sequence[Example]) -> dict[str, Tensor]:
        device = self.hardware.device
        sentences = pack(sentence_tokens([each.text for each in examples], self.codec, self.module.encoder), device)
        targets = to_device(np.array([each[1:] for each in examples], np.float32), device)
        real = targets[:, 1]
        weights = torch.stack([2 * real, 2 - real], 1)  # a spoiled sentence has no label, and counts for two real ones
        return {"loss": functional.binary_cross_entropy_with_logits(self.module(sentences), targets, weights)}

    def validate(self) -> dict[str, float]:
        odds = np.array(FrozenCritic(self.module, self.codec, self.hardware)(self.dev.texts))[:, 0]
        return {"accuracy": 100 * float(np.mean((odds > 0) == self.dev.labels))}
