"""Edit search: its counts, swaps, search and judges, and a run from corpus to `transfer`."""

import contextlib
import math
import random
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import tiny
import torch
from hypothesis import given
from hypothesis import strategies as st
from test_systems import Impatient, weights

import sst
from sst import files
from sst.__main__ import main
from sst.data.corpus import DEMO, Split
from sst.data.reading import read_corpus
from sst.editing import editor as editing
from sst.editing import stages
from sst.editing.counting import Counts
from sst.editing.editor import Editor
from sst.editing.mining import mine
from sst.editing.ngrams import START
from sst.editing.search import Candidate, Search
from sst.errors import UserError
from sst.hardware import Hardware
from sst.methods import stages_of
from sst.models import fluency
from sst.runtime import Interrupted, Work
from sst.settings import CriticSettings, SearchSettings, parse

ANTONYMS = {"waiter": ("rude", "kind"), "room": ("dirty", "clean"), "soup": ("stale", "fresh")}
WORDS = "the", "soup", "was", "stale", "kind", "not", "go", "back", "20", ",", "!", "_num_", "zzz"
CORPUS = read_corpus(DEMO)


def search_of(split):
    counts = Counts(split)
    return Search(ngrams := counts.ngrams(), mine(counts, ngrams, 30))


@pytest.fixture(scope="module")
def search():
    draw, sides = random.Random(0), ([], [])
    for label, own in enumerate(sides):
        for _ in range(300):
            first, second = (f"the {thing} was {ANTONYMS[thing][label]}" for thing in draw.sample([*ANTONYMS], 2))
            advice = f"we would {'not ' * (1 - label)}go back ."
            own.append(draw.choice([f"{first} .", f"{first} and {second} .", advice, f"{first} for 20 minutes !"]))
    return search_of(Split.of(*sides))


@pytest.fixture(scope="module")
def run(models, tmp_path_factory):
    job = tiny.pipeline(models, tmp_path_factory.mktemp("edit"), noise="none", method="edit-search")
    job.run()
    return job.folder


@pytest.fixture(scope="module")
def editor(run):
    return Editor.load(run / "model", Hardware.detect("fp32"))


def kneser_ney(sentences, size):
    """The textbook recursion, with dictionaries."""
    seen = Counter(each[at : at + n] for each in sentences for n in range(1, 5) for at in range(len(each) - n + 1))
    before = Counter(gram[1:] for gram in seen)

    def chance(history, word):
        if not history:
            return (before[word,] + 0.5) / sum(before[other,] + 0.5 for other in range(size) if other != START)
        counts = seen if len(history) == 3 or history[0] == START else before
        following = [count for other in range(size) if (count := counts[*history, other])]
        lower = chance(history[1:], word)
        own = max(counts[*history, word] - 0.8, 0)
        return (own + 0.8 * len(following) * lower) / sum(following) if following else lower

    return lambda each: sum(math.log(chance(each[max(0, at - 3) : at], each[at])) for at in range(1, len(each)))


def test_summed_weights_are_kneser_neys_probabilities():
    train, ngrams = CORPUS.train, Counts(CORPUS.train).ngrams()
    sentences = [ngrams.encode(text.split()) for text in [*CORPUS.dev.texts[::6], "bistro zzz the the", "."]]
    for column, labels in enumerate([[0], [1], [0, 1]]):
        own = [ngrams.encode(a.split()) for a, b in zip(train.texts, train.labels, strict=True) if b in labels]
        expected = list(map(kneser_ney(own, len(ngrams.words)), sentences))
        assert ngrams.scores(sentences)[:, column] == pytest.approx(expected, abs=1e-3)


def test_swaps_are_antonyms_and_negations_and_every_clause_is_flipped(search):
    def best(text, label):
        return search(text, label, SearchSettings(strength=1))[0].text

    assert best("the waiter was rude .", 1) == "the waiter was kind ."
    assert best("the room was clean and the soup was fresh .", 0) == "the room was dirty and the soup was stale ."
    assert best("we would go back .", 0) == "we would not go back ."
    assert best("we would not go back to Zoë's .", 1) == "we would go back to Zoë's ."


