"""One web page with every table and figure, and the systems' sentences side by side."""

import base64
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import cache
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING

from launch.collect import formats
from launch.collect.results import Comparison, SweepResults
from launch.collect.table import Table
from sst import exports
from sst.data.corpus import LABELS
from sst.data.sampling import balanced_sample
from sst.files import Record
from sst.writing.pieces import tokenised

if TYPE_CHECKING:
    from launch.collect.figures import Drawn

TEMPLATE = Path(__file__).with_name("report.html")
MOST_SENTENCES = 1000


def html(
    sweeps: Sequence[SweepResults],
    groups: Sequence[Comparison],
    tables: Sequence[Table],
    figures: Sequence["Drawn"],
    appendix: Sequence[Table],
) -> str:
    runs = [result for sweep in sweeps for result in sweep.results]
    return exports.page(
        TEMPLATE,
        [_sentences(group) for group in groups if group.done],
        title=escape(", ".join(sweep.title for sweep in sweeps)),
        progress=f"{sum(bool(run.metrics) for run in runs)} of {len(runs)} runs are done.",
        tables="\n".join(map(formats.html, tables)),
        figures="\n".join(map(_figure, figures)),
        appendix="\n".join(map(formats.html, appendix)),
    )


def _figure(drawn: "Drawn") -> str:
    source, title = base64.b64encode(drawn.png.read_bytes()).decode(), escape(drawn.title)
    image = f'<img alt="{title}" src="data:image/png;base64,{source}">'
    return f"<figure><h3>{title}</h3>{image}<figcaption>{escape(drawn.caption)}</figcaption></figure>"


def _sentences(comparison: Comparison) -> Record:
    """Each system's first finished seed."""
    test = comparison.done[0].test()
    rows = balanced_sample(test.targets, MOST_SENTENCES)
    systems = {"human": test.references[0]} if test.references else {}
    for system in comparison.systems:
        if system.done:
            systems[f"{comparison.label(system)}, seed {system.done[0].cell.seed}"] = system.done[0].outputs()
    compared = cache(edits)  # systems often agree
    ignore_case = tuple(test.labels) == LABELS
    return {
        "dataset": comparison.dataset,
        "total": len(test.sources),
        "systems": list(systems),
        "sentences": [
            {
                "line": row + 1,
                "to": test.labels[test.targets[row]],
                "source": test.sources[row],
                "outputs": [compared(test.sources[row], outputs[row], ignore_case) for outputs in systems.values()],
            }
            for row in rows
        ],
    }


def edits(source: str, output: str, ignore_case: bool) -> list[tuple[str, str]]:
    """Runs of words, each "=" for kept, "-" for deleted or "+" for inserted."""
    old, new = tokenised(source).split(), tokenised(output).split()
    before, after = ([word.lower() if ignore_case else word for word in side] for side in (old, new))
    runs = []
    for kind, a, b, c, d in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        runs += [("=", new[c:d])] if kind == "equal" else [("-", old[a:b]), ("+", new[c:d])]
    return [(sign, " ".join(words)) for sign, words in runs if words]
