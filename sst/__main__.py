"""Transfer sentences with a trained model, score any system's outputs, and build a corpus."""

import argparse
import pkgutil
from collections.abc import Sequence
from pathlib import Path

from sst.data.corpus import LABELS
from sst.errors import run_command
from sst.settings import Pretrained


def count(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("should be at least 1")
    return int(text)


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(prog="python -m sst", description=__doc__)
    commands = top.add_subparsers(required=True, dest="command")

    sub = commands.add_parser("transfer", help="rewrite each line with the given sentiment")
    sub.add_argument("model", type=Path, metavar="MODEL_DIR", help="the model/ folder of a finished bart run")
    sub.add_argument("file", type=Path, nargs="?", metavar="FILE", help="one sentence a line (standard input)")
    sub.add_argument("--to", choices=LABELS, required=True)

    sub = commands.add_parser("score", help="score files with one output for each test sentence")
    sub.add_argument("dataset", type=Path, metavar="DATASET_DIR")
    sub.add_argument("outputs", type=Path, nargs="+", metavar="OUTPUT_FILE")
    sub.add_argument("--json", action="store_true", help="print a list with an object for each file")
    sub.add_argument("--judge", default=Pretrained().judge, metavar="MODEL", help="a hub name or a folder")
    sub.add_argument("--language-model", default=Pretrained().language_model, metavar="MODEL")
    sub.add_argument("--similarity", default=Pretrained().similarity, metavar="MODEL")

    data = commands.add_parser("data", help="make corpora").add_subparsers(required=True, dest="action")
    sub = data.add_parser("build", help="pick strongly polar sentences from raw reviews")
    sub.add_argument("reviews", type=Path, nargs="+", metavar="REVIEWS", help="JSON lines, .csv or .tsv; also as .gz")
    sub.add_argument("--out", type=Path, required=True, metavar="DATASET_DIR", help="a new folder")
    sub.add_argument("--field", metavar="NAME", help="of a review's text (reviewText, text, review_body or review)")
    for split, size in (("train", 100_000), ("dev", 1000), ("test", 1000)):
        sub.add_argument(f"--{split}", type=count, default=size, metavar="N", help=f"sentences of each label ({size})")
    sub.add_argument("--classifier", default="vader", metavar="MODEL", help="vader (default), a hub name or a folder")
    sub.add_argument("--threshold", type=float, help="the least VADER score (0.5), or a model's probability (0.99)")
    sub.add_argument("--seed", type=int, default=0, help="of the sample (0)")
    return top


def main(arguments: Sequence[str] | None = None) -> int:
    options = parser().parse_args(arguments)
    return run_command(lambda: pkgutil.resolve_name(f"sst.commands.{options.command}:run")(options))


if __name__ == "__main__":
    raise SystemExit(main())
