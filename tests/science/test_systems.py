"""DeleteOnly and the second paper's seven systems, through the pipeline."""

import contextlib
import random
import shutil

import pytest
import tiny
import torch
from safetensors.torch import load_file

from sst import files
from sst.data import translation
from sst.data.corpus import DEMO
from sst.data.reading import read_corpus
from sst.errors import UserError
from sst.hardware import Hardware
from sst.methods import stages_of
from sst.methods.back_translation import DESIGNS
from sst.models.decoding import output_limit
from sst.runtime import Interrupted, Supervisor
from sst.settings import TranslationSettings

THINGS = {"soup": "suppe", "bread": "brot", "room": "zimmer", "book": "buch", "cake": "kuchen", "wine": "wein"}
VERDICTS = {"bad": "schlecht", "awful": "furchtbar"}, {"good": "gut", "great": "toll"}
QUICK = {"steps": 160, "batch_size": 32, "learning_rate": 5e-3, "warmup_steps": 20, "validate_every": 40}
SETTINGS = {
    "classifier": {"steps": 1},
    "saliency": {"longest": 1, "threshold": 5.0},
    "translation": {"sentences": 1000},
    "transformer": {"dropout": 0.05},
    "back_translate": QUICK,
    "delete_only": QUICK | {"learning_rate": 2e-2, "dropout": 0.05},
}
NOISE = {"polarity-denoising": "WG01P08-AP08-M", "delete-only": "saliency"}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """A corpus in the second paper's layout, and the same sentences as general parallel text."""
    folder, draw, every = tmp_path_factory.mktemp("data"), random.Random(0), []
    for split, count in (("train", 100), ("valid", 8), ("test", 10)):
        for name, verdicts in zip(("neg", "pos"), VERDICTS, strict=True):
            choices = [(draw.choice([*THINGS]), draw.choice([*verdicts])) for _ in range(count)]
            pairs = [(f"the {a} was {b} .", f"die {THINGS[a]} war {verdicts[b]} .") for a, b in choices]
            files.write_lines(folder / f"corpus/{split}/{name}.en", [english for english, _ in pairs])
            files.write_lines(folder / f"corpus/{split}/translated_{name}.de", [german for _, german in pairs])
            every += pairs
    for side, name in enumerate(("train.en", "train.de")):
        files.write_lines(folder / "parallel" / name, [pair[side] for pair in every])
    return {name: folder / name for name in ("corpus", "parallel")}


def system(models, data, root, method, supervisor=None, **changes):
    noise, settings = changes.pop("noise", NOISE.get(method, "none")), tiny.merged(SETTINGS, changes)
    return tiny.pipeline(models | data, root, method, noise, supervisor=supervisor, method=method, **settings)


class Impatient(Supervisor):
    def __init__(self, questions):
        self.left = questions

    def stop_requested(self):
        self.left -= 1
        return self.left < 0


