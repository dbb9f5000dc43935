"""The second paper's stages: pretraining on general text, translating reviews back, and rewriting the test set."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from sst import files
from sst.data.corpus import Corpus, Split
from sst.data.sampling import batch_indices
from sst.data.translation import translated
from sst.models.back_translator import BackTranslator, Example
from sst.models.codec import Codec
from sst.models.loading import load_model
from sst.noising.levels import Noise
from sst.noising.polarity import draw
from sst.runtime import Work
from sst.settings import BackTranslationSchedule, Design, PretrainSchedule, Schedule, TransformerSettings
from sst.training.dev_loss import DevLossTask
from sst.training.loop import train
from sst.training.vocabulary import LEXICON, pretraining_pairs

DEV_PAIRS = 2000  # of the pretraining corpus, or a tenth of a small one
TRAIN, DEV, TEST = range(3)  # streams of random numbers


class Noiser:
    def __init__(self, codec: Codec, noise: Noise, lexicon: Path | None) -> None:
        self.codec, self.noise = codec, noise
        self.polar = set(files.read_record(lexicon / LEXICON)["words"]) if lexicon else set()

    def examples(self, split: Split, *seed: int) -> list[Example]:
        random = np.random.default_rng(seed)
        return [
            Example(self._source(german, random), self.codec.tokens(english), label)
            for (english, german), label in zip(split.pairs(), split.labels, strict=True)
        ]

    def _source(self, german: str, random: np.random.Generator) -> list[int]:
        picked = draw(words := german.split(), self.polar, self.noise, random).tolist()
        if self.noise.deletes:
            german, picked = " ".join(word for word, gone in zip(words, picked, strict=True) if not gone), []
        return [self.codec.bos, *self.codec.tokens(german, picked), self.codec.eos]


def build_pretrained(
    work: Work,
    parallel: Path,
    subwords: Path,
    noise: Noise,
    sizes: TransformerSettings,
    schedule: PretrainSchedule,
    lexicon: Path | None = None,
) -> files.Record:
    english, german = map(list, zip(*pretraining_pairs(parallel, schedule.pairs), strict=True))
    pairs, held_out = Split(english, [0] * len(english), german), min(DEV_PAIRS, 1 + len(english) // 10)
    splits = pairs.select(range(held_out, len(pairs))), pairs.select(range(held_out))
    torch.manual_seed(schedule.seed)
    model = BackTranslator.untrained(Design(), Codec.load(subwords), sizes)
    task = TranslationTask(model, *splits, Noiser(model.codec, noise, lexicon), schedule, schedule.seed, work)
    figures = train(task, schedule, schedule.seed, work)
    model.encoders[0].save_pretrained(work.out / "encoder")
    return figures


def build(
    work: Work,
    corpus: Corpus,
    translation: Path,
    subwords: Path,
    design: Design,
    noise: Noise,
    sizes: TransformerSettings,
    schedule: BackTranslationSchedule,
    seed: int,
    lexicon: Path | None = None,
    pretrain: Path | None = None,
) -> files.Record:
    corpus = translated(corpus, translation)
    torch.manual_seed(seed)
    model = BackTranslator.untrained(design, Codec.load(subwords), sizes)
    if pretrain:
        model.encoders[0] = load_model(type(model.encoders[0]), pretrain / "encoder")
    task = TranslationTask(model, corpus.train, corpus.dev, Noiser(model.codec, noise, lexicon), schedule, seed, work)
    if design.style_loss:
        task.leanings = token_leanings(corpus.train, model.codec).to(work.hardware.device)
        task.style_weight = schedule.style_weight
    figures = train(task, schedule, seed, work)
    model.save(work.out / "model")
    return figures


def build_outputs(
    work: Work,
    corpus: Corpus,
    translation: Path,
    back_translate: Path,
    noise: Noise,
    seed: int,
    lexicon: Path | None = None,
) -> files.Record:
    """The test set is noised as in training."""
    model, test = BackTranslator.load(back_translate / "model"), translated(corpus, translation).test
    german = [example.german for example in Noiser(model.codec, noise, lexicon).examples(test, seed, TEST)]
    files.write_lines(work.out / "outputs.txt", model.rewrite(german, test.opposites, work.hardware))
    return {}


def token_leanings(split: Split, codec: Codec) -> Tensor:
    """Naive Bayes: the log of how much commoner each token is in positive sentences than in negative ones."""
    counts = np.ones((2, len(codec.tokenizer)), np.float32)
    for text, label in zip(split.texts, split.labels, strict=True):
        counts[label, codec.tokens(text)] += 1
    negative, positive = np.log(counts / counts.sum(1, keepdims=True))
    return torch.from_numpy(positive - negative)


class TranslationTask(DevLossTask[Example]):
    """Noise is drawn afresh at each step. Dev's is drawn once, so that its losses can be compared."""

    module: BackTranslator
    leanings: Tensor | None = None
    style_weight = 0.0

    def __init__(
        self, model: BackTranslator, train: Split, dev: Split, noiser: Noiser, schedule: Schedule, seed: int, work: Work
    ) -> None:
        super().__init__(noiser.examples(dev, seed, DEV), schedule.batch_size, work.hardware)
        self.module, self.train, self.noiser, self.seed = model, train, noiser, seed
        self.epoch_size = len(train)

    def examples(self, step: int) -> list[Example]:
        rows = batch_indices(self.epoch_size, self.batch_size, self.seed, step)
        return self.noiser.examples(self.train.select(rows), self.seed, TRAIN, step)

    def losses(self, examples: Sequence[Example]) -> dict[str, Tensor]:
        parts = self.module(examples, self.leanings)
        return {"loss": parts["translation"] + self.style_weight * parts.get("style", 0)}

    def weight(self, examples: Sequence[Example]) -> int:
        return sum(len(example.english) + 1 for example in examples)
