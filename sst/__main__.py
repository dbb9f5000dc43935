"""Transfer sentences with a trained model, score and rate any system's outputs, and build or inspect a corpus."""

import argparse
import pkgutil
from collections.abc import Sequence
from pathlib import Path

from sst.commands.options import add_data_options
from sst.errors import run_command
from sst.settings import Pretrained


def count(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("should be at least 1")
    return int(text)


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(prog="python -m sst", description=__doc__)
    commands = top.add_subparsers(required=True, dest="command")

    sub = commands.add_parser("transfer", help="rewrite each line with the given label")
    sub.add_argument("model", type=Path, metavar="MODEL_DIR", help="the model/ folder of an edit-search or bart run")
    sub.add_argument("file", type=Path, nargs="?", metavar="FILE", help="ordinary text, in UTF-8 (standard input)")
    sub.add_argument("--to", required=True, metavar="LABEL", help="negative, positive, or a label of your own dataset")
    sub.add_argument("--strength", type=float, metavar="0..1", help="from changing little to flipping for sure")
    sub.add_argument("--precision", default="auto", help="fp32 gives a run's outputs exactly (auto)")

    sub = commands.add_parser("score", help="score files with one output for each test sentence")
    sub.add_argument("dataset", type=Path, metavar="DATASET", help="a dataset, or the folder of a run on it")
    sub.add_argument("outputs", type=Path, nargs="+", metavar="OUTPUT_FILE")
    sub.add_argument("--references", type=Path, nargs="+", default=[], metavar="FILE", help="more human rewrites")
    sub.add_argument("--json", action="store_true", help="print a list with an object for each file")
    sub.add_argument("--judge", default=Pretrained().judge, metavar="MODEL", help="a hub name or a folder")
    sub.add_argument("--language-model", default=Pretrained().language_model, metavar="MODEL")
    sub.add_argument("--similarity", default=Pretrained().similarity, metavar="MODEL")
    add_data_options(sub)

    ratings = commands.add_parser("ratings", help="human evaluation").add_subparsers(required=True, dest="action")
    sub = ratings.add_parser("make", help="write a blinded rating page, and a CSV for a crowd platform")
    sub.add_argument("systems", type=Path, nargs="+", metavar="SYSTEM", help="a run's folder, or a file of outputs")
    sub.add_argument("--out", type=Path, required=True, metavar="STUDY_DIR", help="a new folder")
    sub.add_argument("--sentences", type=count, default=100, metavar="N", help="half of each label (100)")
    sub.add_argument("--human", action="store_true", help="have the human rewrites rated too")
    sub.add_argument("--seed", type=int, default=0, help="of the sample and the shuffling (0)")
    sub.add_argument("--dataset", type=Path, metavar="DATASET", help="needed if no system is a run's folder")
    add_data_options(sub)
    sub = ratings.add_parser("read", help="sum up the answers, and flag items and raters that disagree")
    sub.add_argument("study", type=Path, metavar="STUDY_DIR")
    sub.add_argument("answers", type=Path, nargs="+", metavar="ANSWERS", help="every CSV file of answers")
    sub.add_argument("--exclude", action="append", default=[], metavar="RATER", help="leave this rater out")

    data = commands.add_parser("data", help="make and inspect corpora").add_subparsers(required=True, dest="action")
    sub = data.add_parser("show", help="print a dataset as it is read: its sizes, or one split's sentences")
    sub.add_argument("dataset", type=Path, metavar="DATASET")
    sub.add_argument(
        "--split", choices=("train", "dev", "test"), help="print its labels and sentences, with a tab between"
    )
    add_data_options(sub)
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
