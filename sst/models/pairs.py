"""What a model learns from: a source, and the target to write for it."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from sst.models.packing import Packed, Rounding, Tokens, pack

IGNORED = -100
ROUNDING = {"cpu": Rounding(), "cuda": Rounding(tokens=128, length=8)}  # a CUDA graph is recorded for each shape


class Pair(NamedTuple):
    source: Tokens
    target: Tokens  # the token that starts the decoder, then everything it must write


class PairBatch(NamedTuple):
    source: Packed
    target: Packed  # what the decoder reads
    successors: Tensor  # [N] what it must write after each of those tokens


def pack_pairs(pairs: Sequence[Pair], device: torch.device) -> PairBatch:
    sides = zip(*((pair.source, pair.target[:-1], pair.target[1:]) for pair in pairs), strict=True)
    source, target, successors = (pack(side, device, ROUNDING[device.type]) for side in sides)
    return PairBatch(source, target, successors.ids)
