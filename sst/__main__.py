"""Transfer sentences with a trained model, and score any system's outputs."""

import argparse
import json
import sys
from collections.abc import Sequence
from pathlib import Path

from tabulate import tabulate

from sst.data import pretrained
from sst.data.corpus import LABELS, read_test
from sst.data.text import decode, read_text, sentence, split_lines
from sst.errors import UserError, run_command
from sst.settings import Pretrained

SCORES = ("accuracy", "bleu", "self_bleu", "perplexity")


def transfer(options: argparse.Namespace) -> int:
    origin = options.file or "standard input"
    text = read_text(options.file) if options.file else decode(sys.stdin.buffer.read(), str(origin))
    lines = [sentence(line, origin, number) for number, line in enumerate(split_lines(text), 1)]
    sentences = list(dict.fromkeys(filter(None, lines)))

    # torch takes seconds to import, so bad input is refused first.
    from sst.hardware import Hardware
    from sst.models.rewriter import Rewriter

    rewriter = Rewriter.load(options.model).freeze(Hardware.detect())
    written = dict(zip(sentences, rewriter(sentences, [LABELS.index(options.to)] * len(sentences)), strict=True))
    sys.stdout.buffer.write("".join(f"{written.get(line, '')}\n" for line in lines).encode())
    return 0


def score(options: argparse.Namespace) -> int:
    test, references = read_test(options.dataset)
    outputs = {path: _outputs(path, len(test)) for path in options.outputs}
    models = [_model(role, getattr(options, role)) for role in ("judge", "language_model")]

    from sst.evaluation.scorer import Scorer
    from sst.hardware import Hardware

    scorer = Scorer(models[0], models[1], Hardware.detect().device)
    rows = [{"file": str(path), **scorer(outputs[path], test, references)} for path in options.outputs]
    if options.json:
        print(json.dumps(rows, indent=1))
    else:
        shown = [{key: row[key] for key in ("file", *SCORES)} for row in rows]
        print(tabulate(shown, "keys", floatfmt=".1f", missingval="n/a", disable_numparse=[0]))
    return 0


def _outputs(path: Path, count: int) -> list[str]:
    """A blank line is an empty output, unless it is one too many at the end."""
    lines = split_lines(read_text(path))
    while len(lines) > count and not lines[-1].strip():
        lines.pop()
    if len(lines) != count:
        raise UserError(f"{path} has {len(lines)} lines for {count} test sentences")
    return lines


def _model(role: str, name: str) -> Path:
    folder = Path(name) if Path(name).is_dir() else pretrained.fetch(name)
    pretrained.check(role, folder)
    return folder


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m sst", description=__doc__)
    commands = parser.add_subparsers(required=True, dest="command")

    sub = commands.add_parser("transfer", help="rewrite each line with the given sentiment")
    sub.add_argument("model", type=Path, metavar="MODEL_DIR", help="the model/ folder of a finished run")
    sub.add_argument("file", type=Path, nargs="?", metavar="FILE", help="one sentence a line (standard input)")
    sub.add_argument("--to", choices=LABELS, required=True)
    sub.set_defaults(run=transfer)

    sub = commands.add_parser("score", help="score files with one output for each test sentence")
    sub.add_argument("dataset", type=Path, metavar="DATASET_DIR")
    sub.add_argument("outputs", type=Path, nargs="+", metavar="OUTPUT_FILE")
    sub.add_argument("--json", action="store_true", help="print a list with an object for each file")
    sub.add_argument("--judge", default=Pretrained().judge, metavar="MODEL", help="a hub name or a folder")
    sub.add_argument("--language-model", default=Pretrained().language_model, metavar="MODEL")
    sub.set_defaults(run=score)

    options = parser.parse_args(arguments)
    return run_command(lambda: options.run(options))


if __name__ == "__main__":
    raise SystemExit(main())
