"""`data build` makes a corpus from raw reviews, and `data show` prints one as it is read."""

import sys
from argparse import Namespace
from pathlib import Path

from tqdm import tqdm

from sst.commands.options import data_settings
from sst.data import building, pretrained, selecting
from sst.data.reading import read_corpus
from sst.data.reviews import read_reviews
from sst.errors import UserError
from sst.settings import Pretrained


def run(options: Namespace) -> int:
    return (_build if options.action == "build" else _show)(options)


def _show(options: Namespace) -> int:
    corpus = read_corpus(options.dataset, data_settings(options))
    if options.split:
        split = corpus.splits()[options.split]
        sys.stdout.writelines(f"{corpus.labels[split.labels[row]]}\t{text}\n" for row, text in enumerate(split.texts))
        return 0
    for name, split in corpus.splits().items():
        sizes = " and ".join(f"{split.labels.count(label):,} {own}" for label, own in enumerate(corpus.labels))
        notes = ", held out from train" * (name in corpus.held_out) + ", with references" * bool(
            name == "test" and corpus.references
        )
        print(f"{name}: {sizes}{notes}")
    print(f"digest: {corpus.digest()}")
    return 0


def _build(options: Namespace) -> int:
    for path in options.reviews:
        if not path.exists():
            raise UserError(f"there is no file {path}")
    name, vader = Path(options.classifier).name, options.classifier == "vader"
    threshold = options.threshold if options.threshold is not None else 0.5 if vader else 0.99
    if not 0 < threshold <= 1:
        raise UserError(f"--threshold {threshold}: should be above 0 and at most 1")
    if name == Path(Pretrained().judge).name:
        print("warning: this classifier is the default judge; give sweeps on this corpus another one", file=sys.stderr)
    if vader:
        select = selecting.by_vader(threshold)
    else:
        select = selecting.by_model(pretrained.find("classifier", options.classifier), threshold)

    texts = (text for path in options.reviews for text in read_reviews(path, options.field))
    wanted = {split: getattr(options, split) for split in ("train", "dev", "test")}
    with tqdm(texts, unit=" reviews", unit_scale=True, leave=False, disable=None) as reviews:
        sizes = building.build(reviews, options.out, select, f"{name} at {threshold}", wanted, options.seed)
    print(f"{options.out}: " + ", ".join(f"{sizes[split]:,} {split}" for split in wanted) + " sentences of each label")
    return 0
