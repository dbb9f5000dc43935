"""`transfer`: rewrite each line of a file with a trained model."""

import sys
from argparse import Namespace

from sst.data.corpus import LABELS
from sst.data.text import decode, read_text, sentence, split_lines


def run(options: Namespace) -> int:
    origin = options.file or "standard input"
    text = read_text(options.file) if options.file else decode(sys.stdin.buffer.read(), str(origin))
    lines = [sentence(line, origin, number) for number, line in enumerate(split_lines(text), 1)]
    sentences = list(dict.fromkeys(filter(None, lines)))

    from sst.hardware import Hardware, keep_freed_memory
    from sst.models.rewriter import Rewriter

    keep_freed_memory()
    rewriter = Rewriter.load(options.model).freeze(Hardware.detect())
    written = dict(zip(sentences, rewriter(sentences, [LABELS.index(options.to)] * len(sentences)), strict=True))
    sys.stdout.buffer.write("".join(f"{written.get(line, '')}\n" for line in lines).encode())
    return 0
