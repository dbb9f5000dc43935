"""The table of a study that `sst ratings read` has summed up."""

from launch.collect.table import Entry, Table
from sst.data.corpus import LABELS
from sst.files import Record

ASPECTS = ("content", "sentiment", "fluency")  # in the dissertation's order


def ratings_table(study: Record) -> Table:
    systems = study["systems"]
    names = {aspect: aspect for aspect in ASPECTS} | (
        {} if tuple(study["labels"]) == LABELS else {"sentiment": "style"}
    )

    def entry(own: Record, aspect: str) -> Entry:
        mean, error = own[aspect]["mean"], own[aspect]["error"]
        best = len(systems) > 1 and mean == max(each[aspect]["mean"] for each in systems.values())
        return Entry(f"{mean:.2f}" + (f" ± {error:.2f}" if error is not None else ""), best)

    rows = [
        [Entry(name), *(entry(own, aspect) for aspect in ASPECTS), Entry(f"{own['success']:.1f}")]
        for name, own in systems.items()
    ]
    alphas = {names[aspect]: study["agreement"][aspect] for aspect in ASPECTS}
    agreement = ", ".join(f"{'n/a' if alpha is None else f'{alpha:.2f}'} for {name}" for name, alpha in alphas.items())
    caption = (
        f"Ratings from 1 to 5, as the mean ± standard error over {study['sentences']} of {study['sampled']} sampled "
        f"sentences, with {study['ratings_per_item']:.1f} ratings an item by {study['raters']} raters "
        f"({study['left_out']} more left out). Success is the percentage of sentences with a mean of at least 4 on all "
        f"three. Krippendorff's alpha is {agreement}."
    )
    headings = ["System", *(name.capitalize() for name in names.values()), "Success"]
    return Table(f"Human ratings: {study['dataset']}", headings, rows, caption)
