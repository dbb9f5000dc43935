"""`data build`: make a corpus from raw reviews."""

import sys
from argparse import Namespace
from pathlib import Path

from tqdm import tqdm

from sst.data import building, pretrained, selecting
from sst.data.reviews import read_reviews
from sst.errors import UserError
from sst.settings import Pretrained


def run(options: Namespace) -> int:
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
