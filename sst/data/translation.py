"""The stage that gives a corpus its German side."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from sst import files
from sst.data.corpus import Corpus
from sst.data.sampling import balanced_sample
from sst.data.text import rejoined
from sst.errors import UserError
from sst.hardware import Hardware
from sst.models.decoding import output_limit
from sst.models.frozen import frozen_copy
from sst.models.loading import load_model
from sst.models.packing import Tokens, by_length
from sst.runtime import Work
from sst.settings import TranslationSettings

RECORD = "german.json"
CHUNK = 2048
WORD = re.compile(r"\w+(?:[-']\w+)*|\S")


def build(work: Work, corpus: Corpus, settings: TranslationSettings, translator: Path | None = None) -> files.Record:
    """Without a translator, the corpus brings its own German."""
    sizes = {"train": settings.sentences or len(corpus.train), "dev": settings.dev_sentences, "test": len(corpus.test)}
    rows = {name: balanced_sample(split.labels, sizes[name]) for name, split in corpus.splits().items()}
    splits = {name: split.select(rows[name]) for name, split in corpus.splits().items()}
    if translator:
        english = sorted(
            {text for split in splits.values() for text in split.texts}, key=lambda text: (len(text), text)
        )
        german = dict(
            zip(english, _in_chunks(english, Translator(translator, settings, work.hardware), work), strict=True)
        )
        splits = {name: replace(split, german=[german[text] for text in split.texts]) for name, split in splits.items()}
    files.write_record(work.out / RECORD, {name: {"rows": rows[name], "german": splits[name].german} for name in sizes})
    return {"sentences": len(splits["train"])}


def translated(corpus: Corpus, folder: Path) -> Corpus:
    """The part of the corpus that the stage covered, with its German."""
    parts = files.read_record(folder / RECORD)
    train, dev, test = (
        replace(split.select(parts[name]["rows"]), german=parts[name]["german"])
        for name, split in corpus.splits().items()
    )
    return replace(corpus, train=train, dev=dev, test=test)


def _in_chunks(texts: Sequence[str], translate: "Translator", work: Work) -> list[str]:
    german: list[str] = []
    for start in range(0, len(texts), CHUNK):
        path = work.scratch / f"german-{start}.json"
        if not path.exists():
            work.stop_if_asked()
            work.supervisor.report({"stage": work.stage, "step": start, "steps": len(texts)})
            files.write_record(path, {"german": translate(texts[start : start + CHUNK])})
        german += files.read_record(path)["german"]
    return german


class Translator:
    """Any sequence-to-sequence model of transformers', decoded greedily."""

    def __init__(self, folder: Path, settings: TranslationSettings, hardware: Hardware) -> None:
        # T5 overflows in fp16.
        self.hardware = replace(hardware, precision="fp32") if hardware.precision == "fp16" else hardware
        model = load_model(AutoModelForSeq2SeqLM, folder)
        self.model = frozen_copy(model, self.hardware)
        language = {"src_lang": settings.source_language} if settings.source_language else {}
        self.tokenizer = AutoTokenizer.from_pretrained(folder, local_files_only=True, **language)
        task = (getattr(model.config, "task_specific_params", None) or {}).get("translation_en_to_de", {})
        self.prefix: str = task.get("prefix", "") if settings.prefix is None else settings.prefix
        self.options = {"num_beams": 1, "do_sample": False, "max_length": None}
        if settings.first_token:
            if settings.first_token not in (vocabulary := self.tokenizer.get_vocab()):
                raise UserError(f"translation.first_token: the translator has no token {settings.first_token!r}")
            self.options["forced_bos_token_id"] = vocabulary[settings.first_token]

    @torch.inference_mode()
    def __call__(self, texts: Sequence[str]) -> list[str]:
        """German in lower case, with spaces between its words and punctuation."""
        sources = self.tokenizer([self.prefix + as_written(text) for text in texts], truncation=True).input_ids
        # A batch takes as long as its longest output, and a few outputs loop. So those that run long start again.
        written = self._write(sources, lambda source: len(source) + 2)
        long = [row for row, tokens in enumerate(written) if self.tokenizer.eos_token_id not in tokens[:-1]]
        for row, tokens in zip(long, self._write([sources[row] for row in long], output_limit), strict=True):
            written[row] = tokens[: output_limit(sources[row])]
        german = self.tokenizer.batch_decode(written, skip_special_tokens=True)
        return [" ".join(WORD.findall(text.lower())) for text in german]

    def _write(self, sources: Sequence[list[int]], limit: Callable[[Tokens], int]) -> list[list[int]]:
        """Padded to the limit of each batch's longest source. A model may force an end token into the last place."""
        written: list[list[int]] = [[]] * len(sources)
        for rows in by_length(sources, self.hardware.token_budget):
            batch = self.tokenizer.pad({"input_ids": [sources[row] for row in rows]}, return_tensors="pt")
            most = limit(sources[rows[-1]]) + 1
            with self.hardware.autocast():
                grid = self.model.generate(**batch.to(self.hardware.device), max_new_tokens=most, **self.options)
            for row, (_, *tokens) in zip(rows, grid.tolist(), strict=True):
                written[row] = tokens + [self.tokenizer.pad_token_id] * (most - len(tokens))
        return written


def as_written(text: str) -> str:
    """Translators learn from ordinary writing. Without its capitals, t5-small loops four times as often."""
    text = re.sub(r"\bi\b", "I", rejoined(text))
    return text[:1].upper() + text[1:]
