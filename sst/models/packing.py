"""Batches without padding: linear layers see one matrix of tokens, and only attention sees a grid."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import torch
from torch import Tensor

Tokens = Sequence[int]

# CPU kernels are compiled for each shape, so token counts are rounded up to reuse them.
ROUND_TO = 16


@dataclass(frozen=True)
class Packed:
    """N tokens that fill some of the cells of a [sentences, longest] grid.

    A few padding cells may be packed too, as filler. Nothing attends to them.
    """

    ids: Tensor  # [N]
    positions: Tensor  # [N]
    cells: Tensor | None  # [N] flat indices into the grid, or None when the tokens fill it
    real: Tensor  # [sentences, longest], False in padding

    def to_grid(self, x: Tensor) -> Tensor:
        """[N, width] -> [sentences, longest, width]"""
        if self.cells is not None:
            x = x.new_zeros(self.real.numel(), x.shape[1]).index_copy_(0, self.cells, x)
        return x.view(*self.real.shape, -1)

    def from_grid(self, grid: Tensor) -> Tensor:
        """[sentences, longest, ...] -> [N, width]"""
        x = grid.reshape(self.real.numel(), -1)
        return x if self.cells is None else x.index_select(0, self.cells)


def pad(sentences: Sequence[Tokens], fill: int) -> tuple[np.ndarray, np.ndarray]:
    """The [sentences, longest] grid of ids, and which of its cells are real."""
    lengths = np.array([len(sentence) for sentence in sentences])
    real = np.arange(lengths.max()) < lengths[:, None]
    grid = np.full(real.shape, fill, dtype=np.int64)
    grid[real] = list(chain.from_iterable(sentences))
    return grid, real


def pack(sentences: Sequence[Tokens], device: torch.device) -> Packed:
    grid, real = pad(sentences, fill=sentences[0][0])
    tokens = np.flatnonzero(real)
    cells = np.concatenate([tokens, np.flatnonzero(~real)[: -len(tokens) % ROUND_TO]])
    arrays = grid.ravel()[cells], cells % real.shape[1], cells, real
    return Packed(*(torch.from_numpy(array).to(device, non_blocking=True) for array in arrays))


def by_length(sentences: Sequence[Tokens], token_budget: int) -> list[list[int]]:
    """Indices in batches of similar length, each with a grid of at most `token_budget` cells."""
    batches: list[list[int]] = []
    for index in sorted(range(len(sentences)), key=lambda i: len(sentences[i])):
        if not batches or (len(batches[-1]) + 1) * len(sentences[index]) > token_budget:
            batches.append([])
        batches[-1].append(index)
    return batches
