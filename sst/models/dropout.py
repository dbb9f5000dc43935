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
    keep = bits.view(np.uint16)[: x.numel()] >= round(rate * 2**16)
    mask = torch.from_numpy(keep.view(np.uint8)).view(x.shape).to(x.dtype)
    return (x * mask).mul_(1 / (1 - rate))
