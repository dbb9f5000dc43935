"""The stages that learn subwords and the German polarity lexicon from parallel text."""

from itertools import chain
from pathlib import Path

from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, trainers
from transformers import PreTrainedTokenizerFast

from sst import files
from sst.data.corpus import Corpus
from sst.data.parallel import read_pretraining
from sst.data.sampling import shuffled
from sst.data.translation import translated
from sst.noising.lexicon import german_polar
from sst.runtime import Work

SPECIAL = {"bos_token": "<s>", "eos_token": "</s>", "mask_token": "<mask>"}
LEXICON = "lexicon.json"


def pretraining_pairs(folder: Path, count: int) -> list[tuple[str, str]]:
    pairs = read_pretraining(folder)
    return [pairs[row] for row in shuffled(len(pairs), 0, 0)[:count]]


def build_subwords(
    work: Work, corpus: Corpus, translation: Path, size: int, pairs: int = 0, parallel: Path | None = None
) -> files.Record:
    """One lower-case, byte-level vocabulary for both languages, so that no word is unknown."""
    own = translated(corpus, translation).train.pairs()
    backend = Tokenizer(models.BPE())
    backend.normalizer = normalizers.Lowercase()
    backend.pre_tokenizer, backend.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=size,
        min_frequency=2,
        special_tokens=list(SPECIAL.values()),
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    texts = chain.from_iterable(own + (pretraining_pairs(parallel, pairs) if parallel else []))
    backend.train_from_iterator((f" {text}" for text in texts), trainer)
    PreTrainedTokenizerFast(tokenizer_object=backend, **SPECIAL).save_pretrained(work.out)
    return {"subwords": backend.get_vocab_size()}


def build_lexicon(work: Work, corpus: Corpus, translation: Path, parallel: Path, pairs: int) -> files.Record:
    words = german_polar(translated(corpus, translation).train.pairs()) | german_polar(
        pretraining_pairs(parallel, pairs)
    )
    files.write_record(work.out / LEXICON, {"words": sorted(words)})
    return {"words": len(words)}
