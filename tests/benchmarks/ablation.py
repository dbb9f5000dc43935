"""What each part of edit search adds, and what its strength does, on the dev sentences of a finished run.

usage: python tests/benchmarks/ablation.py DATASET_DIR RUN_FOLDER OUT_DIR [SENTENCES]
"""

import math
import sys
from dataclasses import replace
from pathlib import Path

from matplotlib.figure import Figure
from sacrebleu import corpus_bleu
from tabulate import tabulate

from sst import files
from sst.data import pretrained
from sst.data.reading import read_corpus
from sst.data.sampling import balanced_sample
from sst.data.text import normalise
from sst.editing.editor import Editor
from sst.evaluation.models import LabellingModel, LanguageModel
from sst.hardware import Hardware, keep_freed_memory
from sst.settings import Pretrained

STRENGTHS = 0.0, 0.25, 0.5, 0.75, 1.0
WITHOUT = {
    "the critic's label": {"critic": 0},
    "the critic's naturalness": {"naturalness": 0},
    "the n-gram classifier": {"polarity": 0},
    "the lexicon": {"lexicon": 0},
    "the language model": {"fluency": 0},
    "the n-gram language model": {"phrasing": 0},
    "affinity": {"affinity": 0},
    "the reward for removing polar words": {"leftovers": 0},
    "more than one edit": {"most_edits": 1},
    "either network": {"critic": 0, "naturalness": 0, "fluency": 0},
}


def remembering(read):
    """The variants share most of their candidates."""
    known = {}

    def recall(texts):
        new = sorted(set(texts) - known.keys())
        known.update(zip(new, read(new), strict=True))
        return [known[text] for text in texts]

    return recall


def draw(rows, path):
    axes = Figure(figsize=(6.4, 4), layout="constrained").subplots()
    dial = [row for row in rows if row[0].startswith("strength")]
    axes.plot([row[2] for row in dial], [row[1] for row in dial], "o-", color="#0072b2")
    for name, accuracy, self_bleu, perplexity in dial:
        label = f"{name}\nperplexity {perplexity:.0f}"
        axes.annotate(label, (self_bleu, accuracy), (5, 3), textcoords="offset points", size=7)
    axes.set(xlabel="Self-BLEU on dev", ylabel="Judge accuracy (%)")
    axes.spines[["top", "right"]].set_visible(False)
    axes.figure.savefig(path, dpi=130)


if __name__ == "__main__":
    keep_freed_memory()
    (data, run, out), hardware = map(Path, sys.argv[1:4]), Hardware.detect("fp32")
    corpus, editor = read_corpus(data), Editor.load(run / "model", hardware)
    dev = corpus.dev.select(balanced_sample(corpus.dev.labels, int(sys.argv[4]) if sys.argv[4:] else 500))
    editor = replace(editor, critic=remembering(editor.critic), fluency=remembering(editor.fluency))
    judge = LabellingModel(pretrained.fetch(Pretrained().judge), hardware.device)
    language_model = LanguageModel(pretrained.fetch(Pretrained().language_model), hardware.device)

    def scores(outputs):
        plain = list(map(normalise, outputs))
        log_probability, tokens = language_model.log_probability(plain)
        accuracy = 100 * sum(judge.agrees(plain, dev.opposites, corpus.labels)) / len(dev)
        self_bleu = corpus_bleu(plain, [list(map(normalise, dev.texts))], force=True).score
        return [accuracy, self_bleu, math.exp(-log_probability / tokens)]

    variants = {f"strength {each:g}": {"strength": each} for each in sorted({*STRENGTHS, editor.settings.strength})}
    variants |= {f"without {name}": changes for name, changes in WITHOUT.items()}
    rows = [["copy the input", *scores(dev.texts)]]
    for name, changes in variants.items():
        rows.append([name, *scores(editor.changed(**changes)(dev.texts, dev.opposites))])
        print(rows[-1], flush=True)
    table = tabulate(rows, ["Variant", "Judge acc.", "Self-BLEU", "Perplexity"], "pipe", floatfmt=".1f")
    note = f"On {len(dev)} dev sentences of {data.name}. Parts are removed at strength {editor.settings.strength:g}."
    files.write_text(out / f"ablation-{data.name}.md", f"{table}\n\n{note}\n")
    draw(rows, out / f"strength-{data.name}.png")
