"""`score`: apply the scorer to anyone's outputs."""

import json
from argparse import Namespace
from pathlib import Path

from tabulate import tabulate

from sst.data import pretrained
from sst.data.corpus import read_test
from sst.data.text import read_text, split_lines
from sst.errors import UserError

SHOWN = ("accuracy", "bleu", "self_bleu", "perplexity", "mask_bleu", "combined")


def run(options: Namespace) -> int:
    test, references = read_test(options.dataset)
    outputs = {path: _outputs(path, len(test)) for path in options.outputs}
    models = {role: pretrained.find(role, getattr(options, role)) for role in ("judge", "language_model", "similarity")}

    from sst.evaluation.scorer import Scorer
    from sst.hardware import Hardware, keep_freed_memory

    keep_freed_memory()
    scorer = Scorer(**models, device=Hardware.detect().device)
    rows = [{"file": str(path), **scorer(outputs[path], test, references)} for path in options.outputs]
    if options.json:
        print(json.dumps(rows, indent=1))
    else:
        shown = [{key: row[key] for key in ("file", *SHOWN)} for row in rows]
        print(tabulate(shown, "keys", floatfmt=".1f", missingval="n/a", disable_numparse=[0]))
    return 0


def _outputs(path: Path, count: int) -> list[str]:
    """A blank line is an empty output, unless it is one too many at the end."""
    lines = split_lines(read_text(path))
    while len(lines) > count and not lines[-1].strip():
        lines.pop()
    if len(lines) != count:
        raise UserError(f"{path} has {len(lines)} lines for {count} test sentences")
    return lines
