"""`transfer`: rewrite each line of a file with a trained model, as the lines arrive."""

import codecs
import io
import re
import sys
from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from sst.data.text import not_text
from sst.errors import UserError
from sst.transfer import Transfer

CHUNK_BYTES = 1 << 17
SLOW_CHUNK_BYTES = 1 << 10  # edit search would otherwise be silent for half an hour on a CPU
MAX_LINE = 100_000  # characters
NOT_TEXT = re.compile("[\0\udc80-\udcff]")


def run(options: Namespace) -> int:
    origin = str(options.file or "standard input")
    with options.file.open("rb") if options.file else sys.stdin.buffer as stream:
        transfer = Transfer(options.model, options.precision)
        transfer([], options.to, options.strength)  # refuses a wrong option before waiting for input

        from sst.hardware import keep_freed_memory

        keep_freed_memory()
        for first, lines in _arriving(stream, origin, SLOW_CHUNK_BYTES if transfer.searches else CHUNK_BYTES):
            written = transfer.lines(lines, options.to, options.strength, origin, first)
            sys.stdout.buffer.write("".join(f"{line}\n" for line in written).encode())
            sys.stdout.buffer.flush()
    return 0


def _arriving(stream: Any, origin: str, chunk: int) -> Iterator[tuple[int, list[str]]]:
    """Whatever whole lines can be read without waiting, and the number of the first."""
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder("utf-8-sig")("surrogateescape"), translate=True)
    first, rest, ended = 1, "", False
    while not ended:
        data = stream.read1(chunk)
        ended = not data
        *lines, rest = (rest + decoder.decode(data, ended)).split("\n")
        for number, line in enumerate([*lines, rest], first):
            if NOT_TEXT.search(line):
                raise not_text(origin, number)
            if len(line) > MAX_LINE:
                raise UserError(f"{origin}, line {number}: over the limit of {MAX_LINE:,} characters for a line")
        lines += [rest] * (ended and bool(rest))
        yield first, lines
        first += len(lines)
