"""What decoding in a lower precision changes, on the dev sentences of a finished BART run.

usage: python tests/benchmarks/precisions.py DATASET_DIR RUN_FOLDER
"""

import sys
from dataclasses import replace
from pathlib import Path

from sacrebleu import corpus_bleu

from sst import files
from sst.data import pretrained
from sst.data.reading import read_corpus
from sst.hardware import Hardware, keep_freed_memory
from sst.models.classifier import Classifier
from sst.models.rewriter import Rewriter

if __name__ == "__main__":
    keep_freed_memory()
    dev, run, native = read_corpus(Path(sys.argv[1])).dev, Path(sys.argv[2]), Hardware.detect()
    record, rewriter = files.read_record(run / "metrics.json"), Rewriter.load(run / "model")
    bart = pretrained.fetch(record["experiment"]["settings"]["pretrained"]["bart"])
    classifier = Classifier(bart, run.parents[1] / "stages" / record["stages"]["classifier"]["key"], native)
    exact = None
    for hardware in dict.fromkeys([replace(native, precision="fp32"), native, native.quantised()]):
        outputs = rewriter.freeze(hardware)(dev.texts, dev.opposites)
        exact = exact or outputs
        print(
            f"{hardware.precision}{' with int8' * hardware.int8}:",
            f"accuracy {classifier.accuracy(outputs, dev.opposites):.2f},",
            f"self-BLEU {corpus_bleu(outputs, [dev.texts], force=True).score:.2f},",
            f"{sum(a == b for a, b in zip(outputs, exact, strict=True))} of {len(dev)} outputs as in fp32",
            flush=True,
        )
