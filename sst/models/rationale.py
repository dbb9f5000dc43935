"""A classifier that sees only the words its HardKuma gates let through (Bastings et al. 2019)."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from sst.models.dropout import dropout

LOW, HIGH = -0.1, 1.1


class HardKuma(NamedTuple):
    """A Kumaraswamy variable stretched to (LOW, HIGH) and clamped to [0, 1], so that both ends have mass."""

    a: Tensor
    b: Tensor

    def above(self, z: float) -> Tensor:
        """P(gate > z), before clamping."""
        x = (z - LOW) / (HIGH - LOW)
        return (1 - x**self.a).clamp(min=1e-12) ** self.b

    def sample(self) -> Tensor:
        uniform = torch.rand_like(self.a).clamp(1e-3, 1 - 1e-3)
        return _stretch((1 - uniform ** (1 / self.b)).clamp(1e-6, 1 - 1e-6) ** (1 / self.a))

    def likeliest(self) -> tuple[Tensor, Tensor]:
        """The likeliest of 0, 1 and the part between (taken at the mean), and whether that is not 0."""
        non_zero, one = self.above(0), self.above(1)
        between = non_zero - one
        shifted = 1 + 1 / self.a
        mean = self.b * (shifted.lgamma() + self.b.lgamma() - (shifted + self.b).lgamma()).exp()
        is_open = 1 - non_zero <= torch.maximum(one, between)
        return torch.where(one > between, 1, _stretch(mean)) * is_open, is_open


def _stretch(x: Tensor) -> Tensor:
    return (LOW + (HIGH - LOW) * x).clamp(0, 1)


class BiLSTM(nn.Module):
    """Two one-way LSTMs over right-padded rows, which keeps the fused kernels that packed sequences lose."""

    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__()
        self.rightward, self.leftward = (nn.LSTM(inputs, hidden, batch_first=True) for _ in range(2))

    def forward(self, x: Tensor, real: Tensor) -> tuple[Tensor, Tensor]:
        """Each word's state and each sentence's final state, both 2 x hidden wide."""
        rows = torch.arange(len(x), device=x.device)
        last = real.sum(1) - 1
        mirrored = rows[:, None], (last[:, None] - torch.arange(x.shape[1], device=x.device)).clamp(min=0)
        right, left = self.rightward(x)[0], self.leftward(x[mirrored])[0]
        return torch.cat([right, left[mirrored]], 2), torch.cat([right[rows, last], left[rows, last]], 1)


class RationaleModel(nn.Module):
    def __init__(self, vectors: Tensor, hidden: int, dropout_rate: float) -> None:
        super().__init__()
        self.vectors = nn.Parameter(vectors, requires_grad=False)
        self.dropout_rate = dropout_rate
        self.gate_reader, self.reader = (BiLSTM(vectors.shape[1], hidden) for _ in range(2))
        self.gate_shapes, self.output = (nn.Linear(2 * hidden, 2) for _ in range(2))

    def gates(self, words: Tensor, real: Tensor) -> HardKuma:
        states, _ = self.gate_reader(self._embed(words), real)
        shapes = functional.softplus(self.gate_shapes(states).float()).clamp(1e-6, 100)
        return HardKuma(shapes[..., 0], shapes[..., 1])

    def classify(self, words: Tensor, real: Tensor, gates: Tensor) -> Tensor:
        _, final = self.reader(self._embed(words) * gates[..., None], real)
        return self.output(dropout(final, self.dropout_rate, self.training))

    def _embed(self, words: Tensor) -> Tensor:
        return dropout(functional.embedding(words, self.vectors), self.dropout_rate, self.training)
