"""Copies of models for inference."""

import copy
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers.pytorch_utils import Conv1D

from sst.hardware import Hardware, native_precision

USUAL_ROWS = 256  # oneDNN picks a weight's layout for a batch size, and then takes any
TINY = 1e-12  # the scale of a row of zeros


class FrozenLinear(nn.Module):
    """A linear layer in the hardware's precision.

    Its weight is laid out for oneDNN once, which torch would do again in every bf16 product on a CPU.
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


class Quantised(NamedTuple):
    """Each token has a scale of its own, so no output depends on its batch."""

    raised: Tensor  # by 128, as oneDNN is fast only with unsigned inputs
    scales: Tensor


class Int8Linear(nn.Module):
    """A CPU's products in 8 bits."""

    def __init__(self, weight: Tensor, bias: Tensor | None, hardware: Hardware) -> None:
        super().__init__()
        sizes = weight.detach().abs()
        # CPUs with bf16 all have VNNI. Others may add two neighbours' products in 16 bits, which hold 255 times 128.
        if native_precision(hardware.device) != "bf16":
            sizes = sizes[:, 1:] + sizes[:, :-1]
        self.scales = sizes.amax(1).clamp_(min=TINY) / 127
        steps = (weight.detach() / self.scales[:, None]).round_()
        self.weight = torch.ops.onednn.qlinear_prepack(steps.to(torch.int8), [USUAL_ROWS, weight.shape[1]])
        self.zero_points = torch.zeros(len(weight), dtype=torch.int64)
        self.offsets = -128 * steps.sum(1) * self.scales  # lowers the inputs again
        self.bias = (torch.zeros(len(weight)) if bias is None else bias.detach()).to(hardware.dtype)

    def quantise(self, x: Tensor) -> Quantised:
        x = x.to(self.bias.dtype)
        largest = torch.maximum(x.amax(-1, keepdim=True), -x.amin(-1, keepdim=True))  # without a copy as large as x
        scales = largest.clamp_(min=TINY).div_(126)  # not 127, which rounding could overshoot
        return Quantised((x / scales).round_().to(torch.int8).view(torch.uint8).add_(128), scales)

    def forward(self, x: Tensor | Quantised) -> Tensor:
        raised, scales = x if isinstance(x, Quantised) else self.quantise(x)
        weights = self.weight, self.scales, self.zero_points, self.offsets
        product = torch.ops.onednn.qlinear_pointwise(raised, 1.0, 0, *weights, 1.0, 0, scales.dtype, "none", [], "")
        return torch.addcmul(self.bias, product, scales, out=product)


def frozen_linear(weight: Tensor, bias: Tensor | None, hardware: Hardware) -> nn.Module:
    return (Int8Linear if hardware.int8 else FrozenLinear)(weight, bias, hardware)


def frozen_copy(module: nn.Module, hardware: Hardware) -> Any:
    replacements = {
        id(layer): frozen_linear(layer.weight.T if isinstance(layer, Conv1D) else layer.weight, layer.bias, hardware)
        for layer in module.modules()
        if isinstance(layer, nn.Linear | Conv1D)
    }
    return copy.deepcopy(module, replacements).to(hardware.device).eval().requires_grad_(False)
