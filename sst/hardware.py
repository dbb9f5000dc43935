"""The device to run on, and the precision that suits it."""

import copy
import ctypes
import platform
from dataclasses import dataclass
from typing import Any

import torch
from torch import nn

from sst.errors import UserError

DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    precision: str

    @classmethod
    def detect(cls, precision: str = "auto") -> "Hardware":
        device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        if precision == "fp16" and device.type == "cpu":
            raise UserError('precision = "fp16" needs a GPU, and this machine shows none')
        return cls(device, native_precision(device) if precision == "auto" else precision)

    @property
    def dtype(self) -> torch.dtype:
        return DTYPES[self.precision]

    @property
    def token_budget(self) -> int:
        """Source tokens in a batch when there are no gradients to keep."""
        return 16384 if self.device.type == "cuda" else 4096

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, self.dtype, enabled=self.precision != "fp32")

    def frozen_copy(self, module: nn.Module) -> Any:
        """A copy for inference, with its linear layers already in the precision that autocast would give them."""
        cast = {
            id(weight): nn.Parameter(weight.detach().to(self.device, self.dtype, copy=True))
            for layer in module.modules()
            if isinstance(layer, nn.Linear)
            for weight in layer.parameters()
        }
        return copy.deepcopy(module, cast).to(self.device).eval().requires_grad_(False)

    def describe(self) -> str:
        if self.device.type == "cuda":
            return f"{torch.cuda.get_device_name(self.device)}, {self.precision}"
        kind = f"{platform.machine()} CPU ({torch.backends.cpu.get_cpu_capability()})"
        return f"{kind}, {torch.get_num_threads()} threads, {self.precision}"


def native_precision(device: torch.device) -> str:
    if device.type == "cuda":
        # torch.cuda.is_bf16_supported() also says yes on a V100, which only emulates bf16.
        generation, _ = torch.cuda.get_device_capability(device)
        return "bf16" if generation >= 8 else "fp16" if generation == 7 else "fp32"
    return "bf16" if torch.cpu._is_avx512_bf16_supported() else "fp32"


def keep_freed_memory() -> None:
    """Stop glibc from returning large blocks to the kernel, which makes every step fault its gradients in again."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_max = -1, -4  # from malloc.h
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(trim_threshold, 2**31 - 1)
        mallopt(mmap_max, 0)
