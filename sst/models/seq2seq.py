"""BART for training: the loss of a batch of sentence pairs, over all tokens or only the corpus's."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import BartForConditionalGeneration

from sst.models import transformer
from sst.models.packing import Packed, Rounding, Tokens, pack

IGNORED = -100
ROUNDING = {"cpu": Rounding(), "cuda": Rounding(tokens=128, length=8)}  # a CUDA graph is recorded for each shape


class Pair(NamedTuple):
    source: Tokens
    target: Tokens  # the token that starts the decoder, then everything it must write


class Seq2Seq(nn.Module):
    """Trains the rows of the tied embedding table that are in `vocabulary`, and scores only those.

    The rows are a parameter of their own, so the optimizer holds no state for the others.
    """

    vocabulary: Tensor
    row_of_token: Tensor

    def __init__(self, bart: BartForConditionalGeneration, vocabulary: Sequence[int] | None = None) -> None:
        super().__init__()
        self.bart = bart
        table = bart.model.shared.weight
        for frozen in (bart.model.shared, bart.model.encoder.embed_positions, bart.model.decoder.embed_positions):
            frozen.requires_grad_(False)
        tokens = torch.arange(len(table)) if vocabulary is None else torch.tensor(vocabulary)
        # Tokens outside the vocabulary map past the last row, so training on one fails loudly.
        row_of_token = torch.full((len(table),), len(tokens)).index_put_((tokens,), torch.arange(len(tokens)))
        self.register_buffer("vocabulary", tokens, persistent=False)
        self.register_buffer("row_of_token", row_of_token, persistent=False)
        self.rows = nn.Parameter(table.detach()[tokens])

    def forward(self, pairs: Sequence[Pair]) -> Tensor:
        return self.loss(*self.tensors(pairs))

    def tensors(self, pairs: Sequence[Pair]) -> tuple[Packed, Packed, Tensor]:
        device = self.rows.device
        sides = zip(*((pair.source, pair.target[:-1], pair.target[1:]) for pair in pairs), strict=True)
        source, target, successors = (pack(side, device, ROUNDING[device.type]) for side in sides)
        return source, target, successors.ids

    def loss(self, source: Packed, target: Packed, successors: Tensor) -> Tensor:
        """Mean cross-entropy over the target tokens. It reads no tensor's values on the host."""
        expected = self.row_of_token[successors].where(target.from_grid(target.real), IGNORED)
        return functional.cross_entropy(self.logits(source, target), expected, ignore_index=IGNORED)

    def logits(self, source: Packed, target: Packed) -> Tensor:
        """[target tokens, vocabulary]"""
        model = self.bart.model
        # One lookup for both sides, because each lookup's gradient is as large as the table.
        embedded = functional.embedding(self.row_of_token[torch.cat([source.ids, target.ids])], self.rows)
        source_embedded, target_embedded = embedded.split([len(source.ids), len(target.ids)])
        encoded = transformer.encode(model.encoder, source_embedded, source)
        memory = transformer.remember(model.decoder, encoded, source)
        hidden = transformer.decode(model.decoder, target_embedded, target, memory, source.real)
        return functional.linear(hidden, self.rows, self.bart.get_buffer("final_logits_bias")[0, self.vocabulary])

    @torch.no_grad()
    def export(self) -> BartForConditionalGeneration:
        """The transformers model, with the trained rows written back into its table."""
        self.bart.model.shared.weight[self.vocabulary] = self.rows
        return self.bart
