import csv
import gzip
import io
import json
import tracemalloc

import pytest

from sst.__main__ import main
from sst.data import building, published
from sst.data.reading import read_corpus

REVIEWS = [
    *(f'Mr. Li\'s "dish" {n} was great, and I love it. It came on a plate, number {n}.' for n in range(30)),
    *(f"Awful! I hate the terrible room {n};\nit's bad.<br />THE ROOM WAS HORRIBLE AND DIRTY!" for n in range(30)),
    "The room was horrible, and dirty. No no no bad awful thanks. Love this great one.",
]


def as_json(field="reviewText"):
    return "".join(json.dumps({"stars": 3, field: review}) + "\n" for review in REVIEWS).encode()


def as_table(delimiter, title=""):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([["id", " Text"], *enumerate(REVIEWS)])
    return (title + text.getvalue()).encode()


@pytest.fixture
def build(tmp_path):
    def build(name, content, *options):
        (tmp_path / name).write_bytes(content)
        words = ["data", "build", tmp_path / name, "--out", tmp_path / f"{name}-out", "--dev", 4, "--test", 5, *options]
        return main([str(word) for word in words]) or read_corpus(tmp_path / f"{name}-out")

    return build


def test_it_keeps_distinct_polar_sentences_of_five_words_or_more(build, tmp_path):
    corpus = build("a.json", as_json())
    assert [(len(split), sum(split.labels)) for split in corpus.splits().values()] == [(42, 21), (8, 4), (10, 5)]
    rows = [row for split in corpus.splits().values() for row in zip(split.texts, split.labels, strict=True)]
    positive = {f'mr. li \'s " dish " {n} was great , and i love it .' for n in range(30)}
    assert {text for text, label in rows if label} == positive and len(set(rows)) == 60
    assert sum("horrible" in text for text, _ in rows) <= 1
    assert all("terrible room" in text or "horrible" in text for text, label in rows if not label)
    assert published.origin(tmp_path / "a.json-out") == "selected from reviews by vader at 0.5"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("yelp.json.gz", gzip.compress(as_json("text"))),
        ("windows.jsonl", b"\xef\xbb\xbf" + as_json().replace(b"}\n", b"}\r\n\r\n") + b'{"overall": 5}'),
        ("table.csv", as_table(",")),
        ("titled.CSV.gz", gzip.compress(as_table(";", "My reviews\n\n"))),
        ("table.tsv", as_table("\t")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_every_format_gives_the_same_corpus(build, name, content):
    assert build(name, content, "--train", 10) == build("a.json", as_json(), "--train", 10)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", b'{"text": "x"}\n{"text": \n', "a.json, line 2: not valid JSON"),
        ("a.json", b"[1]\n", "line 1: expected one JSON object"),
        ("a.json", b'{"body": "x"}\n', "--field"),
        ("a.json", b'\n{"text": "caf\xe9"}\n', "line 2: not UTF-8"),
        ("a.json.gz", gzip.compress(as_json())[:-20], "cannot read"),
        ("a.csv", b'id,text\n1,"open\n', "line 2: unexpected end"),
        ("a.csv", b"id,text\n1,fine\n2,a comma, unquoted\n", "line 3: 3 cells under 2"),
        ("a.json", as_json()[: as_json().index(b"\n")], "found 0 negative and 1 positive"),
    ],
    ids=range(8),
)
def test_bad_input_is_named_and_leaves_nothing(build, tmp_path, capsys, name, content, message):
    assert build(name, content) == 1 and message in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_a_corpus_is_never_overwritten(build, capsys):
    build("a.json", as_json())
    assert build("a.json", as_json(), "--seed", 1) == 1 and "is not empty" in capsys.readouterr().err


def test_the_selecting_classifier_is_a_setting(build, models, capsys):
    assert build("a.json", as_json(), "--classifier", models["judge"]) == 1  # an untrained model is never sure
    assert "found 0 negative and 0 positive" in capsys.readouterr().err


def test_a_long_stream_needs_little_memory_and_few_classifications(tmp_path, monkeypatch):
    monkeypatch.setattr(building, "BATCH", 64)
    reviews = (
        f"This is review {n} of a kind that {'goes on and ' * 200}ends. So review {n} ends here." for n in range(4000)
    )
    seen = []

    def select(texts):
        seen.append(len(texts))
        return [int(text.split()[2]) % 2 for text in texts]

    tracemalloc.start()
    building.build(reviews, tmp_path / "out", select, "parity", {"train": 8, "dev": 1, "test": 1}, 0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3e6 and sum(seen) < 1000
    assert max(int(text.split()[2]) for text in read_corpus(tmp_path / "out").train.texts) > 2000
