"""The one decoder: greedy, batched by length, with a cache that sheds finished sentences.

A step for a few sentences takes as long as reading the weights, however few tokens it has. So it also checks a draft
of what comes next, taken from the source, and keeps as much of it as greedy decoding would have written.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from sst.hardware import Hardware
from sst.models import transformer
from sst.models.frozen import frozen_copy, frozen_linear
from sst.models.packing import Packed, Tokens, by_length, pack, pack_grid, pad, to_device
from sst.models.transformer import KeysValues, Part

FREE_TOKENS = 16  # a step with this many costs little more than a step with one
CACHE_GROWTH = 4  # positions; attention reads the whole cache, so it is kept short
SHED_SHARE = 0.3  # dropping rows copies the cache, so it waits until this share of them has finished
BLOCK = 256  # logits; the vocabulary's last token is repeated to fill one, which also suits a GPU's fast products


def output_limit(source: Tokens) -> int:
    """The most tokens written for a source: room for any rewrite, and an end to a loop."""
    return 2 * len(source) + 8


@dataclass
class Line:
    source: Tokens
    tokens: list[int]  # the start token, and what has been written
    limit: int
    finished: bool = False

    def unread(self, width: int) -> list[int]:
        """The newest token, and a draft of those after it."""
        if self.finished:
            return []
        return [self.tokens[-1], *self._draft(min(width - 1, self.limit - len(self.tokens)))]

    def _draft(self, count: int) -> Tokens:
        """The source from the latest token that was copied, as if each token since had replaced one."""
        if count == 0:
            return []
        start = len(self.tokens)
        for index in reversed(range(len(self.tokens))):
            if places := [place for place, token in enumerate(self.source) if token == self.tokens[index]]:
                start += min((place - index for place in places), key=abs)
                break
        return self.source[start : start + count]

    def advance(self, read: Tokens, likeliest: Tokens, eos: int) -> None:
        for token, successor in zip(read, likeliest, strict=False):
            if self.finished or token != self.tokens[-1]:
                return
            if successor != eos:
                self.tokens.append(successor)
            self.finished = successor == eos or len(self.tokens) > self.limit


class GreedyDecoder:
    """A frozen copy of a model. Given a vocabulary, a sentence may use that and its own source's tokens."""

    def __init__(
        self,
        encoder: Part,
        decoder: Part,
        hardware: Hardware,
        bias: Tensor | None = None,
        vocabulary: Sequence[int] | None = None,
    ) -> None:
        """The decoder's embeddings are also its output layer."""
        self.hardware = hardware
        self.encoder, self.decoder = frozen_copy(nn.ModuleList([encoder, decoder]), hardware)
        self.eos: int = decoder.config.eos_token_id
        self.table: Tensor = self.decoder.embed_tokens.weight
        self.bias = (torch.zeros(len(self.table)) if bias is None else bias).to(hardware.device, hardware.dtype)
        self.known = set(vocabulary or range(len(self.table)))
        tokens = sorted(self.known)
        self.vocabulary = torch.tensor(tokens + tokens[-1:] * (-len(tokens) % BLOCK), device=hardware.device)
        self.output = frozen_linear(self.table[self.vocabulary], self.bias[self.vocabulary], hardware)

    @classmethod
    def of_bart(cls, bart: Part, hardware: Hardware, vocabulary: Sequence[int] | None = None) -> "GreedyDecoder":
        return cls(bart.model.encoder, bart.model.decoder, hardware, bart.final_logits_bias[0], vocabulary)

    @torch.inference_mode()
    def __call__(self, sources: Sequence[Tokens], starts: Sequence[int]) -> list[list[int]]:
        """What the model writes for each source after its start token, without the end token."""
        room = self.decoder.config.max_position_embeddings
        lines = [Line(source, [starts[i]], min(output_limit(source), room)) for i, source in enumerate(sources)]
        with self.hardware.autocast():
            for batch in by_length(sources, self.hardware.token_budget):
                self._finish([lines[index] for index in batch])
        return [line.tokens[1:] for line in lines]

    def _finish(self, lines: list[Line]) -> None:
        device, decoder = self.hardware.device, self.decoder
        source = pack([line.source for line in lines], device)
        encoded = transformer.encode(self.encoder, self.encoder.embed_tokens.weight[source.ids], source)
        memory = transformer.remember(decoder, encoded, source)
        real, extras = source.real, self._extra_tokens(lines)
        past = [(keys[:, :, :0], values[:, :, :0]) for keys, values in memory]

        while writing := [row for row, line in enumerate(lines) if not line.finished]:
            if len(writing) <= (1 - SHED_SHARE) * len(lines):
                keep, lines = to_device(np.array(writing), device), [lines[row] for row in writing]
                real, extras, memory, past = real[keep], extras[keep], _rows(memory, keep), _rows(past, keep)
            unread = [line.unread(max(1, FREE_TOKENS // len(writing))) for line in lines]
            grid, filled = pad(unread, self.eos)
            # Filler also writes to the cache, but only where a later step writes again, or in a finished row.
            positions = np.array([[len(line.tokens) - 1] for line in lines]) + np.arange(grid.shape[1])
            if positions.max() >= past[0][0].shape[2]:
                past = _lengthened(past, max(real.shape[1], int(positions.max()) + CACHE_GROWTH))
            target = pack_grid(grid, filled, positions, device)
            hidden = transformer.decode(decoder, self.table[target.ids], target, memory, real, past)
            likeliest = target.to_grid(self._likeliest(hidden, target, extras)).tolist()
            for row, line in enumerate(lines):
                line.advance(unread[row], likeliest[row], self.eos)

    def _extra_tokens(self, lines: Sequence[Line]) -> Tensor:
        """[sentences, k]: each source's tokens from outside the vocabulary, padded with a token from inside it."""
        outside = [sorted(set(line.source) - self.known) for line in lines]
        return to_device(pad(outside, next(iter(self.known)))[0], self.hardware.device)

    def _likeliest(self, hidden: Tensor, target: Packed, extras: Tensor) -> Tensor:
        best, row = _first_largest(self.output(hidden))
        if extras.shape[1] == 0:
            return self.vocabulary[row]
        own = extras[target.rows]
        best_extra, column = ((self.table[own] @ hidden[:, :, None])[:, :, 0] + self.bias[own]).max(1)
        return torch.where(best_extra > best, own.gather(1, column[:, None])[:, 0], self.vocabulary[row])


def _first_largest(logits: Tensor) -> tuple[Tensor, Tensor]:
    """As `max(1)`. A CPU finds a largest value several times as fast as its place, so only one block is searched."""
    blocks = logits.unflatten(1, (-1, BLOCK))
    best, block = blocks.amax(2).max(1)
    return best, block * BLOCK + blocks[torch.arange(len(blocks), device=logits.device), block].argmax(1)


def _rows(layers: Sequence[KeysValues], keep: Tensor) -> list[KeysValues]:
    return [(keys.index_select(0, keep), values.index_select(0, keep)) for keys, values in layers]


def _lengthened(layers: Sequence[KeysValues], length: int) -> list[KeysValues]:
    more = 0, 0, 0, length - layers[0][0].shape[2]
    return [(torch.constant_pad_nd(keys, more), torch.constant_pad_nd(values, more)) for keys, values in layers]
