"""Dropout that draws its masks quickly on the CPU."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional


def dropout(x: Tensor, rate: float, training: bool) -> Tensor:
    if not training or rate == 0:
        return x
    if x.device.type != "cpu":
        return functional.dropout(x, rate)
    # torch draws a double for each element, on one thread. Here 64 random bits serve four elements.
    bits = np.random.SFC64(int(torch.randint(2**62, ()))).random_raw(-(-x.numel() // 4))
    keep = torch.from_numpy(bits.view(np.int16))[: x.numel()].view(x.shape).ge_(round(rate * 2**16) - 2**15)
    scale = torch.tensor(1 / (1 - rate), dtype=x.dtype)
    if x.element_size() == keep.element_size():  # the scale's bits, times 0 or 1, are the mask without a conversion
        return x * keep.mul_(scale.view(keep.dtype)).view(x.dtype)
    return x * keep.to(x.dtype).mul_(scale)
