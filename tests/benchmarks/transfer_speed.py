"""How long a finished run's model takes on dev sentences, as the whole `transfer` command and once loaded in Python.

usage: python tests/benchmarks/transfer_speed.py DATASET_DIR RUN_FOLDER SENTENCES...
"""

import subprocess
import sys
import time
from pathlib import Path

import sst
from sst.data.reading import read_corpus
from sst.data.sampling import shuffled

if __name__ == "__main__":
    corpus, run, counts = read_corpus(Path(sys.argv[1])), sys.argv[2], sys.argv[3:]
    # Repeats are rewritten only once, so there are none. Train's sentences follow when dev's run out.
    splits = (split.select(shuffled(len(split), 0, 0)) for split in (corpus.dev, corpus.train))
    rows = ((text, label) for split in splits for text, label in zip(split.texts, split.labels, strict=True))
    first, *texts = dict.fromkeys(text for text, label in rows if label == 0)
    model, to = sst.load(run), corpus.labels[1]
    model(first, to)
    for count in map(int, counts):
        started = time.perf_counter()
        model(texts[:count], to)
        between = time.perf_counter()
        command = [sys.executable, "-m", "sst", "transfer", run, "--to", to]
        subprocess.run(command, input="\n".join(texts[:count]), text=True, check=True, stdout=subprocess.DEVNULL)
        print(f"{count:6,} sentences: Python {between - started:.2f} s, command {time.perf_counter() - between:.1f} s")
