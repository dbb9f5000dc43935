"""What the ratings say of the systems, and of the raters."""

import math
import statistics
from collections import defaultdict
from collections.abc import Mapping, Sequence

from nltk.metrics import interval_distance
from nltk.metrics.agreement import AnnotationTask

from sst.files import Record
from sst.ratings import ASPECTS
from sst.ratings.answers import Item

type Ratings = Mapping[Item, Mapping[str, int]]

DISAGREEMENT = 1.5  # a standard deviation
FEWEST_SHARED = 5  # items, before a rater can be said to disagree
GOOD = 4


def summary(ratings: Ratings, key: Record) -> Record:
    """It names no rater. A sentence counts once however many rated it, and only if every system has its ratings."""
    whole = [
        task
        for task in key["tasks"]
        if all(Item(task, s, aspect) in ratings for s in key["systems"] for aspect in ASPECTS)
    ]
    systems: dict[str, Record] = {}
    for system in key["systems"] if whole else ():
        means = {a: [statistics.fmean(ratings[Item(task, system, a)].values()) for task in whole] for a in ASPECTS}
        systems[system] = {aspect: _mean_and_error(values) for aspect, values in means.items()}
        systems[system]["success"] = 100 * statistics.fmean(
            min(each) >= GOOD for each in zip(*means.values(), strict=True)
        )
    return {
        "dataset": key["dataset"],
        "labels": key["labels"],
        "sampled": len(key["tasks"]),
        "sentences": len(whole),
        "raters": len({rater for own in ratings.values() for rater in own}),
        "ratings_per_item": statistics.fmean(map(len, ratings.values())),
        "agreement": {aspect: agreement(ratings, aspect) for aspect in ASPECTS},
        "disputed": len(disputed_items(ratings)),
        "systems": systems,
    }


def agreement(ratings: Ratings, aspect: str) -> float | None:
    """Krippendorff's alpha for an interval scale. It has no value without shared items and some variety."""
    shared = [own for item, own in ratings.items() if item.aspect == aspect and len(own) > 1]
    data = [(rater, index, rating) for index, own in enumerate(shared) for rater, rating in own.items()]
    return AnnotationTask(data, interval_distance).alpha() if len({rating for *_, rating in data}) > 1 else None


def disputed_items(ratings: Ratings) -> dict[Item, float]:
    spreads = {item: statistics.stdev(own.values()) for item, own in ratings.items() if len(own) > 1}
    return {item: spread for item, spread in spreads.items() if spread > DISAGREEMENT}


def dissenting_raters(ratings: Ratings) -> dict[tuple[str, str], float]:
    """Raters and aspects, with the root mean square of their distance from the other raters' mean."""
    squares = defaultdict(list)
    for item, own in ratings.items():
        for rater, rating in own.items() if len(own) > 1 else ():
            squares[rater, item.aspect].append((rating - (sum(own.values()) - rating) / (len(own) - 1)) ** 2)
    spreads = {who: math.sqrt(statistics.fmean(each)) for who, each in squares.items() if len(each) >= FEWEST_SHARED}
    return {who: spread for who, spread in sorted(spreads.items()) if spread > DISAGREEMENT}


def _mean_and_error(values: Sequence[float]) -> Record:
    error = statistics.stdev(values) / math.sqrt(len(values)) if len(values) > 1 else None
    return {"mean": statistics.fmean(values), "error": error}
