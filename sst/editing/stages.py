"""Edit search's stages that train no network: learning phrases, and rewriting the test set."""

import shutil
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from sst import files
from sst.data.corpus import Corpus
from sst.data.sampling import balanced_sample
from sst.editing import RECORD
from sst.editing.counting import Counts
from sst.editing.editor import Editor
from sst.editing.mining import mine
from sst.editing.ngrams import POLARITY
from sst.runtime import Work
from sst.settings import PhraseSettings, SearchSettings
from sst.writing import form

CHUNK = 100  # sentences; a minute or two on a CPU
CARD = """# An editor that rewrites a sentence with the other label

It swaps a few phrases, and keeps the smallest change that flips the sentence and reads well. The run's `metrics.json`
has its settings and scores. It learned from single sentences, and can change facts along with the style.

```python
import sst

model = sst.load(FOLDER)
print(model("The soup wasn't warm, and we waited 45 minutes.", to={target!r}, strength={strength}))
```

A strength of 0 changes little, and 1 flips for sure. `fluency/` is a copy of a pretrained language model, and
`critic/` a fine-tuned BART encoder: each keeps its original's licence.
"""


def build_phrases(work: Work, corpus: Corpus, settings: PhraseSettings) -> files.Record:
    train, folder = corpus.train.distinct(), work.out / "model/phrases"
    counts = Counts(train.select(balanced_sample(train.labels, settings.sentences)))
    ngrams = counts.ngrams()
    work.stop_if_asked()
    swaps = mine(counts, ngrams, settings.replacements)
    ngrams.save(folder)
    swaps.save(folder)
    odds = ngrams.scores([ngrams.encode(text.split()) for text in corpus.dev.texts])[:, POLARITY]
    accuracy = 100 * float(np.mean((odds > 0) == corpus.dev.labels))
    return {"words": len(ngrams.words), "swaps": int(np.isfinite(swaps.affinities).sum()), "dev_accuracy": accuracy}


def build_outputs(
    work: Work, corpus: Corpus, fluency: Path, phrases: Path, critic: Path, settings: SearchSettings
) -> files.Record:
    """It also adds what users need to the model's folder."""
    writing = form.Form.of(corpus)
    if not writing.is_sentiment:  # the lexicon knows only sentiment
        settings = settings.model_copy(update={"lexicon": 0.0})
    exact = replace(work.hardware, precision="fp32")
    editor = Editor.of(phrases / "model/phrases", critic / "model/critic", fluency, settings, exact)
    texts, labels, outputs = corpus.test.texts, corpus.test.opposites, []
    for start in range(0, len(texts), CHUNK):
        if not (path := work.scratch / f"outputs-{start}.json").exists():
            work.stop_if_asked()
            work.supervisor.report({"stage": work.stage, "step": start, "steps": len(texts)})
            files.write_record(path, {"outputs": editor(texts[start : start + CHUNK], labels[start : start + CHUNK])})
        outputs += files.read_record(path)["outputs"]
    files.write_lines(work.out / "outputs.txt", outputs)

    model = work.out / "model"
    (model / "fluency").mkdir(parents=True)
    for path in filter(Path.is_file, fluency.iterdir()):
        shutil.copyfile(path, model / "fluency" / path.name)
    files.write_record(model / RECORD, settings.model_dump())
    files.write_record(model / form.RECORD, asdict(writing))
    files.write_text(model / "README.md", CARD.format(target=corpus.labels[1], strength=settings.strength))
    return {"unchanged": sum(text == output for text, output in zip(texts, outputs, strict=True))}
