"""A BART that writes a sentence with a given label, and its folder on disk."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from transformers import BartForConditionalGeneration, GenerationConfig

from sst import files
from sst.data.corpus import Split
from sst.hardware import Hardware
from sst.models.codec import Codec
from sst.models.decoding import GreedyDecoder
from sst.models.loading import load_bart
from sst.models.packing import Tokens
from sst.models.pairs import Pair
from sst.settings import Model

RECORD = "rewriter.json"


@dataclass(frozen=True)
class Rewriter:
    bart: BartForConditionalGeneration
    codec: Codec
    encoder_sees_label: bool
    vocabulary: list[int] | None  # the tokens that it was trained to write, or None for all

    @classmethod
    def from_pretrained(cls, folder: Path, settings: Model, train: Split) -> "Rewriter":
        """Add the label tokens to a stock BART. Without label words, they start from torch's random state."""
        bart, codec = load_bart(folder), Codec.load(folder)
        table = bart.resize_token_embeddings(len(codec.tokenizer), mean_resizing=False).weight
        with torch.no_grad():
            for token, word in zip(codec.labels, settings.label_words or (), strict=False):
                table[token] = table[codec.tokens(word)].mean(0)
        # bart-base's own options (4 beams, no repeated trigrams, a forced first token) would spoil a rewrite.
        bart.generation_config = GenerationConfig(eos_token_id=codec.eos, pad_token_id=bart.config.pad_token_id)
        vocabulary = codec.vocabulary(train.words()) if settings.vocabulary == "corpus" else None
        return cls(bart, codec, settings.encoder_sees_label, vocabulary)

    @classmethod
    def load(cls, folder: Path) -> "Rewriter":
        record = files.read_record(folder / RECORD)
        return cls(load_bart(folder), Codec.load(folder), **record)

    def save(self, folder: Path) -> None:
        self.bart.save_pretrained(folder)
        self.codec.tokenizer.save_pretrained(folder)
        record = {"encoder_sees_label": self.encoder_sees_label, "vocabulary": self.vocabulary}
        files.write_record(folder / RECORD, record)

    def source(self, text: str, label: int, masked: Sequence[bool] | None = None) -> list[int]:
        """What the encoder reads when the output is to have `label`."""
        shown = [self.codec.labels[label]] if self.encoder_sees_label else []
        return [self.codec.bos, *shown, *self.codec.tokens(text, masked), self.codec.eos]

    def pair(self, source: Tokens, label: int, written: Tokens) -> Pair:
        return Pair(source, [self.codec.labels[label], *written, self.codec.eos])

    def freeze(self, hardware: Hardware) -> "FrozenRewriter":
        return FrozenRewriter(self, GreedyDecoder.of_bart(self.bart, hardware, self.vocabulary))


@dataclass(frozen=True)
class FrozenRewriter:
    """Decodes with the weights as they were when it was made."""

    rewriter: Rewriter
    decoder: GreedyDecoder

    def tokens(
        self, texts: Sequence[str], labels: Sequence[int], masks: Sequence[Sequence[bool]] | None = None
    ) -> list[list[int]]:
        sources = [self.rewriter.source(text, labels[i], masks[i] if masks else None) for i, text in enumerate(texts)]
        return self.decoder(sources, [self.rewriter.codec.labels[label] for label in labels])

    def __call__(
        self, texts: Sequence[str], labels: Sequence[int], masks: Sequence[Sequence[bool]] | None = None
    ) -> list[str]:
        return [self.rewriter.codec.text(tokens) for tokens in self.tokens(texts, labels, masks)]
