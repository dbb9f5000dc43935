import csv
import io
import json
import unicodedata

import pytest
import tiny

from sst import files
from sst.__main__ import main
from sst.data.corpus import DEMO
from sst.data.reading import read_corpus
from sst.data.text import likeness
from sst.errors import UserError
from sst.settings import Data

ROWS = [(f'Kindly note item {n}; it isn\'t "naïve", is it?', "formal") for n in range(30)]
ROWS += [(f"yo check #{n}, lol!!", "informal") for n in range(30)]


def table(rows=ROWS, header=("text", "label"), **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([header, *rows])
    return text.getvalue()


def saved(folder, content, encoding="utf-8"):
    for name, text in content.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode(encoding))
    return folder


@pytest.fixture
def clean(tmp_path):
    return read_corpus(saved(tmp_path, {"clean.csv": table()}) / "clean.csv")


def test_any_two_labels_are_read_as_tokens_with_their_case(clean):
    assert (clean.labels, clean.held_out, clean.references) == (("formal", "informal"), ("test", "dev"), None)
    assert [split.labels.count(0) for split in clean.splits().values()] == [24, 3, 3]
    assert (
        'Kindly note item 7 ; it is n\'t " naïve " , is it ?' in clean.train.texts + clean.dev.texts + clean.test.texts
    )


@pytest.mark.parametrize(
    "content",
    [
        {"a.csv": "\ufeffMy survey\r\n\r\n" + table(delimiter=";", header=(" Text", "LABEL")) + ";\r\n\r\n"},
        {"a.CSV": table([(label.title(), 1, f" {text} ") for text, label in ROWS], ("Style", "id", "Sentence"))},
        {"a.csv": unicodedata.normalize("NFD", table()).replace("'", "\u2019")},
        {"a.tsv": table(delimiter="\t"), "README.txt": "about"},
        {"a.tsv": "text\tlabel\n" + "".join(f"{text}\t{label}\n" for text, label in ROWS)},
        {"a.jsonl": "\n\n".join(json.dumps({"Label": label, "text": text}) for text, label in ROWS)},
        {
            f"{own.title()}.txt": "\r\n\r\n".join(text for text, label in ROWS if label == own)
            for own in ("formal", "informal")
        },
    ],
)
def test_how_it_was_saved_changes_nothing(tmp_path, clean, content):
    assert read_corpus(saved(tmp_path / "other", content)) == clean


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
@pytest.mark.parametrize(
    "content",
    [{"a.csv": table()}, {"formal.txt": "naïve\n" + "\n".join("abcdefghij"), "informal.txt": "\n".join("klmnopqrst")}],
)
def test_another_encoding_is_refused_until_it_is_named(tmp_path, content, encoding):
    folder = saved(tmp_path / "other", content, encoding)
    with pytest.raises(UserError, match=r"line [12]: not UTF-8.*data\.encoding"):
        read_corpus(folder)
    assert read_corpus(folder, Data(encoding=encoding)) == read_corpus(saved(tmp_path / "plain", content))


def test_held_out_sentences_leave_no_copy_behind_whatever_the_order(tmp_path, clean):
    repeated = (
        ROWS[::-1] + [(text.upper(), label) for text, label in ROWS] + [(text, "formal") for text, _ in ROWS[30:40]]
    )
    corpus = read_corpus(saved(tmp_path / "other", {"a.csv": table(repeated)}))
    train, dev, test = ({likeness(text) for text in split.texts} for split in corpus.splits().values())
    assert not (train & dev or train & test or dev & test) and len(train | dev | test) == len(ROWS)
    assert read_corpus(saved(tmp_path / "reversed", {"a.csv": table(ROWS[::-1])})).test == clean.test


def test_given_splits_and_references_are_kept(tmp_path):
    test = [("Good day.", "formal", "hi!"), ("hi!", "informal", "Good day.")]
    layouts = {
        "files": {"train.csv": table(), "test.csv": table(test, ("text", "label", "reference"))},
        "column": {
            "a.csv": table(
                [(*row, "", "Train") for row in ROWS] + [(*row, "test") for row in test],
                ("text", "label", "reference", "split"),
            )
        },
        "texts": {f"test/{label}.txt": f"{text}\t{rewrite}" for text, label, rewrite in test}
        | {
            f"train/{own}.txt": "\n".join(text for text, label in ROWS if label == own)
            for own in ("formal", "informal")
        },
    }
    first, *others = (read_corpus(saved(tmp_path / name, content)) for name, content in layouts.items())
    assert (first.test.texts, first.references, first.held_out) == (
        ["Good day .", "hi !"],
        ["hi !", "Good day ."],
        ("dev",),
    )
    assert others == [first, first]


