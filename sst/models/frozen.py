"""Copies of models for inference."""

import copy
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers.pytorch_utils import Conv1D

from sst.hardware import Hardware

USUAL_ROWS = 256  # oneDNN picks a weight's layout for a batch size, and then takes any


class FrozenLinear(nn.Module):
    """A linear layer in the hardware's precision.

    On a CPU, its weight is laid out for oneDNN once, which torch would do again in every bf16 product. In fp32,
    torch would use MKL, which takes twice as long on AMD's processors.
    """

    def __init__(self, weight: Tensor, bias: Tensor | None, hardware: Hardware) -> None:
        super().__init__()
        self.weight = weight.detach().to(hardware.device, hardware.dtype, copy=True)
        self.bias = None if bias is None else bias.detach().to(hardware.device, hardware.dtype, copy=True)
        if hardware.uses_onednn:
            self.weight = torch.ops.mkldnn._reorder_linear_weight(self.weight.contiguous(), USUAL_ROWS)

    def forward(self, x: Tensor) -> Tensor:
        x = x.to(self.weight.dtype)
        if self.weight.is_mkldnn:
            return torch.ops.mkldnn._linear_pointwise(x, self.weight, self.bias, "none", [], "")
        return functional.linear(x, self.weight, self.bias)


def frozen_copy(module: nn.Module, hardware: Hardware) -> Any:
    replacements = {
        id(layer): FrozenLinear(layer.weight.T if isinstance(layer, Conv1D) else layer.weight, layer.bias, hardware)
        for layer in module.modules()
        if isinstance(layer, nn.Linear | Conv1D)
    }
    return copy.deepcopy(module, replacements).to(hardware.device).eval().requires_grad_(False)