@given(
    st.lists(
        st.sampled_from(["the", "soup", "was", "stale", "kind", "not", "go", "back", "20", ",", "!", "_num_", "zzz"]),
        max_size=12,
    )
)
def test_a_candidate_is_a_rewrite_that_keeps_numbers_and_punctuation(search, words):
    def marks(text):
        return [word for word in text.split() if word in ("20", ",", "!", ".", "_num_")]

    text = " ".join(words)
    for label in (0, 1):
        found = [each.text for each in search(text, label, SearchSettings(candidates=20))]
        assert len(set(found)) == len(found) <= 20 and text not in found
        assert all(each and marks(each) == marks(text) for each in found)


def test_nothing_is_stuck_onto_either_end():
    plain = [f"{who} ate {what} here" for who in ("we", "they", "i") for what in ("soup", "cake", "rice")]
    praised = [form.format(text) for text in plain for form in ("happily {} .", "{} happily .")]
    search = search_of(Split.of([f"{text} ." for text in plain] * 10, praised * 5))
    insertions = [search.ngrams.words[new[0]] for new, _ in search.swaps.of((), 1)]
    found = search("we ate soup here .", 1, SearchSettings())
    assert "happily" in insertions and found and not any("we ate soup here" in each.text for each in found)


@pytest.mark.parametrize("texts", [["bad", "good"], ["a a a", "b b b"], [". !", "! ."]])
def test_a_corpus_too_small_for_any_swap_proposes_nothing(texts):
    assert search_of(Split(texts, [0, 1]))("quite new", 1, SearchSettings()) == []


@pytest.mark.parametrize("role", ["fluency", "language_model"])  # a Llama and a GPT-2
@pytest.mark.parametrize("size", [1, 20, 128])
def test_sharing_beginnings_gives_each_sentence_its_own_probability(models, monkeypatch, role, size):
    monkeypatch.setattr(fluency, "TREE_TOKENS", size)
    reader = fluency.Fluency(models[role], Hardware.detect("fp32"))
    texts = [text.removesuffix(" .") for text in CORPUS.dev.texts] + ["the", "the", "the soup", "</s> <mask>"]
    expected = []
    for text in texts:
        ids = torch.tensor([[reader.tokenizer.eos_token_id, *reader.tokenizer(text).input_ids]])
        ids = ids.to(reader.hardware.device)
        expected.append(float(reader.model(ids).logits[0, :-1].log_softmax(1).gather(1, ids[0, 1:, None]).sum()))
    assert reader(texts) == pytest.approx(expected, abs=1e-3)


def test_the_critic_skips_only_candidates_that_could_not_win(editor, monkeypatch):
    read = []
    counting = replace(editor, critic=lambda texts: read.extend(texts) or editor.critic(texts))
    lazily, few = counting(CORPUS.dev.texts, CORPUS.dev.opposites), len(read)
    monkeypatch.setattr(editing, "AT_A_TIME", 1000)
    assert counting(CORPUS.dev.texts, CORPUS.dev.opposites) == lazily and few < len(read) - few


def test_each_judge_has_its_say(editor):
    text, label = CORPUS.dev.texts[0], CORPUS.dev.opposites[0]
    found = editor.search(text, label, editor.settings)
    wanted = found[3].text

    def favour(texts):
        return [100.0 if each == wanted else -100.0 for each in texts]

    counts_alone = editor.changed(critic=0, naturalness=0, fluency=0, lexicon=0)
    by_critic = replace(counts_alone, critic=lambda texts: [(each, each) for each in favour(texts)])
    assert label == 1 and counts_alone([text], [label]) == [found[0].text]
    assert by_critic.changed(critic=1)([text], [label]) == by_critic.changed(naturalness=1)([text], [label]) == [wanted]
    assert replace(counts_alone, fluency=favour).changed(fluency=1)([text], [label]) == [wanted]


def test_the_lexicon_prefers_a_polar_word_to_a_neutral_one(editor):
    found = [Candidate("the soup was there .", 1, 0), Candidate("the soup was awful .", 0, 0)]
    fixed = replace(editor, search=lambda *_: found).changed(critic=0, naturalness=0, fluency=0)
    assert fixed(["the soup was good ."], [0]) == [found[1].text]
    assert fixed.changed(lexicon=0)(["the soup was good ."], [0]) == [found[0].text]


