import csv

import pytest

from sst import files
from sst.__main__ import main
from sst.data.corpus import DEMO, LABELS
from sst.data.reading import read_eval_set
from sst.ratings import ASPECTS, wording
from sst.ratings.answers import Item
from sst.ratings.summary import agreement

RIGHT = [right for *_, right in wording.quiz(LABELS)]


def ratings(*words):
    return main(["ratings", *map(str, words)])


@pytest.fixture
def study(finished, tmp_path):
    """Of a run, the human rewrites and a system that writes only formulas and markup."""
    (tmp_path / "secret.txt").write_text("=1+1 </script><img src=x onerror=alert(1)>\n" * 100)
    assert (
        ratings("make", finished, tmp_path / "secret.txt", "--human", "--sentences", 6, "--out", tmp_path / "study")
        == 0
    )
    return tmp_path / "study"


def tasks(study):
    return list(csv.DictReader((study / "tasks.csv").read_text().splitlines()))


def crowd_results(study, scores, **extra):
    """Each rater gives the formula one score, and the rest another."""
    rows = [
        {"WorkerId": rater, "Input.task": task["task"], **extra}
        | {f"Answer.{aspect}_{slot}": own["=" in task[f"output_{slot}"]] for slot in (1, 2, 3) for aspect in ASPECTS}
        for rater, own in scores.items()
        for task in tasks(study)
    ]
    with (path := study.parent / "batch.csv").open("w") as file:
        csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
    return path


def test_a_study_is_balanced_blinded_and_shuffled(study, finished):
    rows, key, test = tasks(study), files.read_record(study / "key.json"), read_eval_set(DEMO)
    assert sorted(row["target"] for row in rows) == ["negative"] * 3 + ["positive"] * 3
    assert len({tuple(task["systems"]) for task in key["tasks"].values()}) > 1
    for row, task in zip(rows, key["tasks"].values(), strict=True):
        assert row[f"output_{task['systems'].index('human') + 1}"] == test.references[0][task["line"] - 1].replace(
            " .", "."
        ).replace(" ,", ",").replace(" !", "!")
        assert row[f"output_{task['systems'].index('secret') + 1}"].startswith("'=1+1")
    assert not any(
        name in (study / file).read_text() for name in ("secret", "rationale") for file in ("page.html", "tasks.csv")
    )
    assert ratings("make", finished, "--out", study) == 1 and files.read_record(study / "key.json") == key


def test_a_rater_who_disagrees_is_flagged_and_the_table_reaches_the_collector(study, lab, finish, capsys):
    path = crowd_results(
        study, {"first": (5, 1), "second": (4, 1), "third": (5, 1), "fourth": (5, 2), "reversed": (1, 5)}
    )
    assert ratings("read", study, path, path) == 0
    printed = capsys.readouterr().out
    assert "reversed is" in printed and "first is" not in printed and "54 items" in printed
    assert ratings("read", study, path, "--exclude", "reversed") == 0 and "0 items" in capsys.readouterr().out
    found = files.read_record(study / "ratings.json")
    assert found["systems"]["secret"]["content"]["mean"] == 1.25 and found["agreement"]["content"] > 0.9

    finish("--only", "seed=1")
    lab("collect", "--ratings", study, "--out", lab.folder / "out")
    table = (lab.folder / "out/tables/human-ratings-demo.csv").read_text()
    assert "human,4.75,0.00,4.75,0.00,4.75,0.00,100.0" in table and "secret,1.25," in table


@pytest.mark.parametrize(
    ("scores", "extra", "message"),
    [
        ((6, 1), {}, "line 2: '6' is not a whole number from 1 to 5"),
        ((5, 1), {"Input.task": "task-000000-1"}, "is no task of this study"),
        ((5, 1), {"WorkerId": ""}, "no rater"),
        ((5, 1), {f"quiz_{n}": 1 for n in range(1, 6)}, "after leaving out 1 raters"),
        ((5, 1), {"AssignmentStatus": "Rejected"}, "no task has all its ratings"),
    ],
)
def test_bad_answers_are_named(study, capsys, scores, extra, message):
    assert ratings("read", study, crowd_results(study, {"first": scores}, **extra)) == 1
    assert message in capsys.readouterr().err


def test_agreement_is_krippendorffs_alpha():
    """The worked example of his "Computing Krippendorff's Alpha-Reliability", where 0 stands for no rating."""
    table = {"a": "123321412000", "b": "123322412503", "c": "033323422510", "d": "123324412510"}
    given = {
        Item(str(at), "", "content"): {k: int(v[at]) for k, v in table.items() if v[at] != "0"} for at in range(12)
    }
    assert agreement(given, "content") == pytest.approx(0.849, abs=1e-3)


def test_a_rater_goes_from_the_quiz_to_a_download_in_a_browser(study, browser, tmp_path):
    def start(name, quiz=()):
        browser.goto((study / "page.html").as_uri())
        browser.fill("[name=rater]", name)
        browser.click("#start button")
        for number, answer in enumerate(quiz, 1):
            browser.check(f"[name=quiz_{number}][value='{answer}']")
        if quiz:
            browser.click("#quiz button")

    def rate():
        for rewrite in browser.locator(".rewrite").all():
            for choice in rewrite.locator(f"[value='{2 if 'onerror' in rewrite.inner_text() else 5}']").all():
                choice.evaluate("input => input.click()")
        browser.click("#next")

    start("careless", [1] * 5)
    assert browser.is_visible("#failed")
    start('="careful", one', RIGHT)
    browser.click("#next")
    assert browser.inner_text("#task h2") == "Task 1 of 6"  # nothing is rated yet
    rate()
    start('="careful", one')
    assert browser.inner_text("#task h2") == "Task 2 of 6"
    rate()
    with browser.expect_download() as download:
        browser.click("#download")
    download.value.save_as(path := tmp_path / download.value.suggested_filename)
    assert ratings("read", study, path) == 0 and "\"'=" in path.read_text()
    found = files.read_record(study / "ratings.json")
    assert (
        found["sentences"],
        found["systems"]["secret"]["fluency"]["mean"],
        found["systems"]["human"]["success"],
    ) == (2, 2, 100)
