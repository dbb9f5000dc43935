"""Training edit search's critic."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from sst import files
from sst.data.corpus import Corpus
from sst.data.sampling import balanced_sample, batch_indices
from sst.models.classifier import sentence_tokens
from sst.models.codec import Codec
from sst.models.critic import Critic, FrozenCritic
from sst.models.loading import load_bart
from sst.models.packing import Packed, pack, to_device
from sst.models.pairs import ROUNDING
from sst.runtime import Work
from sst.settings import CriticSettings
from sst.training.loop import train
from sst.training.task import ReplayableTask


def build(work: Work, corpus: Corpus, bart: Path, settings: CriticSettings, seed: int) -> files.Record:
    task = CriticTask(bart, corpus, settings, seed, work)
    figures = train(task, settings, seed, work)
    task.module.save(work.out / "model/critic")
    task.codec.tokenizer.save_pretrained(work.out / "model/critic")
    return figures


class CriticTask(ReplayableTask[int]):
    """The labels take turns, so that neither direction of transfer is the easier one."""

    module: Critic

    def __init__(self, bart: Path, corpus: Corpus, settings: CriticSettings, seed: int, work: Work) -> None:
        torch.manual_seed(seed)
        self.module, self.codec = Critic(load_bart(bart).model.encoder), Codec.load(bart)
        self.settings, self.seed, self.hardware = settings, seed, work.hardware
        self.train = corpus.train.distinct()
        self.dev = corpus.dev.select(balanced_sample(corpus.dev.labels, settings.dev_sentences))
        self.rows_of = [np.flatnonzero(np.equal(self.train.labels, label)) for label in (0, 1)]
        self.epoch_size = len(self.train)

    def examples(self, step: int) -> list[int]:
        half = -(-self.settings.batch_size // 2)
        return [int(rows[at]) for rows in self.rows_of for at in batch_indices(len(rows), half, self.seed, step)]

    def tensors(self, examples: Sequence[int]) -> tuple[Packed, Tensor]:
        batch, device = self.train.select(examples), self.hardware.device
        sentences = pack(sentence_tokens(batch.texts, self.codec, self.module.encoder), device, ROUNDING[device.type])
        return sentences, to_device(np.array(batch.labels, np.float32), device)

    def losses_of(self, tensors: tuple[Packed, Tensor]) -> dict[str, Tensor]:
        sentences, labels = tensors
        return {"loss": functional.binary_cross_entropy_with_logits(self.module(sentences), labels)}

    def validate(self) -> dict[str, float]:
        odds = np.array(FrozenCritic(self.module, self.codec, self.hardware)(self.dev.texts))
        return {"accuracy": 100 * float(np.mean((odds > 0) == self.dev.labels))}
