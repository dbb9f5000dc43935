"""Loading BART's weights."""

from pathlib import Path

import torch
from transformers import BartForConditionalGeneration
from transformers.utils import logging as transformers_logging

transformers_logging.disable_progress_bar()


def load_bart(folder: Path) -> BartForConditionalGeneration:
    return BartForConditionalGeneration.from_pretrained(folder, dtype=torch.float32, local_files_only=True)
