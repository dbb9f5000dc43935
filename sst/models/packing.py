"""Batches without padding: linear layers see one matrix of tokens, and only attention sees a grid."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

type Tokens = Sequence[int]


class Rounding(NamedTuple):
    """Kernels and CUDA graphs are made for one shape, so shapes are rounded up to reuse them."""

    tokens: int = 16
    length: int = 1


class Packed(NamedTuple):
    """N tokens that fill some of the cells of a [sentences, longest] grid.

    If the grid has padding, the last few tokens are cells of it too. Nothing attends to this filler.
    """

    ids: Tensor  # [N]
    positions: Tensor  # [N]
    cells: Tensor  # [N] flat indices into the grid
    occupants: Tensor  # [sentences, longest] indices of tokens; an empty cell shows the last one
    real: Tensor  # [sentences, longest], False in padding

    @property
    def rows(self) -> Tensor:
        """[N] each token's sentence"""
        return self.cells // self.real.shape[1]

    def to_grid(self, x: Tensor) -> Tensor:
        """[N, ...] -> [sentences, longest, ...], with arbitrary values in the padding"""
        return x[self.occupants]

    def from_grid(self, grid: Tensor) -> Tensor:
        """[sentences, longest, ...] -> [N, ...]"""
        return grid.flatten(0, 1)[self.cells]


class Heads:
    """Moves a batch between [N, width] and attention's [sentences, heads, longest, head width], in one copy.

    A CPU's products need each head in one piece. A GPU's attention takes a view, and whole tokens copy faster.
    """

    def __init__(self, batch: Packed, count: int) -> None:
        self.sentences, self.longest = batch.real.shape
        self.count, self.pieces = count, count if batch.ids.is_cpu else 1
        piece = torch.arange(self.pieces, device=batch.ids.device)
        self.spreading = (batch.occupants[:, None] * self.pieces + piece[:, None]).flatten()
        starts = (batch.rows[:, None] * self.pieces + piece) * self.longest
        self.gathering = (starts + batch.cells[:, None] % self.longest).flatten()

    def split(self, x: Tensor) -> Tensor:
        grid = _Rearranged.apply(x.reshape(len(self.gathering), -1), self.spreading, self.gathering)
        if self.pieces == 1:
            return grid.view(self.sentences, self.longest, self.count, -1).transpose(1, 2)
        return grid.view(self.sentences, self.count, self.longest, -1)

    def merge(self, x: Tensor) -> Tensor:
        grid = (x.transpose(1, 2) if self.pieces == 1 else x).reshape(len(self.spreading), -1)
        return _Rearranged.apply(grid, self.gathering, self.spreading).view(-1, self.count * x.shape[3])


class _Rearranged(torch.autograd.Function):
    """Picks rows, and picks their gradients back instead of summing them.

    That is exact, because only filler is picked twice, and the gradient of filler and of padding is zero.
    """

    @staticmethod
    def forward(context: Any, x: Tensor, there: Tensor, back: Tensor) -> Tensor:
        context.save_for_backward(back)
        return x.index_select(0, there)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return gradient.index_select(0, *context.saved_tensors), None, None


def pad(sentences: Sequence[Tokens], fill: int, multiple: int = 1) -> tuple[np.ndarray, np.ndarray]:
    """The [sentences, longest] grid of ids, and which of its cells are real."""
    lengths = np.array([len(sentence) for sentence in sentences])
    real = np.arange(lengths.max() + -lengths.max() % multiple) < lengths[:, None]
    grid = np.full(real.shape, fill, dtype=np.int64)
    grid[real] = list(chain.from_iterable(sentences))
    return grid, real


def pack(sentences: Sequence[Tokens], device: torch.device, rounding: Rounding = Rounding()) -> Packed:  # noqa: B008
    grid, real = pad(sentences, sentences[0][0], rounding.length)
    return pack_grid(grid, real, np.broadcast_to(np.arange(grid.shape[1]), grid.shape), device, rounding.tokens)


def pack_grid(
    grid: np.ndarray, real: np.ndarray, positions: np.ndarray, device: torch.device, multiple: int = Rounding().tokens
) -> Packed:
    tokens = np.flatnonzero(real)
    cells = np.concatenate([tokens, np.flatnonzero(~real)[: multiple - len(tokens) % multiple]])
    occupants = np.full(real.shape, len(cells) - 1)
    occupants.flat[cells] = np.arange(len(cells))
    arrays = grid.flat[cells], positions.flat[cells], cells, occupants, real
    return Packed(*(to_device(array, device) for array in arrays))


def to_device(array: np.ndarray, device: torch.device) -> Tensor:
    """A copy from pinned memory does not make the host wait for the GPU."""
    tensor = torch.from_numpy(array)
    return (tensor.pin_memory() if device.type == "cuda" else tensor).to(device, non_blocking=True)


def by_length(sentences: Sequence[Tokens], token_budget: int) -> list[list[int]]:
    """Indices in batches of similar length, each with a grid of at most `token_budget` cells."""
    batches: list[list[int]] = []
    for index in sorted(range(len(sentences)), key=lambda i: len(sentences[i])):
        if not batches or (len(batches[-1]) + 1) * len(sentences[index]) > token_budget:
            batches.append([])
        batches[-1].append(index)
    return batches
