"""The German-to-English transformers of Mukherjee et al. (2022): small BARTs, with some parts once for each label."""

import copy
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn import functional
from transformers import BartConfig
from transformers.models.bart.modeling_bart import BartDecoder, BartEncoder

from sst import files
from sst.data.corpus import LABELS
from sst.hardware import Hardware
from sst.models import transformer
from sst.models.codec import Codec
from sst.models.decoding import GreedyDecoder
from sst.models.loading import load_model
from sst.models.packing import Packed, Tokens, pack, to_device
from sst.models.pairs import IGNORED
from sst.settings import Design, TransformerSettings

RECORD, STYLES = "back_translator.json", "styles.safetensors"


class Example(NamedTuple):
    german: Tokens
    english: Tokens
    label: int


class BackTranslator(nn.Module):
    def __init__(self, design: Design, codec: Codec, encoders: list[BartEncoder], decoders: list[BartDecoder]) -> None:
        super().__init__()
        self.design, self.codec = design, codec
        self.encoders: transformer.Part = nn.ModuleList(encoders)
        self.decoders: transformer.Part = nn.ModuleList(decoders)
        width = decoders[0].embed_tokens.embedding_dim
        styles = torch.randn(len(LABELS), width) * width**-0.5 * design.style_loss
        self.styles = nn.Parameter(styles, requires_grad=design.style_loss)

    @classmethod
    def untrained(cls, design: Design, codec: Codec, sizes: TransformerSettings) -> "BackTranslator":
        stack = {"layers": sizes.layers, "attention_heads": sizes.heads, "ffn_dim": sizes.feed_forward}
        both = {f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in stack.items()}
        rates = dict.fromkeys(("dropout", "attention_dropout", "activation_dropout"), sizes.dropout)
        tokens = {"vocab_size": len(codec.tokenizer), "eos_token_id": codec.eos, "pad_token_id": None}
        # BART's own initial spread suits only a wide model: a narrow one would be slow to start reading its source.
        shape = {"d_model": sizes.width, "init_std": sizes.width**-0.5, "activation_function": "relu"}
        config = BartConfig.from_dict(shape | both | rates | tokens)
        encoders = [BartEncoder(config) for _ in range(design.encoders)]
        return cls(design, codec, encoders, [BartDecoder(config) for _ in range(design.decoders)])

    @classmethod
    def load(cls, folder: Path) -> "BackTranslator":
        design = Design(**files.read_record(folder / RECORD))
        encoders = [load_model(BartEncoder, folder / f"encoder-{index}") for index in range(design.encoders)]
        decoders = [load_model(BartDecoder, folder / f"decoder-{index}") for index in range(design.decoders)]
        model = cls(design, Codec.load(folder), encoders, decoders)
        model.styles.data = load_file(folder / STYLES)["styles"]
        return model.eval()

    def save(self, folder: Path) -> None:
        for kind, stacks in (("encoder", self.encoders), ("decoder", self.decoders)):
            for index, stack in enumerate(stacks):
                stack.save_pretrained(folder / f"{kind}-{index}")
        self.codec.tokenizer.save_pretrained(folder)
        save_file({"styles": self.styles}, folder / STYLES)
        files.write_record(folder / RECORD, self.design.model_dump())

    def forward(self, examples: Sequence[Example], leanings: Tensor | None = None) -> dict[str, Tensor]:
        """Means over the English tokens. The style loss needs `leanings`, each token's log-odds of "positive"."""
        sums: dict[str, list[Tensor]] = {"translation": [], "style": []}
        for branch in range(self.design.decoders):
            if own := [example for example in examples if example.label % self.design.decoders == branch]:
                labels = to_device(np.array([example.label for example in own]), self.styles.device)
                logits, target = self._logits(own, labels, branch)
                real = target.from_grid(target.real)
                expected = pack([[*example.english, self.codec.eos] for example in own], labels.device).ids
                sums["translation"].append(
                    functional.cross_entropy(logits, expected.where(real, IGNORED), reduction="sum")
                )
                if leanings is not None:
                    sums["style"].append(_style_loss(logits, target, labels, leanings))
        tokens = sum(len(example.english) + 1 for example in examples)
        return {name: torch.stack(parts).sum() / tokens for name, parts in sums.items() if parts}

    def _logits(self, examples: Sequence[Example], labels: Tensor, branch: int) -> tuple[Tensor, Packed]:
        encoder, decoder = self._stacks(branch)
        source = pack([example.german for example in examples], labels.device)
        target = pack([[self._start(example.label), *example.english] for example in examples], labels.device)
        memory = transformer.remember(
            decoder, transformer.encode(encoder, encoder.embed_tokens(source.ids), source), source
        )
        embedded = decoder.embed_tokens(target.ids) + functional.embedding(labels[target.rows], self.styles)
        hidden = transformer.decode(decoder, embedded, target, memory, source.real)
        return functional.linear(hidden, decoder.embed_tokens.weight), target

    @torch.no_grad()
    def rewrite(self, german: Sequence[Tokens], labels: Sequence[int], hardware: Hardware) -> list[str]:
        outputs = [""] * len(german)
        for label in sorted(set(labels)):
            encoder, decoder = self._stacks(label)
            # A style's embedding is added at every position, so a copy can carry it in its position table.
            decoder = copy.deepcopy(decoder)
            decoder.embed_positions.weight += self.styles[label]
            rows = [row for row, wanted in enumerate(labels) if wanted == label]
            written = GreedyDecoder(encoder, decoder, hardware)(
                [german[row] for row in rows], [self._start(label)] * len(rows)
            )
            for row, tokens in zip(rows, written, strict=True):
                outputs[row] = self.codec.text(tokens)
        return outputs

    def _stacks(self, label: int) -> tuple[transformer.Part, transformer.Part]:
        return self.encoders[label % len(self.encoders)], self.decoders[label % len(self.decoders)]

    def _start(self, label: int) -> int:
        return self.codec.labels[label] if self.design.style_token else self.codec.bos


def _style_loss(logits: Tensor, target: Packed, labels: Tensor, leanings: Tensor) -> Tensor:
    """A bag-of-tokens classifier's loss on the tokens that the decoder expects to write, which has a gradient."""
    expected = (logits.float().softmax(1) * leanings).sum(1)
    log_odds = (target.to_grid(expected) * target.real).sum(1)
    return functional.binary_cross_entropy_with_logits(log_odds, labels.float(), target.real.sum(1), reduction="sum")
