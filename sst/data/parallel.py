"""English sentences and their German translations, in two files that agree line by line."""

import re
from collections.abc import Iterator
from pathlib import Path

from sst.data.text import MAX_SENTENCE_BYTES, read_text, split_lines
from sst.errors import UserError
from sst.files import digest, digest_files

MOSES = {
    "&apos;": "'",
    "&quot;": '"',
    "&amp;": "&",
    "&lt;": "<",
    "&gt;": ">",
    "&#91;": "[",
    "&#93;": "]",
    "&#124;": "|",
}
ESCAPE = re.compile("|".join(MOSES))
PRETRAINING_FILES = ("train.en", "train.de")


def unescape(text: str) -> str:
    """Undo what the Moses tokenizer does to a few characters."""
    return ESCAPE.sub(lambda found: MOSES[found[0]], text)


def aligned_lines(english: Path, german: Path, encoding: str = "utf-8") -> Iterator[tuple[int, str, str]]:
    """Line numbers and pairs. Blank lines count, except at the end."""
    left, right = (split_lines(unescape(read_text(path, encoding)).rstrip()) for path in (english, german))
    if len(left) != len(right):
        raise UserError(f"{english} has {len(left)} lines and {german} has {len(right)}: they must agree line by line")
    return zip(range(1, len(left) + 1), left, right, strict=True)


def read_pretraining(folder: Path) -> list[tuple[str, str]]:
    """Crawled text always has some pairs with an empty or a huge side. They are left out."""
    pairs = [
        (english, german)
        for _, english, german in aligned_lines(folder / PRETRAINING_FILES[0], folder / PRETRAINING_FILES[1])
        if all(side.strip() and len(side.encode()) <= MAX_SENTENCE_BYTES for side in (english, german))
    ]
    if len(pairs) < 2:
        raise UserError(f"{folder} has {len(pairs)} usable sentence pairs, too few to pretrain on")
    return pairs


def pretraining_digest(folder: Path) -> str:
    return digest([digest_files(folder / name) for name in PRETRAINING_FILES])
