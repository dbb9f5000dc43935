"""BART for training: the loss of a batch of sentence pairs, over all tokens or only the corpus's."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import BartForConditionalGeneration

from sst.models import transformer
from sst.models.output import output_logits
from sst.models.packing import Packed
from sst.models.pairs import IGNORED, Pair, pack_pairs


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
        return self.loss(*pack_pairs(pairs, self.rows.device))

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
        return output_logits(hidden, self.rows, self.bart.get_buffer("final_logits_bias")[0, self.vocabulary])

    @torch.no_grad()
    def export(self) -> BartForConditionalGeneration:
        """The transformers model, with the trained rows written back into its table."""
        self.bart.model.shared.weight[self.vocabulary] = self.rows
        return self.bart
