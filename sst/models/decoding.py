"""The one decoder: greedy, batched by length, with a preallocated cache that sheds finished sentences."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional
from transformers import BartForConditionalGeneration

from sst.hardware import Hardware
from sst.models import transformer
from sst.models.packing import Packed, Tokens, by_length, pack
from sst.models.transformer import KeysValues

# Dropping rows copies the cache, so it waits until this share of them has finished.
SHED_SHARE = 0.2


def output_limit(source: Tokens) -> int:
    """The most tokens written for a source: room for any rewrite, and an end to a loop."""
    return 2 * len(source) + 8


class GreedyDecoder:
    """A frozen copy of a model. Given a vocabulary, a sentence may use that and its own source's tokens."""

    def __init__(
        self, bart: BartForConditionalGeneration, hardware: Hardware, vocabulary: Sequence[int] | None = None
    ) -> None:
        self.hardware = hardware
        self.model = hardware.frozen_copy(bart.model)
        self.eos: int = self.model.config.eos_token_id
        self.table: Tensor = self.model.shared.weight
        self.bias = bart.get_buffer("final_logits_bias")[0].to(hardware.device, hardware.dtype)
        self.vocabulary = torch.tensor(vocabulary or range(len(self.table)), device=hardware.device)
        self.output_weight = self.table[self.vocabulary].to(hardware.dtype)
        self.output_bias = self.bias[self.vocabulary]

    @torch.inference_mode()
    def __call__(self, sources: Sequence[Tokens], starts: Sequence[int]) -> list[list[int]]:
        """What the model writes for each source after its start token, without the end token."""
        outputs: list[list[int]] = [[] for _ in sources]
        with self.hardware.autocast():
            for batch in by_length(sources, self.hardware.token_budget):
                written = self._decode([sources[i] for i in batch], [starts[i] for i in batch])
                for index, tokens in zip(batch, written, strict=True):
                    outputs[index] = tokens[: tokens.index(self.eos)]
        return outputs

    def _decode(self, sources: Sequence[Tokens], starts: Sequence[int]) -> list[list[int]]:
        device, decoder = self.hardware.device, self.model.decoder
        source = pack(sources, device)
        encoded = transformer.encode(self.model.encoder, self.table[source.ids], source)
        memory = transformer.remember(decoder, encoded, source)
        real, extras = source.real, self._extra_tokens(source)

        lengths = [min(output_limit(tokens), self.model.config.max_position_embeddings) for tokens in sources]
        longest, limits = max(lengths), torch.tensor(lengths, device=device)
        cache = _empty_cache(memory, len(sources), longest)
        written = torch.full((len(sources), longest + 1), self.eos, device=device)
        rows = torch.arange(len(sources), device=device)
        tokens = torch.tensor(starts, device=device)
        writing = torch.ones_like(rows, dtype=torch.bool)

        for step in range(longest):
            target = Packed(tokens, torch.full_like(tokens, step), None, writing[:, None])
            past = [(keys[:, :, : step + 1], values[:, :, : step + 1]) for keys, values in cache]
            hidden = transformer.decode(decoder, self.table[tokens], target, memory, real, past)
            tokens = self._likeliest(hidden, extras).where(writing, self.eos)
            written[rows, step] = tokens
            writing = (tokens != self.eos) & (limits > step + 1)
            keep = writing.nonzero()[:, 0]
            if len(keep) == 0:
                break
            if len(keep) <= (1 - SHED_SHARE) * len(rows):
                rows, tokens, writing, limits, real, extras = (
                    x[keep] for x in (rows, tokens, writing, limits, real, extras)
                )
                memory = [(keys.index_select(0, keep), values.index_select(0, keep)) for keys, values in memory]
                cache = _empty_cache(memory, len(keep), longest)
                for new, old in zip(sum(cache, ()), sum(past, ()), strict=True):
                    new[:, :, : step + 1] = old.index_select(0, keep)
        return written.tolist()

    def _extra_tokens(self, source: Packed) -> Tensor:
        """[sentences, k]: each source's tokens from outside the vocabulary, padded with a token from inside it."""
        ids = source.to_grid(source.ids[:, None])[:, :, 0]
        outside = source.real & ~torch.isin(ids, self.vocabulary)
        order = outside.argsort(dim=1, descending=True, stable=True)[:, : int(outside.sum(1).max())]
        return ids.where(outside, self.vocabulary[0]).gather(1, order)

    def _likeliest(self, hidden: Tensor, extras: Tensor) -> Tensor:
        best, row = functional.linear(hidden, self.output_weight, self.output_bias).max(1)
        if extras.shape[1] == 0:
            return self.vocabulary[row]
        best_extra, column = ((self.table[extras] @ hidden[:, :, None])[:, :, 0] + self.bias[extras]).max(1)
        return torch.where(best_extra > best, extras.gather(1, column[:, None])[:, 0], self.vocabulary[row])


def _empty_cache(memory: Sequence[KeysValues], sentences: int, length: int) -> list[KeysValues]:
    _, heads, _, width = memory[0][0].shape
    shape = sentences, heads, length, width
    return [(keys.new_empty(shape), values.new_empty(shape)) for keys, values in memory]
