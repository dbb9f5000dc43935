"""`score`: apply the scorer to anyone's outputs."""

import json
import sys
from argparse import Namespace
from dataclasses import replace

from tabulate import tabulate

from sst.commands.options import data_settings
from sst.data import pretrained
from sst.data.reading import read_eval_set
from sst.data.text import read_outputs
from sst.errors import UserError

SHOWN = ("accuracy", "bleu", "self_bleu", "perplexity", "mask_bleu", "combined")


def run(options: Namespace) -> int:
    test = read_eval_set(options.dataset, data_settings(options))
    outputs = {path: read_outputs(path, len(test.sources)) for path in options.outputs}
    for path in options.references:
        lines = read_outputs(path, len(test.sources))
        if blank := [number for number, line in enumerate(lines, 1) if not line.strip()]:
            raise UserError(f"{path}, line {blank[0]}: a reference is blank")
        test = replace(test, references=[*test.references, lines])
    judge = None
    if pretrained.has_judge(options.judge, test.labels):
        judge = pretrained.find("judge", options.judge, test.labels)
    else:
        print(f"note: there is no accuracy without a --judge of {' and '.join(test.labels)}", file=sys.stderr)
    language_model, similarity = (
        pretrained.find(role, getattr(options, role)) for role in ("language_model", "similarity")
    )

    from sst.evaluation.scorer import Scorer
    from sst.hardware import Hardware, keep_freed_memory

    keep_freed_memory()
    scorer = Scorer(judge, language_model, similarity, Hardware.detect().device)
    rows = [{"file": str(path), **scorer(outputs[path], test)[0]} for path in options.outputs]
    if options.json:
        print(json.dumps(rows, indent=1))
    else:
        shown = [{key: row[key] for key in ("file", *SHOWN)} for row in rows]
        print(tabulate(shown, "keys", floatfmt=".1f", missingval="n/a", disable_numparse=[0]))
    return 0
