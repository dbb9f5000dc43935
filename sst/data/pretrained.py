"""Finding, fetching and checking pretrained models, without torch."""

import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from sst.data.corpus import LABELS
from sst.errors import UserError
from sst.settings import Pretrained

# Hub repositories often hold the same weights for several frameworks. Only these are fetched.
WANTED = ["*.json", "*.txt", "*.model", "*.spm", "*.safetensors"]
OLDER_WEIGHTS = "pytorch_model*.bin"  # for models that have no others; torch reads nothing but tensors from them
UNWANTED = ["*/*"]


def is_path(name: str) -> bool:
    return Path(name).is_absolute()


def fetch(name: str) -> Path:
    """The folder of a hub model, downloaded if the cache lacks it. A path stands for itself."""
    if is_path(name):
        return Path(name)
    from huggingface_hub import snapshot_download  # slow to import, and most commands never get here

    def snapshot(offline: bool) -> Path:
        download = partial(snapshot_download, name, ignore_patterns=UNWANTED, local_files_only=offline)
        folder = Path(download(allow_patterns=WANTED))
        return folder if any(folder.glob("*.safetensors")) else Path(download(allow_patterns=[OLDER_WEIGHTS]))

    try:
        if _is_whole(cached := snapshot(offline=True)):
            return cached
    except (OSError, ValueError):
        pass
    try:
        return snapshot(offline=False)
    except Exception as error:  # the hub client raises errors of several libraries, with no common base
        reason = str(error).strip().splitlines()[0]
        raise UserError(f"{name!r} is not a folder, and fetching it from the hub failed: {reason}") from error


def find(role: str, name: str, labels: Sequence[str] = LABELS) -> Path:
    """A model that was named on a command line, where a folder may be relative."""
    folder = Path(name) if Path(name).is_dir() else fetch(name)
    check(role, folder, labels)
    return folder


def check(role: str, folder: Path, labels: Sequence[str] = LABELS) -> None:
    """Refuse now what would otherwise fail after hours in the queue, or after training."""
    if role == "word_vectors":
        if not folder.is_file():
            raise UserError(f"pretrained.word_vectors: {folder} is not a file")
    elif not _is_whole(folder):
        raise UserError(f"pretrained.{role}: {folder} needs config.json, weights and a tokenizer")
    elif role == "bart" and (kind := _config(folder).get("model_type")) != "bart":
        raise UserError(f"pretrained.bart: {folder} holds a {kind} model, not a BART")
    elif role == "translator" and not _config(folder).get("is_encoder_decoder"):
        raise UserError(f"pretrained.translator: {folder} holds no sequence-to-sequence model")
    elif role in ("judge", "classifier"):
        label_numbers(folder, labels)


def label_numbers(folder: Path, labels: Sequence[str]) -> list[int]:
    """A classifier's own number for each of our labels."""
    numbers = {name.lower(): int(number) for number, name in _config(folder).get("id2label", {}).items()}
    if not numbers.keys() >= set(labels):
        raise UserError(f"the classifier in {folder} has labels {sorted(numbers)}, not {' and '.join(labels)}")
    return [numbers[label] for label in labels]


def has_judge(name: str, labels: Sequence[str]) -> bool:
    """The default judge knows only sentiment."""
    return tuple(labels) == LABELS or name != Pretrained().judge


def _is_whole(folder: Path) -> bool:
    patterns = ["config.json"], ["*.safetensors", OLDER_WEIGHTS], ["tokenizer.json", "vocab.*", "*.model"]
    return all(any(any(folder.glob(pattern)) for pattern in choices) for choices in patterns)


def _config(folder: Path) -> dict[str, Any]:
    return json.loads((folder / "config.json").read_bytes())
