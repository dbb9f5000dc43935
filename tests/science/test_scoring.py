import json
import math

import pytest
import torch
from transformers import AutoModel, AutoModelForCausalLM, AutoTokenizer

from sst import files
from sst.__main__ import main
from sst.data.corpus import DEMO, LABELS, EvalSet
from sst.data.reading import read_eval_set
from sst.data.text import normalise
from sst.evaluation.scorer import Scorer, mask_polar_words


def score(models, *arguments):
    own = [
        "--judge",
        models["judge"],
        "--language-model",
        models["language_model"],
        "--similarity",
        models["similarity"],
    ]
    return main(["score", *map(str, [DEMO, *arguments, *own])])


def test_score_repeats_the_runs_figures(models, finished, tmp_path, capsys):
    (tmp_path / "human.txt").write_text("\n".join(read_eval_set(DEMO).references[0]).upper() + "\n\n")
    assert score(models, finished / "outputs.txt", tmp_path / "human.txt", "--json") == 0
    ours, human = json.loads(capsys.readouterr().out)
    expected = files.read_record(finished / "metrics.json")
    assert all(ours[key] == expected[key] for key in ("accuracy", "bleu", "self_bleu", "perplexity"))
    assert human["bleu"] == pytest.approx(100) and human["raw_bleu"] < 10


def test_a_system_that_writes_nothing_is_scored(models, tmp_path, capsys):
    (tmp_path / "blank.txt").write_text("\n" * len(read_eval_set(DEMO).sources))
    assert score(models, tmp_path / "blank.txt", "--json") == 0
    (scores,) = json.loads(capsys.readouterr().out)
    assert (scores["accuracy"], scores["bleu"], scores["length"], scores["perplexity"]) == (50, 0, 0, None)


def test_score_takes_more_references(models, finished, capsys):
    assert score(models, finished / "outputs.txt", "--references", finished / "outputs.txt", "--json") == 0
    (scores,) = json.loads(capsys.readouterr().out)
    assert scores["bleu"] == pytest.approx(100) and scores["bleu_signature"].startswith("nrefs:2")


def test_score_refuses_a_cut_off_file(models, tmp_path, capsys):
    (tmp_path / "short.txt").write_text("good\n" * 99)
    assert score(models, tmp_path / "short.txt") == 1
    assert "has 99 lines for 100 test sentences" in capsys.readouterr().err


def test_tokenised_and_plain_text_score_alike():
    assert normalise("It 's  not bad , I do n't mind .") == normalise("it's not bad, i don't mind.")


@pytest.fixture
def scorer(models):
    return Scorer(models["judge"], models["language_model"], models["similarity"], torch.device("cpu"))


def test_the_models_scores_match_one_sentence_at_a_time(models, scorer):
    texts = ["good", "", "the soup was bland", "a great bar with a clean room"]
    sources = EvalSet(["bad", "so so", "the soup was bland", "a poor bar"], [1, 1, 1, 0], LABELS, [])
    scorer.judge.model.classifier.bias.data[0] = 100  # this judge's first label is "positive"
    scores, _ = scorer(texts, sources)
    assert (scores["accuracy"], scores["length"]) == (75, 3)

    tokenizer = AutoTokenizer.from_pretrained(models["language_model"])
    language_model = AutoModelForCausalLM.from_pretrained(models["language_model"])
    rows = [torch.tensor([[tokenizer.eos_token_id, *tokenizer(text).input_ids]]) for text in texts if text]
    total = sum(language_model(ids, labels=ids).loss.item() * (ids.numel() - 1) for ids in rows)
    assert scores["perplexity"] == pytest.approx(math.exp(total / sum(ids.numel() - 1 for ids in rows)), rel=1e-4)
    assert scores["lm_score"] == pytest.approx(-total / 3, rel=1e-4)

    embedder = AutoModel.from_pretrained(models["similarity"])
    means = [embedder(torch.tensor([tokenizer(text).input_ids]))[0].mean(1) for text in (texts[3], sources.sources[3])]
    expected = (1 + torch.cosine_similarity(*means).item()) / 2
    assert scorer.embedder.similarity(texts[2:], sources.sources[2:]) == pytest.approx(expected, abs=1e-5)


def test_the_masked_scores_ignore_polar_words_and_nothing_else(scorer):
    source = EvalSet(["the food here was awful horrible , and the staff were rude ."], [1], LABELS, [])
    scores, _ = scorer(["The food here was great, and the staff were friendly."], source)
    assert (scores["mask_bleu"], scores["mask_sim"]) == (pytest.approx(100), 1) and scores["self_bleu"] < 60
    assert scores["combined"] == pytest.approx((scores["accuracy"] + 200) / 3)
    assert scorer(["the soup here was great , and the cooks were friendly ."], source)[0]["mask_bleu"] < 60
    assert mask_polar_words("a good great day, but bad.") == "a MASK day, but MASK."
