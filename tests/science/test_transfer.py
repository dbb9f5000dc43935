import re
import subprocess
import sys
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import sst
from sst.__main__ import main
from sst.data.corpus import DEMO
from sst.data.reading import read_corpus, read_eval_set
from sst.writing.form import Form
from sst.writing.pieces import is_word
from sst.writing.restoring import restored

YELP = Form(["negative", "positive"], number="_num_")
AMAZON = replace(YELP, negation="t", number="num_num")
FORMALITY = Form(["formal", "informal"], lower=False)


def test_a_corpus_shows_its_form(real_data):
    assert [Form.of(read_corpus(real_data / name)) for name in ("yelp", "amazon")] == [YELP, AMAZON]


@pytest.mark.parametrize(
    ("form", "sentence", "read", "output", "expected"),
    [
        (
            YELP,
            "The pizza at Luigi's wasn't good.",
            "the pizza at luigi 's was n't good .",
            "the pizza at luigi 's was great !",
            "The pizza at Luigi's was great.",
        ),
        (
            YELP,
            "We waited 45 minutes!",
            "we waited _num_ minutes !",
            "we only waited _num_ minutes .",
            "We only waited 45 minutes!",
        ),
        (
            YELP,
            "Good food at Luigi's",
            "good food at luigi 's .",
            "not good food at the bar .",
            "Not good food at Luigi's",
        ),
        (
            YELP,
            "I love Zoë\u2019s café 😀!",
            "i love zoë 's café !",
            "i do n't like zoe 's cafe .",
            "I don\u2019t like Zoë\u2019s café 😀!",
        ),
        (
            YELP,
            'It was "GREAT" (only $4.50).',
            "it was great ( only $ _num_ ) .",
            "it was awful ( only $ _num_ ) .",
            'It was "AWFUL" (only $4.50).',
        ),
        (YELP, "The <mask> was bad.", "the <mask> was bad .", "the food was good .", "The <mask> was good."),
        (
            YELP,
            "Sadly, Ann gave 2 of 3 back.",
            "sadly , ann gave _num_ of _num_ back .",
            "ann gave _num_ of _num_ stars , _num_ times .",
            "Ann gave 2 of 3 stars, some times.",
        ),
        (
            YELP,
            "Bad Staff And Cold Food",
            "bad staff and cold food .",
            "kind staff and hot food .",
            "Kind Staff And Hot Food",
        ),
        (YELP, "Bad.", "bad .", "", "Bad."),
        (
            AMAZON,
            "It's fine for 10 days.",
            "it s fine for num_num days .",
            "it isn t fine for num_num days .",
            "It isn't fine for 10 days.",
        ),
        (FORMALITY, "I do not know, Sam.", "I do not know , Sam .", "i dunno Sam ! !", "i dunno Sam!!"),
    ],
)
def test_edits_are_applied_to_the_sentence_as_it_was_written(form, sentence, read, output, expected):
    assert form.for_model(sentence) == read
    assert restored(sentence, output, form) == expected


PARTS = ["The", "wasn't", "Luigi's", "NYC", "4.5", "é", "😀", "<mask>", *' ,.!?"()$%-\u2019', " ", "  ", "good"]
WRITING = st.lists(st.sampled_from(PARTS)).map(lambda parts: "".join(parts).strip()).filter(is_word)


@given(WRITING, st.sampled_from([YELP, AMAZON, FORMALITY]))
def test_a_sentence_that_the_model_copies_comes_back_as_it_was(sentence, form):
    assert restored(sentence, form.for_model(sentence), form) == sentence


@given(WRITING, WRITING | st.text())
def test_no_output_loses_a_number_or_adds_a_line(sentence, output):
    result = restored(f"{sentence} for 45 days", output, YELP)
    assert "45" in result and "\n" not in result


def test_the_command_gives_the_runs_outputs_line_for_line(varied, tmp_path, capsys):
    sources, outputs = read_eval_set(DEMO).sources, (varied / "outputs.txt").read_text().splitlines()
    (tmp_path / "in.txt").write_bytes(f"\ufeff{sources[0]}\r\n\r\n{sources[1]} \r\n{sources[0]}".encode())
    assert main(["transfer", str(varied), str(tmp_path / "in.txt"), "--to", "positive", "--precision", "fp32"]) == 0
    assert capsys.readouterr().out == f"{outputs[0]}\n\n{outputs[1]}\n{outputs[0]}\n"


def test_each_line_is_answered_before_the_next_arrives(finished):
    command = [sys.executable, "-m", "sst", "transfer", finished, "--to", "negative"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0
    ) as process:
        process.stdin.write(b"We met Dr. Li at 9.\n")
        assert b"Li" in process.stdout.readline()
        assert b"standard input, line 2: not UTF-8" in process.communicate(b"caf\xe9\n")[1]


def test_the_api_keeps_names_numbers_and_layout(finished):
    model, text = sst.load(finished / "model"), "The pizza at Luigi's wasn't good.  We waited 45 minutes!\n\n😀"
    result = model(text, to="Positive")
    assert re.fullmatch(r"[A-Z].*Luigi's.*\.  [A-Z4].*!\n\n😀", result) and "45" in result
    assert model(["", text], to="positive") == ["", result]


@pytest.mark.parametrize(
    ("content", "message"), [("ok\n" + "long " * 300, "line 2: 1501 bytes"), ("a" * 200_000, "over the limit")]
)
def test_a_long_sentence_is_refused(finished, tmp_path, capsys, content, message):
    (tmp_path / "in.txt").write_text(content)
    assert main(["transfer", str(finished), str(tmp_path / "in.txt"), "--to", "positive"]) == 1
    assert message in capsys.readouterr().err


def test_a_wrong_precision_is_named(finished, capsys):
    assert main(["transfer", str(finished), str(DEMO / "reference.0"), "--to", "positive", "--precision", "fp8"]) == 1
    assert "unknown precision 'fp8'" in capsys.readouterr().err


def test_a_wrong_folder_is_named(tmp_path, capsys):
    assert main(["transfer", str(tmp_path), str(DEMO / "sentiment.dev.0"), "--to", "positive"]) == 1
    assert "model/ folder of a finished edit-search or bart run" in capsys.readouterr().err


def test_the_model_cards_code_gives_the_runs_outputs_in_plain_transformers(varied):
    names, test = {"FOLDER": str(varied / "model")}, read_eval_set(DEMO)
    for code in re.findall(r"```python\n(.*?)```", (varied / "model/README.md").read_text(), re.DOTALL):
        exec(code, names)
    written = [
        names["rewrite"](source, test.labels[target]) for source, target in zip(test.sources, test.targets, strict=True)
    ]
    assert written == (varied / "outputs.txt").read_text().splitlines()
