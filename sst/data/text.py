"""Text files as lines."""

import re
from pathlib import Path

from sst.errors import UserError

MAX_FILE_BYTES = 2 * 1024**3
MAX_SENTENCE_BYTES = 1000  # BART reads 1,024 tokens, and no token is shorter than a byte

CLITIC = re.compile(r" ?' ?(?=(?:s|t|m|d|ve|re|ll)\b)")
SPACE_TO_DROP = re.compile(r" (?=n't|[.,!?;:])")
NOT_ALPHANUMERIC = re.compile(r"[\W_]+")


def check_size(path: Path) -> None:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise UserError(f"{path} is over the limit of {MAX_FILE_BYTES // 1024**3} GiB")


def read_text(path: Path, encoding: str = "utf-8") -> str:
    """Without a byte-order mark, and with any line ending as a newline."""
    try:
        check_size(path)
        text = path.read_text(encoding)
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeError as error:
        before = path.read_bytes()[: getattr(error, "start", 0)].decode(encoding, "replace")
        raise not_text(path, len(re.findall(r"\r\n?|\n", before)) + 1, encoding) from None
    if (fault := text.find("\0")) >= 0:  # UTF-16 without a mark is valid UTF-8, but full of these
        raise not_text(path, text.count("\n", 0, fault) + 1, encoding)
    return text.replace("\ufeff", "")


def not_text(origin: str | Path, line: int, encoding: str = "utf-8") -> UserError:
    advice = "save it as UTF-8, or for a dataset name its encoding in data.encoding"
    return UserError(f"{origin}, line {line}: not {encoding.upper()} text; {advice}")


def split_lines(text: str) -> list[str]:
    """Unlike str.splitlines, this leaves form feeds and Unicode separators inside their line."""
    return text.removesuffix("\n").split("\n") if text else []


def sentence(text: str, origin: str | Path, line: int) -> str:
    """Words with one space between them."""
    text = " ".join(text.split())
    if len(text) * 4 > MAX_SENTENCE_BYTES and (size := len(text.encode())) > MAX_SENTENCE_BYTES:
        raise UserError(f"{origin}, line {line}: {size} bytes, over the limit of {MAX_SENTENCE_BYTES} for a sentence")
    return text


def rejoined(text: str) -> str:
    """With clitics and punctuation rejoined, so that tokenised and plain text come out alike."""
    return SPACE_TO_DROP.sub("", CLITIC.sub("'", " ".join(text.split())))


def normalise(text: str) -> str:
    return rejoined(text.lower())


def likeness(text: str) -> str:
    """The same for sentences that differ only in case, spacing and punctuation."""
    return NOT_ALPHANUMERIC.sub("", text.lower()) or text


def read_outputs(path: Path, count: int) -> list[str]:
    """A line for each test sentence. A blank one is an empty output, unless it is one too many at the end."""
    lines = split_lines(read_text(path))
    while len(lines) > count and not lines[-1].strip():
        lines.pop()
    if len(lines) != count:
        raise UserError(f"{path} has {len(lines)} lines for {count} test sentences")
    return lines
