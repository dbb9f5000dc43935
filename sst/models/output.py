"""An output layer's logits in training."""

import torch
from torch import Tensor
from torch.nn import functional

ALIGNMENT = 8  # a GPU's fast half-precision products need sizes that are multiples of it


def output_logits(hidden: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """[N, vocabulary], followed on a GPU by a few columns that have no probability."""
    if hidden.is_cuda and torch.is_autocast_enabled("cuda") and (spare := -len(weight) % ALIGNMENT):
        weight = functional.pad(weight.to(torch.get_autocast_dtype("cuda")), (0, 0, 0, spare))
        bias = functional.pad(bias, (0, spare), value=-torch.inf)
    return functional.linear(hidden, weight, bias)
