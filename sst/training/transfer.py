"""BART's stages: denoising, self-training on its own transfers, and rewriting the test set."""

from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path

import torch
from sacrebleu import corpus_bleu

from sst import files
from sst.data.corpus import Corpus, Split
from sst.data.sampling import balanced_sample, batch_indices
from sst.models.card import model_card
from sst.models.classifier import Classifier
from sst.models.pairs import Pair
from sst.models.rewriter import Rewriter
from sst.models.seq2seq import Seq2Seq
from sst.noising.masks import Masks
from sst.runtime import Work
from sst.settings import Model, SelfTrainSchedule, TransferSchedule
from sst.training.loop import train
from sst.training.pairs import PairsTask
from sst.training.parallel_corpus import ParallelCorpus
from sst.writing.form import RECORD, Form


def build_denoiser(
    work: Work,
    corpus: Corpus,
    bart: Path,
    classifier: Path,
    masks: Path,
    model: Model,
    schedule: TransferSchedule,
    seed: int,
) -> files.Record:
    torch.manual_seed(seed)
    rewriter = Rewriter.from_pretrained(bart, model, corpus.train)
    train_masks = Masks.load(masks, "train")

    def pair(row: int) -> Pair:
        text, label = corpus.train.texts[row], corpus.train.labels[row]
        return rewriter.pair(rewriter.source(text, label, train_masks[row]), label, rewriter.codec.tokens(text))

    def batch(step: int) -> list[Pair]:
        return [pair(row) for row in batch_indices(len(corpus.train), schedule.batch_size, seed, step)]

    critic = Classifier(bart, classifier, work.hardware)
    return TransferTask(rewriter, batch, corpus, Masks.load(masks, "dev"), critic, schedule, work).fit(seed)


def build_self_trained(
    work: Work,
    corpus: Corpus,
    bart: Path,
    classifier: Path,
    masks: Path,
    denoise: Path,
    schedule: SelfTrainSchedule,
    seed: int,
) -> files.Record:
    rewriter = Rewriter.load(denoise / "model")
    critic = Classifier(bart, classifier, work.hardware)
    denoiser = rewriter.freeze(work.hardware)
    parallel = ParallelCorpus(corpus.train, Masks.load(masks, "train"), denoiser, critic, schedule.chunk, seed, work)

    def pair(row: int, written: list[int]) -> Pair:
        label = 1 - corpus.train.labels[row]
        return rewriter.pair(rewriter.source(corpus.train.texts[row], label), label, written)

    def batch(step: int) -> list[Pair]:
        return [pair(*transfer) for transfer in parallel.batch(step, schedule.batch_size)]

    figures = TransferTask(rewriter, batch, corpus, None, critic, schedule, work).fit(seed)
    return {**figures, "generated": parallel.generated, "accepted": len(parallel.accepted)}


def build_outputs(work: Work, corpus: Corpus, self_train: Path) -> files.Record:
    """It also adds what users need to the model's folder."""
    rewriter, form = Rewriter.load(self_train / "model"), Form.of(corpus)
    # Half precision settles a near tie otherwise in a few outputs in a hundred, which nobody could then reproduce.
    rewrite = rewriter.freeze(replace(work.hardware, precision="fp32"))
    files.write_lines(work.out / "outputs.txt", rewrite(corpus.test.texts, corpus.test.opposites))
    files.write_record(work.out / "model" / RECORD, asdict(form))
    files.write_text(work.out / "model/README.md", model_card(rewriter, form))
    return {}


class TransferTask(PairsTask):
    """Validated by the share of dev sentences that the classifier finds flipped."""

    module: Seq2Seq

    def __init__(
        self,
        rewriter: Rewriter,
        batch: Callable[[int], list[Pair]],
        corpus: Corpus,
        dev_masks: Masks | None,
        critic: Classifier,
        schedule: TransferSchedule,
        work: Work,
    ) -> None:
        self.rewriter, self.batch, self.critic, self.schedule, self.work = rewriter, batch, critic, schedule, work
        self.module = Seq2Seq(rewriter.bart, rewriter.vocabulary)
        self.epoch_size = len(corpus.train)
        rows = balanced_sample(corpus.dev.labels, schedule.dev_sentences)
        self.dev: Split = corpus.dev.select(rows)
        self.dev_masks = [dev_masks[row] for row in rows] if dev_masks else None

    def fit(self, seed: int) -> files.Record:
        figures = train(self, self.schedule, seed, self.work)
        self.module.export()
        self.rewriter.save(self.work.out / "model")
        return figures

    def examples(self, step: int) -> list[Pair]:
        return self.batch(step)

    def validate(self) -> dict[str, float]:
        self.module.export()
        outputs = self.rewriter.freeze(self.work.hardware)(self.dev.texts, self.dev.opposites, self.dev_masks)
        return {
            "accuracy": self.critic.accuracy(outputs, self.dev.opposites),
            "self_bleu": corpus_bleu(outputs, [self.dev.texts], force=True).score,
        }
