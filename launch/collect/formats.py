"""Tables as terminal text, Markdown, LaTeX, HTML and CSV. Names that users chose stay text in each."""

import re
import textwrap
from collections.abc import Callable, Sequence
from html import escape as markup

from tabulate import tabulate

from launch.collect.table import Table
from launch.root import slug
from sst import exports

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
    """It needs the booktabs, adjustbox and longtable packages."""

    def escape(text: str) -> str:
        return text.translate(LATEX)

    caption = rf"\caption[{escape(table.title)}]{{{escape(table.title)}. {escape(table.caption)}}}"
    head, *rows = [
        " & ".join(cells) + r" \\" for cells in [map(escape, table.headings), *_cells(table, escape, r"\textbf{{{}}}")]
    ]
    body = [line for index, row in enumerate(rows) for line in [r"\midrule"] * (index in table.rules) + [row]]
    grid = [r"\toprule", head, r"\midrule", *body, r"\bottomrule"]
    if table.is_prose:
        return (
            "\n".join(_within("longtable", r"{p{0.25\linewidth}p{0.66\linewidth}}", [rf"{caption} \\", *grid])) + "\n"
        )
    tabular = _within("tabular", f"{{{'l' * table.names}{'r' * (len(table.headings) - table.names)}}}", grid)
    fitted = _within("adjustbox", r"{max width=\linewidth, max totalheight=0.7\textheight}", tabular)
    return "\n".join(_within("table", "", [r"\centering", caption, *fitted])) + "\n"


def html(table: Table) -> str:
    def row(tag: str, cells: Sequence[str]) -> str:
        kinds = [""] * table.names + [' class="number"'] * (len(cells) - table.names)
        return "<tr>" + "".join(f"<{tag}{kind}>{cell}</{tag}>" for kind, cell in zip(kinds, cells, strict=True))

    rows = _cells(table, markup, "<b>{}</b>")
    body = "\n".join("<tbody>" * (index in (0, *table.rules)) + row("td", cells) for index, cells in enumerate(rows))
    grid = f"<table><thead>{row('th', list(map(markup, table.headings)))}\n{body}</table>"
    return f"<figure><h3>{markup(table.title)}</h3>{grid}<figcaption>{markup(table.caption)}</figcaption></figure>"


def spreadsheet(table: Table) -> str:
    """A mean and its spread get a column each."""
    columns = []
    for index, (heading, *texts) in enumerate(zip(table.headings, *_cells(table, str, "{}"), strict=True)):
        spread = index >= table.names and any(" ± " in text for text in texts)
        columns.append([heading, *(text.partition(" ± ")[0] if spread else text for text in texts)])
        if spread:
            columns.append([f"{heading}: spread", *(text.partition(" ± ")[2] for text in texts)])
    return exports.spreadsheet(zip(*columns, strict=True))


def file_names(titles: Sequence[str]) -> list[str]:
    names = [re.sub(r"[\W_]+", "-", slug(title.partition(" (sweep")[0])).lower() for title in titles]
    return [name + f"-{index + 1}" * (names.count(name) > 1) for index, name in enumerate(names)]


def _within(environment: str, arguments: str, lines: Sequence[str]) -> list[str]:
    return [rf"\begin{{{environment}}}{arguments}", *(f"  {line}" for line in lines), rf"\end{{{environment}}}"]


def _cells(table: Table, escape: Callable[[str], str], bold: str) -> list[list[str]]:
    return [[(bold if entry.best else "{}").format(escape(entry.text)) for entry in row] for row in table.rows]


def _grid(table: Table, escape: Callable[[str], str], bold: str, style: str) -> str:
    alignment = ["left"] * table.names + ["right"] * (len(table.headings) - table.names)
    headings = [escape(heading) for heading in table.headings]
    return tabulate(_cells(table, escape, bold), headings, style, disable_numparse=True, colalign=alignment)
