import random
from collections import Counter
from statistics import mean
from unittest.mock import patch

import pytest
import tiny
import torch
from demo_corpus import POLAR
from hypothesis import given
from hypothesis import strategies as st
from nltk import everygrams, ngrams

from sst import files
from sst.data.corpus import DEMO, Split
from sst.data.reading import read_corpus
from sst.errors import UserError
from sst.hardware import Hardware
from sst.models.rationale import BiLSTM, HardKuma
from sst.noising import rationale
from sst.noising.masks import Masks
from sst.noising.saliency import salient_masks
from sst.noising.word_vectors import from_glove
from sst.runtime import Work
from sst.settings import RationaleSettings, SaliencySettings

TEXTS = st.lists(st.lists(st.sampled_from("abc"), min_size=1, max_size=7).map(" ".join), min_size=1, max_size=12)
PAIRS = [pair.split("/") for pairs in POLAR.values() for pair in pairs.split(", ")]
POLARITY = {word: sign for pair in PAIRS for word, sign in zip(pair, (-0.5, 0.5), strict=True)}
QUICK = {"steps": 200, "batch_size": 32, "hidden": 16, "learning_rate": 5e-3, "dropout": 0.1, "validate_every": 10}
QUICK |= {"multiplier": 0.01, "multiplier_rate": 0.05, "gap_decay": 0.8, "penalty": 10.0}


def plain_saliency(train, text, label, threshold):
    """The method as the paper states it."""
    counts = [Counter(), Counter()]
    for sentence, own in zip(train.texts, train.labels, strict=True):
        counts[own].update(everygrams(sentence.split(), max_len=4))
    words = text.split()
    spans = [
        ((counts[label][gram] + 1) / (counts[1 - label][gram] + 1), length, -start)
        for length in range(1, 5)
        for start, gram in enumerate(ngrams(words, length))
    ]
    masked = [False] * len(words)
    for score, length, start in sorted(spans, reverse=True):
        if score > threshold and not any(masked[-start : length - start]):
            masked[-start : length - start] = [True] * length
    return masked


@given(TEXTS, TEXTS, TEXTS, TEXTS, st.sampled_from([1.0, 1.5, 2.5]), st.sampled_from([1, 3, 1000]))
def test_saliency_matches_the_plain_statement(negative, positive, dev_negative, dev_positive, threshold, block):
    train, dev = Split.of(negative, positive), Split.of(dev_negative, dev_positive)
    with patch("sst.noising.saliency.BLOCK", block):
        found = salient_masks(train, dev, SaliencySettings(threshold=threshold))
    for split, masks in zip((train, dev), found, strict=True):
        for row, (text, label) in enumerate(zip(split.texts, split.labels, strict=True)):
            assert masks[row] == plain_saliency(train, text, label, threshold)


def test_saliency_masks_about_a_quarter_of_yelp(real_data):
    corpus = read_corpus(real_data / "yelp")
    masks, _ = salient_masks(corpus.train, corpus.dev, SaliencySettings())
    assert masks.figures()["masked_mean"] == pytest.approx(26, abs=2)


@pytest.mark.parametrize(("a", "b"), [(0.5, 0.5), (2.0, 1.0), (0.3, 3.0)])
def test_gates_are_sampled_as_their_formula_says(a, b):
    torch.manual_seed(0)
    gates = HardKuma(torch.full((100_000,), a), torch.full((100_000,), b))
    drawn = gates.sample()
    assert float((drawn > 0).float().mean()) == pytest.approx(float(gates.above(0)[0]), abs=0.01)
    assert float((drawn == 1).float().mean()) == pytest.approx(float(gates.above(1)[0]), abs=0.01)


def test_padding_does_not_reach_the_lstms():
    torch.manual_seed(0)
    reader, x = BiLSTM(4, 3), torch.randn(1, 6, 4)
    states, final = reader(x, torch.arange(6)[None] < 4)
    expected_states, expected_final = reader(x[:, :4], torch.ones(1, 4, dtype=torch.bool))
    torch.testing.assert_close([states[:, :4], final], [expected_states, expected_final])


def build(folder, percent, **changes):
    """With word vectors in which, as in real ones, words of one sentiment lie together."""
    corpus, rng = read_corpus(DEMO), random.Random(0)
    lines = [
        " ".join(map(str, [word, *(rng.gauss(POLARITY.get(word, 0), 0.4) for _ in range(32))]))
        for word in corpus.train.words()
    ]
    (folder / "glove.txt").write_text("\n".join(lines))
    work = Work("masks", folder / "scratch", folder, Hardware.detect("fp32"))
    return rationale.build(
        work, corpus, RationaleSettings(**QUICK | changes), percent, word_vectors=folder / "glove.txt"
    )


def test_rationales_reach_their_target_and_pick_the_polar_words(tmp_path):
    assert build(tmp_path, 15)["masked_mean"] == pytest.approx(15, abs=5)
    masks, dev = Masks.load(tmp_path, "dev"), read_corpus(DEMO).dev
    picked = [
        word for row, text in enumerate(dev.texts) for word, on in zip(text.split(), masks[row], strict=True) if on
    ]
    words = " ".join(dev.texts).split()
    assert mean(word in POLARITY for word in picked) > 3 * mean(word in POLARITY for word in words)


def test_missing_the_target_tries_other_seeds_and_then_says_so(tmp_path):
    with pytest.raises(UserError, match="with 2 seeds, for a target of 15%"):
        build(tmp_path, 15, steps=1, tries=2)
    assert len(files.read_record(tmp_path / "scratch/misses.json")["rates"]) == 2


def test_glove_vectors_are_read_and_used(models, tmp_path):
    path = tmp_path / "glove.txt"
    path.write_bytes(b"\xef\xbb\xbfgood 1 2\r\n. . . 7 7\r\nother 0 0\r\n. 3 4\r\n")
    assert from_glove([".", "absent", "good"], path).tolist() == [[0, 0], [3, 4], [0, 0], [1, 2]]
    run = tiny.pipeline(models | {"word_vectors": path}, tmp_path, pretrained={"word_vectors": str(path)})
    run.run()
    assert "word_vectors" in files.read_record(run.folder / "metrics.json")["stages"]["masks"]["recipe"]["sources"]
    path.write_text("good 1 2\n. 3\n")
    with pytest.raises(UserError, match="line 2: expected a word and 2 numbers"):
        from_glove([".", "good"], path)
