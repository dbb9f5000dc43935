"""The device to run on, and the precision that suits it."""

import ctypes
import platform
import re
from dataclasses import dataclass, replace

import torch

from sst.errors import UserError

DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    precision: str
    replays: bool = False  # training steps, as CUDA graphs
    int8: bool = False  # a frozen model's products; `precision` is then of what lies between them
    bulk: bool = False  # whether a frozen model's products will have hundreds of rows

    @classmethod
    def detect(cls, precision: str = "auto", cuda_graphs: bool = True) -> "Hardware":
        device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        if precision == "fp16" and device.type == "cpu":
            raise UserError('precision = "fp16" needs a GPU, and this machine shows none')
        if device.type == "cuda":
            _check_kernels(device)
        # cuDNN plans its attention anew for each shape, which takes ten times as long as a step on short sentences.
        torch.backends.cuda.enable_cudnn_sdp(False)
        precision = native_precision(device) if precision == "auto" else precision
        return cls(device, precision, cuda_graphs and device.type == "cuda")

    def quantised(self) -> "Hardware":
        """With int8 products, on a CPU that has fast ones."""
        return replace(self, int8=self.device.type == "cpu" and _instructions() in ("AVX2", "AVX512"))

    @property
    def dtype(self) -> torch.dtype:
        return DTYPES[self.precision]

    @property
    def token_budget(self) -> int:
        """Source tokens in a batch when there are no gradients to keep."""
        return 16384 if self.device.type == "cuda" else 4096

    @property
    def uses_onednn(self) -> bool:
        """In fp32, torch would use MKL. That is slow on few rows, and leaves AMD's AVX-512 unused."""
        if self.device.type != "cpu" or not torch.backends.mkldnn.is_available():
            return False
        if self.precision == "fp32":
            return not (self.bulk and _instructions() == "AVX2")
        return torch.ops.mkldnn._is_mkldnn_bf16_supported()

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, self.dtype, enabled=self.precision != "fp32")

    def describe(self) -> str:
        if self.device.type == "cuda":
            return f"{torch.cuda.get_device_name(self.device)}, {self.precision}" + ", CUDA graphs" * self.replays
        kind, threads = f"{platform.machine()} CPU ({_instructions()})", torch.get_num_threads()
        return f"{kind}, {threads} thread{'s' * (threads > 1)}, {self.precision}"


def _instructions() -> str:
    return torch.backends.cpu.get_cpu_capability()


def _check_kernels(device: torch.device) -> None:
    """torch offers a GPU that it has no kernels for, and fails at the first operation."""
    major, minor = torch.cuda.get_device_capability(device)
    built = [int(number) for number in re.findall(r"sm_(\d+)", " ".join(torch.cuda.get_arch_list()))]
    if 10 * major + minor < min(built, default=0):
        raise UserError(
            f"the {torch.cuda.get_device_name(device)} is too old for torch {torch.__version__}: "
            "install env/requirements-lengau.txt, which supports the V100"
        )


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


def return_freed_memory() -> None:
    """Between stages, whose blocks differ too much in size for one to reuse another's."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
