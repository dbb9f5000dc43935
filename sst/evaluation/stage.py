"""The last stage of every method: score its test outputs."""

from pathlib import Path

from sst import files
from sst.data.corpus import LABELS, Corpus
from sst.data.sampling import balanced_sample
from sst.data.text import read_text, split_lines
from sst.evaluation.scorer import Scorer
from sst.models.classifier import Classifier
from sst.runtime import Work

SAMPLES = 6


def build(
    work: Work,
    corpus: Corpus,
    bart: Path,
    judge: Path,
    language_model: Path,
    similarity: Path,
    classifier: Path,
    outputs: Path,
) -> files.Record:
    test = corpus.test
    written = split_lines(read_text(outputs / "outputs.txt"))
    samples = [
        {"source": test.texts[row], "to": LABELS[1 - test.labels[row]], "output": written[row]}
        for row in balanced_sample(test.labels, SAMPLES)
    ]
    files.write_record(work.out / "samples.json", {"samples": samples})
    scores = Scorer(judge, language_model, similarity, work.hardware.device)(written, test, corpus.references)
    own = Classifier(bart, classifier, work.hardware).accuracy(written, test.opposites)
    return {**scores, "classifier_accuracy": own, "sentences": len(test)}