def test_other_labels_than_sentiment_leave_the_lexicon_out(models, run, tmp_path):
    corpus = replace(CORPUS, test=CORPUS.test.select([0, -1]), labels=("formal", "plain"))
    parts = [next(run.parent.glob(f"stages/{name}-*")) for name in ("phrases", "critic")]
    work = Work("outputs", tmp_path / "scratch", tmp_path / "out", Hardware.detect("fp32"))
    stages.build_outputs(work, corpus, models["fluency"], *parts, SearchSettings())
    assert files.read_record(work.out / "model/editor.json")["lexicon"] == 0
    assert files.read_record(run / "model/editor.json")["lexicon"] > 0


def test_a_run_flips_its_test_set_and_its_model_writes_the_same(run, editor):
    outputs, metrics = (run / "outputs.txt").read_text().splitlines(), files.read_record(run / "metrics.json")
    assert metrics["stages"]["critic"]["figures"]["best"]["accuracy"] > 80
    assert metrics["classifier_accuracy"] > 70 and metrics["self_bleu"] > 40
    assert editor(CORPUS.test.texts[::-1], CORPUS.test.opposites[::-1]) == outputs[::-1]
    assert sst.load(run)(CORPUS.test.texts[0], to="positive") == outputs[0]


def test_a_stopped_run_resumes_to_the_same_result(models, run, tmp_path, monkeypatch):
    monkeypatch.setattr(stages, "CHUNK", 7)
    starts = 0
    while not (tmp_path / "run/metrics.json").exists():
        starts += 1
        with contextlib.suppress(Interrupted):
            tiny.pipeline(models, tmp_path, noise="none", supervisor=Impatient(12), method="edit-search").run()
    assert starts > 4 and (tmp_path / "run/outputs.txt").read_text() == (run / "outputs.txt").read_text()
    assert torch.cuda.is_available() or weights(tmp_path / "run") == weights(run)  # a GPU adds in no fixed order


def test_strength_trades_kept_words_for_surer_flips(run, editor):
    model, texts = sst.load(run), CORPUS.dev.texts[:30]
    gentle, firm = (model(texts, to="positive", strength=strength) for strength in (0, 1))

    def kept(outputs):
        return sum(len(set(a.split()) & set(b.split())) for a, b in zip(texts, outputs, strict=True))

    def odds(outputs):
        return sum(positive for positive, _ in editor.critic(outputs))

    assert kept(gentle) > kept(firm) and odds(gentle) < odds(firm)


def test_transfer_takes_ordinary_text_and_refuses_a_strength_that_it_cannot_use(run, finished, tmp_path, capsys):
    (path := tmp_path / "in.txt").write_text("The soup at Nando's was awful, and cost $12!\n\n:-)\n")
    assert main(["transfer", str(run), str(path), "--to", "positive", "--strength", "0.5"]) == 0
    first, *others = capsys.readouterr().out.splitlines()
    assert "Nando's" in first and first.endswith("$12!") and "awful" not in first and others == ["", ":-)"]
    for folder, strength, cause in ((run, "2", "strength = 2.0"), (run, "nan", "finite"), (finished, "1", "bart")):
        assert main(["transfer", str(folder), str(path), "--to", "positive", "--strength", strength]) != 0
        assert cause in capsys.readouterr().err


def test_the_critics_epochs_are_not_overruled_by_its_default_steps():
    assert parse(CriticSettings, {"epochs": 2.0}).total_steps(32_000) == 2000
    assert parse(CriticSettings, {"epochs": 2.0, "steps": 7}).total_steps(32_000) == 7


def test_spoiling_makes_one_edit_that_follows_from_its_seed(search):
    text = "the room was clean and the soup was fresh ."
    spoiled = [search.spoiled(text, 0, np.random.default_rng(seed)) for seed in [*range(40), 0]]
    assert (
        spoiled[0] == spoiled[-1] and text not in spoiled and "the room was clean and the soup was stale ." in spoiled
    )
    assert all("clean" in each or "fresh" in each for each in spoiled)


def test_the_scoring_models_never_choose_the_outputs(models, tmp_path):
    experiment = tiny.pipeline(models, tmp_path, noise="none", method="edit-search").experiment
    *making, _, _, _ = stages_of(experiment)
    assert {role for stage in making for role in stage.sources} == {"corpus", "bart", "fluency"}
    same = experiment.model_copy(update={"identities": experiment.identities | {"fluency": "language_model"}})
    with pytest.raises(UserError, match="cannot be the language_model"):
        stages_of(same)