def weights(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.safetensors")}


@pytest.mark.parametrize("method", [*DESIGNS, "delete-only"])
def test_each_system_learns_a_small_task(models, data, tmp_path, method):
    (run := system(models, data, tmp_path, method)).run()
    test, outputs = read_corpus(data["corpus"]).test, (run.folder / "outputs.txt").read_text().splitlines()
    rows = [(source.split(), output.split()) for source, output in zip(test.texts, outputs, strict=True)]
    kept = sum(source[:3] == output[:3] and len(output) == 5 for source, output in rows)
    flipped = sum(output[3] in VERDICTS[label] for (_, output), label in zip(rows, test.opposites, strict=True))
    assert kept >= 18
    if method == "back-translation":
        assert outputs == test.texts
    elif method not in ("style-token", "style-loss"):  # those two may trust the German more than the label
        assert flipped >= 18


@pytest.mark.skipif(torch.cuda.is_available(), reason="only the CPU repeats itself bit for bit")
@pytest.mark.parametrize("method", [*DESIGNS, "delete-only"])
def test_each_system_resumes_exactly(models, data, tmp_path, method):
    short = {name: {"steps": 12, "validate_every": 5} for name in ("back_translate", "delete_only")}
    system(models, data, tmp_path / "whole", method, **short).run()
    starts = 0
    while not (tmp_path / "broken" / method / "metrics.json").exists():
        starts += 1
        with contextlib.suppress(Interrupted):
            system(models, data, tmp_path / "broken", method, Impatient(6), **short).run()
    whole, broken = (tmp_path / name / method for name in ("whole", "broken"))
    assert starts > 2 and weights(whole) and weights(whole) == weights(broken)
    assert (whole / "outputs.txt").read_text() == (broken / "outputs.txt").read_text()


def test_the_style_loss_changes_the_weights(models, data, tmp_path):
    found = []
    for weight in (0.0, 1.0):
        run = system(models, data, tmp_path, "style-loss", back_translate={"steps": 3, "style_weight": weight})
        run.run()
        found.append(load_file(run.folder / "model/decoder-0/model.safetensors")["layers.0.fc1.weight"].clone())
    assert not torch.equal(*found)


def test_runs_with_the_same_pretraining_share_it(models, data, tmp_path):
    def key(noise, seed=1):
        run = tiny.pipeline(models | data, tmp_path, noise=noise, seed=seed, method="polarity-denoising")
        return next(stage.key for stage in stages_of(run.experiment) if stage.name == "pretrain")

    assert key("WG03-AG01-M") == key("WG03-AP08-M", seed=2)
    assert len({key("WG03-AG01-M"), key("WG03-AG01-D"), key("WG01-AG01-M")}) == 3


@pytest.mark.parametrize("name", ["WG3-AG03-M", "WG03-AG03", "AG03-M", "W-AG03-M", "WP08G03-AG03-M", "saliency"])
def test_a_malformed_level_is_named(models, data, tmp_path, name):
    with pytest.raises(UserError, match=f"unknown noise '{name}'"):
        system(models, data, tmp_path, "polarity-denoising", noise=name).run()


def test_the_translator_writes_what_it_would_for_each_sentence_alone(finished):
    translator = translation.Translator(finished / "model", TranslationSettings(), Hardware.detect("fp32"))
    translator.model.generation_config.decoder_start_token_id = translator.tokenizer.convert_tokens_to_ids("<pos>")
    texts, expected, lengths = ["i", "a b", *read_corpus(DEMO).test.texts[::4]], [], []
    for text in texts:
        source = translator.tokenizer(translation.as_written(text), return_tensors="pt").to(translator.hardware.device)
        (written,) = translator.model.generate(**source, max_new_tokens=output_limit(source.input_ids[0]))
        expected.append(translator.tokenizer.decode(written, skip_special_tokens=True).lower())
        lengths.append(len(written) - source.input_ids.shape[1])
    assert [text.replace(" ", "") for text in translator(texts)] == [text.replace(" ", "") for text in expected]
    assert min(lengths) < 2 < max(lengths)


def test_the_translator_reads_ordinary_writing():
    assert translation.as_written("so i 'm sure i did n't see NYC .") == "So I'm sure I didn't see NYC."


def test_translation_resumes_and_is_shared(models, tmp_path, monkeypatch):
    monkeypatch.setattr(translation, "CHUNK", 50)
    with pytest.raises(Interrupted):
        tiny.pipeline(models, tmp_path, noise="none", method="style-token", supervisor=Impatient(3)).run()
    chunks = sorted(tmp_path.glob("run/work/translation/scratch/*"))
    assert len(chunks) == 2
    files.write_record(chunks[0], {"german": ["schon fertig"] * 50})
    for method in ("style-token", "shared-encoder"):
        tiny.pipeline(models, tmp_path, noise="none", method=method).run()
    (stage,) = tmp_path.glob("stages/translation-*")
    corpus = translation.translated(read_corpus(DEMO), stage)
    assert [len(split.pairs()) for split in corpus.splits().values()] == [64, 16, 100]
    assert "schon fertig" in corpus.test.german


@pytest.mark.parametrize("method", ["bart", "delete-only"])
def test_the_english_methods_take_polarity_noise(models, tmp_path, method):
    (run := tiny.pipeline(models, tmp_path, noise="WG03P08-AG01P1", method=method)).run()
    assert 15 < files.read_record(run.folder / "metrics.json")["stages"]["masks"]["figures"]["masked_mean"] < 40


def test_parallel_files_of_different_lengths_are_named(data, tmp_path):
    folder = shutil.copytree(data["corpus"], tmp_path / "corpus")
    (folder / "valid/translated_pos.de").write_text("eins\n")
    with pytest.raises(UserError, match=r"valid/pos.en has 8 lines and .*translated_pos.de has 1"):
        read_corpus(folder)
