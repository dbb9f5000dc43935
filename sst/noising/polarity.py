"""Polarity-aware noising (Mukherjee et al. 2022): words are picked at random, and polar ones at a rate of their own."""

from collections.abc import Collection, Sequence

import numpy as np

from sst.data.corpus import Corpus
from sst.files import Record
from sst.noising.levels import Noise
from sst.noising.lexicon import english_polar
from sst.noising.masks import Masks, sentence_offsets
from sst.runtime import Work


def draw(words: Sequence[str], polar_words: Collection[str], noise: Noise, random: np.random.Generator) -> np.ndarray:
    polar = np.fromiter((word.lower() in polar_words for word in words), bool, len(words))
    rates = np.where(polar, noise.general if noise.polar is None else noise.polar, noise.general)
    return random.random(len(words)) < rates


def build(work: Work, corpus: Corpus, noise: Noise, seed: int) -> Record:
    """Masks of the English text, drawn once like those of the other noisers."""
    random, masks = np.random.default_rng(seed), {}
    for name, split in corpus.splits().items():
        flags = [draw(text.split(), english_polar(), noise, random) for text in split.texts]
        masks[name] = Masks(np.concatenate(flags), sentence_offsets(split.texts))
        masks[name].save(work.out, name)
    return masks["train"].figures()
