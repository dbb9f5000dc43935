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
    # numpy has no bf16, so the scale is multiplied in as the integer with the same bits.
    scale = torch.tensor([1 / (1 - rate)], dtype=x.dtype).view(torch.uint8).numpy().view(f"i{x.element_size()}")
    return x * torch.from_numpy(keep * scale).view(x.dtype).view(x.shape)
