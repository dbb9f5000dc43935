"""Loading transformers' models from a folder."""

from pathlib import Path
from typing import Any

import torch
from transformers import BartForConditionalGeneration
from transformers.utils import logging as transformers_logging

transformers_logging.disable_progress_bar()


def load_model(kind: Any, folder: Path) -> Any:
    """With `use_kernels`, a model would fetch code from the hub once it is on a GPU, and fail without a network."""
    return kind.from_pretrained(folder, dtype=torch.float32, local_files_only=True, use_kernels=False)


def load_bart(folder: Path) -> BartForConditionalGeneration:
    return load_model(BartForConditionalGeneration, folder)
