"""Text files as lines."""

import re
from pathlib import Path

from sst.errors import UserError

MAX_FILE_BYTES = 2 * 1024**3
MAX_SENTENCE_BYTES = 1000  # BART reads 1,024 tokens, and no token is shorter than a byte

CLITIC = re.compile(r" ?' ?(?=(?:s|t|m|d|ve|re|ll)\b)")
SPACE_TO_DROP = re.compile(r" (?=n't|[.,!?;:])")


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise UserError(f"{path} is over the limit of {MAX_FILE_BYTES // 1024**3} GiB")
        return decode(path.read_bytes(), str(path))
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from error


def decode(data: bytes, origin: str) -> str:
    """UTF-8 text, without a byte-order mark and with any line ending as a newline."""
    data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    try:
        text = data.decode("utf-8")
    except UnicodeDecodeError as error:
        fault = error.start
    else:
        fault = data.find(b"\0")  # UTF-16 without a mark is valid UTF-8, but full of these
        if fault < 0:
            return text.replace("\ufeff", "")
    line = data.count(b"\n", 0, fault) + 1
    raise UserError(f"{origin}, line {line}: not UTF-8 text; save it as UTF-8")


def split_lines(text: str) -> list[str]:
    """Unlike str.splitlines, this leaves form feeds and Unicode separators inside their line."""
    return text.removesuffix("\n").split("\n") if text else []


def sentence(text: str, origin: str | Path, line: int) -> str:
    """Words with one space between them."""
    text = " ".join(text.split())
    if len(text) * 4 > MAX_SENTENCE_BYTES and (size := len(text.encode())) > MAX_SENTENCE_BYTES:
        raise UserError(f"{origin}, line {line}: {size} bytes, over the limit of {MAX_SENTENCE_BYTES} for a sentence")
    return text


def normalise(text: str) -> str:
    """Lower case with clitics and punctuation rejoined, so that tokenised and plain text come out alike."""
    return SPACE_TO_DROP.sub("", CLITIC.sub("'", " ".join(text.lower().split())))
