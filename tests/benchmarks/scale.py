"""How each stage's time and a job's memory grow with the corpus.

usage: python tests/benchmarks/scale.py DATASET_DIR SENTENCES...
The models are tiny and train for a few steps, so that only the work that follows the corpus's size is left. BART keeps
its tokenizer and width, which decide the memory that the classifier's features take.
"""

import multiprocessing
import random
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from transformers import AutoTokenizer, BartConfig, BartForConditionalGeneration
from transformers.utils import logging

sys.path.insert(0, str(Path(__file__).parents[1]))

import tiny

from sst import files
from sst.data import pretrained
from sst.data.reading import read_corpus
from sst.settings import Pretrained

JOBS = (
    ("bart", "saliency"),
    ("delete-only", "rationale-30"),
    ("polarity-denoising", "WG03P08-AG03P08-M"),
    ("edit-search", "none"),
)
SETTINGS = {
    "precision": "auto",
    "denoise": {"steps": 40, "learning_rate": 1e-3},  # long enough to write words, which the classifier can accept
    "self_train": {"steps": 4},
    "translation": {"sentences": None},
}


def write_models(folder):
    models, source = tiny.write_models(folder), pretrained.fetch(Pretrained().bart)
    config = BartConfig.from_pretrained(source, encoder_layers=0, decoder_layers=1, decoder_ffn_dim=48)
    BartForConditionalGeneration(config).save_pretrained(folder / "wide")
    AutoTokenizer.from_pretrained(source).save_pretrained(folder / "wide")
    return models | {"bart": folder / "wide"}


def write_data(corpus, count, folder):
    """A new sentence joins halves of two real ones. Its "German" is the same text backwards."""
    draw = random.Random(0)
    for label, name in enumerate(("neg", "pos")):
        train, dev, test = (
            [text for text, own in zip(split.texts, split.labels, strict=True) if own == label]
            for split in corpus.splits().values()
        )
        words = [text.split() for text in train]
        pairs = (draw.choices(words, k=2) for _ in range(count // 2))
        joined = [" ".join(first[: len(first) // 2] + second[len(second) // 2 :]) for first, second in pairs]
        for split, texts in (("train", joined), ("valid", dev[:50]), ("test", test[:50])):
            for dataset in ("english", "both"):
                files.write_lines(folder / dataset / split / f"{name}.en", texts)
            files.write_lines(folder / "both" / split / f"translated_{name}.de", (text[::-1] for text in texts))
    files.write_lines(folder / "parallel/train.en", joined)
    files.write_lines(folder / "parallel/train.de", (text[::-1] for text in joined))


def run(sources, folder, method, noise):
    job = tiny.pipeline(sources, folder, method, noise, method=method, **SETTINGS)
    shared, started = {path.name for path in job.store.glob("*")}, time.perf_counter()
    job.run()
    seconds, stages = time.perf_counter() - started, files.read_record(job.folder / "metrics.json")["stages"]
    built = {name: stage["sittings"][0]["seconds"] for name, stage in stages.items() if stage["key"] not in shared}
    each = ", ".join(f"{name} {value:.1f}" for name, value in built.items())
    return f"{seconds:6.1f} s {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9:5.1f} GB  {each}"


def alone(function, *arguments):
    """In a process of its own, whose peak memory is then that call's."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(function, *arguments).result()


if __name__ == "__main__":
    logging.disable_progress_bar()
    for count in map(int, sys.argv[2:]):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            write_data(read_corpus(Path(sys.argv[1])), count, folder)
            models = write_models(folder)
            for method, noise in JOBS:
                german = {"corpus": folder / "both", "parallel": folder / "parallel"}
                data = german if method == "polarity-denoising" else {"corpus": folder / "english"}
                print(f"{count:9,} {method:18}", alone(run, models | data, folder, method, noise), flush=True)
