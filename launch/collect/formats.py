"""Tables as terminal text, Markdown, LaTeX and CSV. Names that users chose stay text in each."""

import csv
import io
import re
import textwrap
from collections.abc import Callable, Sequence

from tabulate import tabulate

from launch.collect.tables import Table
from sst.files import Record

LATEX = str.maketrans(
    {
        **{character: f"\\{character}" for character in "&%$#_{}"},
        **{character: f"{{{character}}}" for character in "[]*"},  # after \\, they would be read as its options
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
    }
)


def plain(table: Table) -> str:
    grid = _grid(table, str, "{}", "simple")
    return f"{table.title}\n{grid}\n{textwrap.fill(table.caption, 110)}\n"


def markdown(table: Table) -> str:
    def escape(text: str) -> str:
        return re.sub(r"[\\`*_\[\]<>|&$~#]", r"\\\g<0>", text)

    return f"## {escape(table.title)}\n\n{_grid(table, escape, '**{}**', 'pipe')}\n\n{escape(table.caption)}\n"


def latex(table: Table) -> str:
    """It needs the booktabs and adjustbox packages."""

    def escape(text: str) -> str:
        return text.translate(LATEX)

    def line(cells: Sequence[str]) -> str:
        return "      " + " & ".join(cells) + r" \\"

    lines = [
        r"\begin{table}",
        r"  \centering",
        rf"  \caption[{escape(table.title)}]{{{escape(table.title)}. {escape(table.caption)}}}",
        r"  \begin{adjustbox}{max width=\linewidth}",
        rf"    \begin{{tabular}}{{{'l' * table.names}{'r' * (len(table.headings) - table.names)}}}",
        r"      \toprule",
        line([escape(heading) for heading in table.headings]),
        r"      \midrule",
        *map(line, _cells(table, escape, r"\textbf{{{}}}")),
        r"      \bottomrule",
        r"    \end{tabular}",
        r"  \end{adjustbox}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def spreadsheet(rows: Sequence[Record]) -> str:
    def guarded(value: object) -> object:
        """A spreadsheet would run text that starts like a formula."""
        return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value

    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([list(rows[0]), *(map(guarded, row.values()) for row in rows)])
    return text.getvalue()


def _cells(table: Table, escape: Callable[[str], str], bold: str) -> list[list[str]]:
    return [[(bold if entry.best else "{}").format(escape(entry.text)) for entry in row] for row in table.rows]


def _grid(table: Table, escape: Callable[[str], str], bold: str, style: str) -> str:
    alignment = ["left"] * table.names + ["right"] * (len(table.headings) - table.names)
    headings = [escape(heading) for heading in table.headings]
    return tabulate(_cells(table, escape, bold), headings, style, disable_numparse=True, colalign=alignment)
