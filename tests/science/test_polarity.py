import numpy as np
import pytest

from sst.data.reading import read_corpus
from sst.noising.levels import Noise, parse_level
from sst.noising.lexicon import german_polar
from sst.noising.polarity import draw


def test_a_levels_name_gives_its_rates():
    assert parse_level("WG03P08-AP1-D") == (
        Noise(general=0.3, polar=0.8, deletes=True),
        Noise(polar=1.0, deletes=True),
        "D",
    )
    assert parse_level("AG015") == (None, Noise(general=0.15), None)


@pytest.mark.parametrize(("name", "rates"), [("AG03", (0.3, 0.3)), ("AP08", (0, 0.8)), ("AG01P1", (0.1, 1))])
def test_noise_rates_match_their_settings(name, rates):
    picked = draw(["die", "Gut"] * 20_000, {"gut"}, parse_level(name).training, np.random.default_rng(0))
    assert (picked[0::2].mean(), picked[1::2].mean()) == pytest.approx(rates, abs=0.01)


def test_the_second_papers_corpus_is_read_and_gives_a_german_lexicon(real_data):
    corpus = read_corpus(real_data / "amazon-polarity")
    assert [len(split.pairs()) for split in corpus.splits().values()] == [7500, 500, 2000]
    assert not any("&apos;" in text for text in corpus.test.texts)
    polar = german_polar(corpus.train.pairs())
    assert polar >= {"gut", "schlecht", "schrecklich", "tolle"} and not polar & {"die", "war", "buch", "sehr", "ist"}
