import numpy as np
import pytest

from sst import files
from sst.evaluation import significance
from sst.evaluation.significance import bootstrap, difference, holm


def test_the_sentences_add_up_to_the_runs_scores(finished):
    verdicts, scores = files.read_record(finished / "verdicts.json"), files.read_record(finished / "metrics.json")
    assert list(verdicts) == ["bleu", "accuracy", "classifier_accuracy"]
    for name, values in verdicts.items():
        assert bootstrap([np.array([values])])[0][0] == pytest.approx(scores[name])


def test_pairing_finds_a_small_steady_gain_and_no_gain_in_a_copy():
    base = (np.random.default_rng(0).random((1, 500)) < 0.5).astype(int)
    better = base | (np.arange(500) < 30)
    first, copy, second = bootstrap([base, base, better])
    assert difference(copy, first) == (0, 0, 0, 1)
    gain = difference(second, first)
    assert gain.p < 0.002 and 0 < gain.low < gain.mean < gain.high < 6


def test_a_gain_from_one_lucky_seed_is_not_significant():
    base = np.tile(np.arange(500) % 2, (3, 1))
    lucky = np.stack([np.ones(500), base[0] * (np.arange(500) > 100), base[0]])
    assert difference(*bootstrap([lucky, base])).p > 0.2


def test_about_one_in_twenty_equal_systems_differ(monkeypatch):
    monkeypatch.setattr(significance, "RESAMPLES", 500)
    scores = bootstrap(list((np.random.default_rng(0).random((800, 1, 300)) < 0.7).astype(int)))
    assert 0.025 < np.mean([difference(*scores[at : at + 2]).p < 0.05 for at in range(0, 800, 2)]) < 0.08


def test_holms_correction():
    assert holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])
