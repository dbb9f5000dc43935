"""A model, and sentences for it as tokens."""

from functools import cached_property

import numpy as np
import torch
from transformers import BartConfig, BartForConditionalGeneration, GenerationConfig

from sst.data.reading import read_corpus
from sst.data.sampling import balanced_sample, batch_indices
from sst.models import decoding
from sst.models.loading import load_bart
from sst.models.packing import pad
from sst.models.pairs import Pair
from sst.models.rewriter import Rewriter

BOS, PAD, EOS = 0, 1, 2


def padded(sentences, hardware, fill=PAD):
    return [torch.from_numpy(array).to(hardware.device) for array in pad(sentences, fill)]


class Real:
    def __init__(self, data, folder):
        self.data, self.folder = data, folder

    def __str__(self):
        return f"sentences of {self.data.name}"

    def __reduce__(self):
        return Real, (self.data, self.folder)

    @cached_property
    def corpus(self):
        return read_corpus(self.data)

    @cached_property
    def rewriter(self):
        return Rewriter.load(self.folder)

    @cached_property
    def vocabulary(self):
        return self.rewriter.codec.vocabulary(self.corpus.train.words())

    def bart(self):
        return load_bart(self.folder)

    def pairs(self, step):
        batch, rewriter = self.corpus.train.select(batch_indices(len(self.corpus.train), 64, 0, step)), self.rewriter
        return [
            rewriter.pair(rewriter.source(text, label), label, rewriter.codec.tokens(text))
            for text, label in zip(batch.texts, batch.labels, strict=True)
        ]

    def dev(self, count):
        return self.corpus.dev.select(balanced_sample(self.corpus.dev.labels, count))

    def requests(self, count):
        """Each sentence's source and start token."""
        dev, rewriter = self.dev(count), self.rewriter
        labelled = zip(dev.texts, dev.opposites, strict=True)
        return [(rewriter.source(text, label), rewriter.codec.labels[label]) for text, label in labelled]


class MadeUp:
    """As long as Yelp's sentences, and with as many kinds of token. No draft is ever right here."""

    folder = None
    vocabulary = list(range(8547))

    def __init__(self):
        # Random weights never write the end token, so every contender stops at the source's length.
        decoding.output_limit = lambda source: len(source) - 1

    def __str__(self):
        return "random weights and made-up tokens"

    def bart(self):
        torch.manual_seed(0)
        sizes = {"layers": 6, "attention_heads": 12, "ffn_dim": 3072}
        both = {f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in sizes.items()}
        config = BartConfig(d_model=768, attention_dropout=0.1, activation_dropout=0.1, **both)
        bart = BartForConditionalGeneration(config)
        bart.final_logits_bias[0, EOS] = -100
        bart.generation_config = GenerationConfig(eos_token_id=EOS, pad_token_id=PAD)
        return bart.eval()

    def _sentences(self, count, seed):
        random = np.random.default_rng(seed)
        lengths = random.normal(9.9, 4, count).round().clip(2, 24).astype(int)
        return [random.integers(4, len(self.vocabulary), length).tolist() for length in lengths]

    def pairs(self, step):
        return [Pair([BOS, *tokens, EOS], [3, *tokens, EOS]) for tokens in self._sentences(64, step)]

    def requests(self, count):
        return [([BOS, *tokens, EOS], 3) for tokens in self._sentences(count, 0)]
