"""`ratings make` and `ratings read`: ask people about outputs, and sum up what they say."""

from argparse import Namespace
from pathlib import Path

from tabulate import tabulate

from sst import exports, files
from sst.commands.options import data_settings
from sst.data.reading import read_eval_set
from sst.data.text import read_outputs
from sst.errors import UserError, unknown
from sst.ratings import ASPECTS, KEY, SUMMARY, study, summary
from sst.ratings.answers import read_answers


def run(options: Namespace) -> int:
    return (_make if options.action == "make" else _read)(options)


def _make(options: Namespace) -> int:
    runs = {path: files.read_record(path / "metrics.json")["experiment"] for path in options.systems if path.is_dir()}
    if not (origin := options.dataset or next(iter(runs), None)):
        raise UserError("with only files of outputs, name their test set with --dataset")
    test = read_eval_set(origin, data_settings(options))
    systems: dict[str, list[str]] = {}
    for path in options.systems:
        if path in runs and read_eval_set(path).sources != test.sources:
            raise UserError(f"{path} has other test sentences than {origin}")
        name = "{method} {noise} seed {seed}".format(**runs[path]) if path in runs else path.stem
        systems[f"{name} ({path})" if name in [*systems, "human"] else name] = read_outputs(
            path / "outputs.txt" if path in runs else path, len(test.sources)
        )
    if options.human:
        if not test.references:
            raise UserError(f"--human: {origin} has no human rewrites")
        systems["human"] = test.references[0]
    dataset = next((run["dataset"] for run in runs.values()), origin.resolve().stem)
    study.make(dataset, test, systems, options.sentences, options.seed, options.out)
    print(f"{options.sentences} tasks of {len(systems)} outputs are in {options.out}.")
    print(f"Give raters page.html, or a crowd platform tasks.csv and instructions.txt. Keep {KEY} to yourself.")
    return 0


def _read(options: Namespace) -> int:
    folder: Path = options.study
    if not (folder / KEY).is_file():
        raise UserError(f"{folder} has no {KEY}: give the folder that `ratings make` wrote")
    key = files.read_record(folder / KEY)
    answers = read_answers(options.answers, key)
    for rater in options.exclude:
        if rater not in answers.raters:
            raise unknown("rater", rater, answers.raters)
    left_out = answers.failed | set(options.exclude)
    if not (ratings := answers.without(left_out)) or not (found := summary.summary(ratings, key))["sentences"]:
        raise UserError(f"no task has all its ratings, after leaving out {len(left_out)} raters")

    disputed = [
        [item.task, key["tasks"][item.task]["line"], item.system, item.aspect, round(spread, 2), rater, rating]
        for item, spread in summary.disputed_items(ratings).items()
        for rater, rating in ratings[item].items()
    ]
    header = ["task", "test_line", "system", "aspect", "standard_deviation", "rater", "rating"]
    files.write_text(folder / "disputed.csv", exports.spreadsheet([header, *disputed]))
    files.write_record(folder / SUMMARY, found | {"left_out": len(left_out)})

    rows = [[name, *(own[aspect]["mean"] for aspect in ASPECTS)] for name, own in found["systems"].items()]
    rows.append(["(agreement: Krippendorff's alpha)", *found["agreement"].values()])
    print(tabulate(rows, ["system", *ASPECTS], floatfmt=".2f", missingval="n/a", disable_numparse=[0]))
    print(f"{found['sentences']} of {found['sampled']} sentences, by {found['raters']} raters.")
    print(f"{found['disputed']} items have a deviation over {summary.DISAGREEMENT}: see {folder / 'disputed.csv'}")
    for rater in sorted(answers.failed):
        print(f"{rater} failed the quiz, and is left out.")
    for (rater, aspect), spread in summary.dissenting_raters(ratings).items():
        print(f"{rater} is {spread:.2f} from the others on {aspect}. Read those ratings; --exclude leaves a rater out.")
    print(f"For the tables, give `launch collect` --ratings {folder}")
    return 0