def test_two_of_many_labels_can_be_picked_and_named(tmp_path):
    path = (
        saved(tmp_path, {"a.csv": table([(f"review {n}", 1 + n % 5) for n in range(100)], ("body", "stars"))}) / "a.csv"
    )
    corpus = read_corpus(path, Data(text_column="Body", label_column="stars", labels={"pos": [4, 5], "neg": ["1"]}))
    assert corpus.labels == ("negative", "positive") and (corpus.train.labels.count(0), len(corpus.train)) == (16, 48)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"a.csv": table([*ROWS, ("Hello.", "fromal")])}, "line 62: a third label, 'fromal'"),
        ({"a.csv": table([*ROWS, ("Hello.", "")])}, "line 62: a sentence has no label"),
        ({"a.csv": table([("word " * 300, "formal")])}, "line 2: 1499 bytes, over the limit of 1000"),
        ({"a.csv": table(ROWS[:30])}, "only the label 'formal'"),
        ({"a.csv": table(ROWS[25:])}, "5 distinct sentences labelled 'formal'"),
        ({"a.csv": table(header=("text", "kind"))}, "no column called label.*data.label_column"),
        ({"a.csv": table(header=("text", "label", "Text"))}, "two columns are called text"),
        ({"a.csv": table([])}, "has no sentences"),
        ({"a.csv": table(), "b.csv": table()}, "keep one table"),
        ({"a.jsonl": '{"body": "x", "label": 1}'}, "line 1: no column called text"),
        ({"a.csv": table([("x", "formal", "later")], ("text", "label", "split"))}, "line 2: the split 'later'"),
        (
            {
                "train.csv": table(),
                "test.csv": table([("a", "formal", "b"), ("c", "informal", "")], ("text", "label", "reference")),
            },
            "line 3: this test sentence has no reference",
        ),
        ({"notes.md": ""}, "has no table"),
    ],
)
def test_a_fault_is_named(tmp_path, content, message):
    with pytest.raises(UserError, match=message):
        read_corpus(saved(tmp_path, content))


def test_show_prints_what_was_read(tmp_path, capsys):
    path = str(saved(tmp_path, {"a.csv": table()}) / "a.csv")
    assert main(["data", "show", path]) == main(["data", "show", path, "--split", "dev"]) == 0
    printed = capsys.readouterr().out
    assert "dev: 3 formal and 3 informal, held out from train" in printed and printed.count("informal\tyo check") == 3


def test_a_sweep_on_other_labels_has_no_judge_and_its_model_knows_them(lab, tmp_path, capsys):
    train = read_corpus(DEMO).train
    saved(
        tmp_path / "data",
        {
            "moods.csv": table(
                (text, ("Grumpy", "Jolly")[label]) for text, label in zip(train.texts, train.labels, strict=True)
            )
        },
    )
    lab.write_site(paced=False)
    lab.write_sweep(dataset=["moods"], data={"held_out": 8})
    assert "not grumpy and jolly" in lab("submit", "--data", tmp_path / "data", code=1).err

    pretrained = {role: str(path) for role, path in lab.models.items() if role != "judge"}
    lab.sweep.write_text(
        tiny.toml(
            tiny.SETTINGS
            | {"dataset": "moods", "noise": "saliency", "seed": 1, "data": {"held_out": 8}, "pretrained": pretrained}
        )
    )
    printed = " ".join(lab("submit", "--data", tmp_path / "data", "--wait").out.split())
    assert "There is no judge of grumpy and jolly" in printed and "-> jolly:" in printed and "held out" in printed
    (run,) = lab.root.glob("runs/*")
    scores = files.read_record(run / "metrics.json")
    assert (scores["accuracy"], scores["bleu"], scores["sentences"]) == (None, None, 16)
    assert main(["transfer", str(run), str(DEMO / "sentiment.dev.0"), "--to", "positive"]) == 1
    assert "choose from grumpy, jolly" in capsys.readouterr().err
