"""DeleteOnly's stages: learning to restore deleted words, and rewriting the test set."""

from collections.abc import Iterable
from pathlib import Path

import torch

from sst import files
from sst.data.corpus import Corpus, Split
from sst.data.sampling import balanced_sample, batch_indices
from sst.models.delete_only import DeleteOnly, commonest
from sst.models.pairs import Pair
from sst.noising.masks import Masks
from sst.runtime import Work
from sst.settings import DeleteOnlySettings
from sst.training.dev_loss import DevLossTask
from sst.training.loop import train
from sst.training.pairs import PairsTask


def build(work: Work, corpus: Corpus, masks: Path, settings: DeleteOnlySettings, seed: int) -> files.Record:
    torch.manual_seed(seed)
    words = commonest(corpus.train.texts, settings.words)
    model = DeleteOnly(words, settings.embedding, settings.hidden, settings.dropout)
    figures = train(DeleteOnlyTask(model, corpus, masks, settings, seed, work), settings, seed, work)
    model.save(work.out / "model")
    return figures


def build_outputs(work: Work, corpus: Corpus, masks: Path, delete_only: Path) -> files.Record:
    model, test = DeleteOnly.load(delete_only / "model").to(work.hardware.device), corpus.test
    pairs = _pairs(model, Split(test.texts, test.opposites), Masks.load(masks, "test"), range(len(test)))
    files.write_lines(work.out / "outputs.txt", model.rewrite(pairs, work.hardware))
    return {}


def _pairs(model: DeleteOnly, split: Split, masks: Masks, rows: Iterable[int]) -> list[Pair]:
    return [model.pair(split.texts[row], masks[row], split.labels[row]) for row in rows]


class DeleteOnlyTask(PairsTask, DevLossTask[Pair]):
    module: DeleteOnly

    def __init__(
        self, model: DeleteOnly, corpus: Corpus, masks: Path, settings: DeleteOnlySettings, seed: int, work: Work
    ) -> None:
        rows = balanced_sample(corpus.dev.labels, settings.dev_sentences)
        super().__init__(_pairs(model, corpus.dev, Masks.load(masks, "dev"), rows), settings.batch_size, work.hardware)
        self.module, self.train, self.masks, self.seed = model, corpus.train, Masks.load(masks, "train"), seed
        self.epoch_size = len(corpus.train)

    def examples(self, step: int) -> list[Pair]:
        rows = batch_indices(self.epoch_size, self.batch_size, self.seed, step)
        return _pairs(self.module, self.train, self.masks, rows)
