"""Figures, as PDF for a thesis and PNG for a quick look."""

import statistics
import warnings
from collections.abc import Iterator, Sequence
from itertools import cycle
from pathlib import Path
from string import ascii_uppercase
from typing import NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from launch.collect.formats import file_names
from launch.collect.published import published
from launch.collect.results import Comparison, System
from launch.collect.tables import CONTENT, trade_off
from sst import files

STYLE = {
    "text.parse_math": False,  # users' names stay text
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "legend.fontsize": 7.5,
    "figure.constrained_layout.use": True,
}
COLOURS = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"  # Okabe and Ito's
GREY = "#555555"
MARKERS, DASHES = "os^DvP", ("-", "--", ":", "-.", (0, (5, 1, 1, 1, 1, 1)))
CURVES = {
    **dict.fromkeys(("denoise", "self_train", "critic"), "accuracy"),
    **dict.fromkeys(("delete_only", "back_translate"), "dev_loss"),
}
FEWEST_TO_CORRELATE = 3  # systems
WIDTH = 6.4  # inches, a page's


class Drawn(NamedTuple):
    title: str
    caption: str
    png: Path


def draw(groups: Sequence[Comparison], folder: Path) -> list[Drawn]:
    drawn = []
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")
        for dataset, group in zip(file_names([group.dataset for group in groups]), groups, strict=True):
            for name, title, painter in KINDS if group.done else ():
                if caption := painter(figure := Figure(), group):
                    for kind, metadata in (("pdf", {"CreationDate": None}), ("png", {})):
                        with files.aside(folder / f"{name}-{dataset}.{kind}") as partial:
                            figure.savefig(partial, format=kind, dpi=130, metadata=metadata)
                        figure.set_layout_engine("none")  # it is laid out already
                    drawn.append(Drawn(f"{title}: {group.dataset}", caption, folder / f"{name}-{dataset}.png"))
    return drawn


def correlations(comparison: Comparison) -> dict[tuple[str, str], float]:
    """Pearson's, between each two measures over the systems' means. A measure that never varies has none."""
    systems = [system for system in comparison.systems if system.is_whole]
    series = {
        column.heading: [statistics.fmean(system.values(column.figure)) for system in systems]
        for column in CONTENT
        if len(systems) >= FEWEST_TO_CORRELATE and all(system.values(column.figure) for system in systems)
    }
    varied = {name: values for name, values in series.items() if len(set(values)) > 1}
    return {(a, b): statistics.correlation(varied[a], varied[b]) for a in varied for b in varied}


def _masking(figure: Figure, comparison: Comparison) -> str:
    stages = {run.stages["masks"]["key"]: run for run in comparison.done if "masks" in run.stages}
    if not stages:
        return ""
    for axes, run in zip(_panels(figure, len(stages), 3, 1.7, shared=True), stages.values(), strict=True):
        counts, mean = run.stages["masks"]["figures"]["histogram"], run.figures["masked_mean"]
        edges = [100 * index / len(counts) for index in range(len(counts) + 1)]
        axes.stairs([100 * count / sum(counts) for count in counts], edges, fill=True, color=COLOURS[0])
        axes.axvline(mean, color=COLOURS[1], linewidth=1)
        axes.set_title(f"{run.cell.noise} (mean {mean:.1f})", size=9)
    figure.supxlabel("Words masked (%)", size=9)
    figure.supylabel("Sentences (%)", size=9)
    return "The share of each training sentence's words that is masked. The line is the mean."


def _training(figure: Figure, comparison: Comparison) -> str:
    stages = [stage for stage in CURVES if any(stage in run.stages for run in comparison.done)]
    handles = {}
    for axes, stage in zip(_panels(figure, len(stages), 2, 2.6), stages, strict=True):
        for system, colour, series in _looks(comparison):
            for run in (run for run in system.done if stage in run.stages):
                steps, values = zip(
                    *((each["step"], each[CURVES[stage]]) for each in run.stages[stage]["figures"]["history"]),
                    strict=True,
                )
                look: files.Record = {
                    "color": colour,
                    "linestyle": DASHES[series % len(DASHES)],
                    "linewidth": 1,
                    "markersize": 3,
                }
                (handles[comparison.label(system)],) = axes.plot(steps, values, ".", **look)
        axes.set(title=stage, xlabel="Step", ylabel="Dev accuracy (%)" if CURVES[stage] == "accuracy" else "Dev loss")
        axes.set_xlim(left=0)
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    _legend(figure, handles)
    return "Each validation, with a line for each seed. Accuracy is by the pipeline's classifier, or a critic's own."


def _trade_off(figure: Figure, comparison: Comparison) -> str:
    (axes,) = _panels(figure, 1, 1, 3.8)
    handles: files.Record = {}
    accuracy, bleu = trade_off(comparison)
    for system, colour, series in _looks(comparison):
        xs, ys = system.values(bleu.figure), system.values(accuracy.figure)
        look: files.Record = {"color": colour, "marker": MARKERS[series % len(MARKERS)], "linestyle": ""}
        (handles[comparison.label(system)],) = axes.plot(xs, ys, markersize=3.5, alpha=0.5, **look)
        if system.is_whole:
            across, up = (statistics.stdev(values) if len(values) > 1 else None for values in (xs, ys))
            means = statistics.fmean(xs), statistics.fmean(ys)
            handles[comparison.label(system)] = axes.errorbar(*means, up, across, markersize=7, elinewidth=1, **look)
    copy = comparison.baselines["copy"]
    (handles["copy the input"],) = axes.plot(copy[bleu.figure], copy[accuracy.figure], "x", color=GREY)
    others = published(comparison)
    _mark_published(axes, {name: (own[bleu.figure], own[accuracy.figure]) for name, own in others.items()})
    axes.set(xlabel=bleu.heading, ylabel=f"{accuracy.heading} (%)")
    axes.grid(alpha=0.25)
    _legend(figure, handles)
    return "Small marks are seeds. Large ones are means over all of a system's seeds, with one standard deviation."


def _mark_published(axes: Axes, points: dict[str, tuple[float, float]]) -> None:
    """By letters with a key, as the systems lie too close together for their names."""
    lettered = dict(zip(ascii_uppercase, points, strict=False))
    for letter, name in lettered.items():
        axes.text(*points[name], letter, ha="center", va="center", size=7.5, color=GREY)
    if points:
        axes.update_datalim(list(points.values()))
        key = ["Published", *(f"{letter}  {name}" for letter, name in lettered.items())]
        axes.text(1.03, 1, "\n".join(key), transform=axes.transAxes, va="top", size=7.5, linespacing=1.5, color=GREY)


def _correlations(figure: Figure, comparison: Comparison) -> str:
    if not (values := correlations(comparison)):
        return ""
    (axes,), names = _panels(figure, 1, 1, 5.2), list(dict.fromkeys(a for a, _ in values))
    image = axes.imshow([[values[a, b] for b in names] for a in names], cmap="RdBu_r", vmin=-1, vmax=1)
    for (a, b), value in values.items():
        colour = "white" if abs(value) > 0.6 else "black"
        axes.text(names.index(b), names.index(a), f"{value:.2f}", ha="center", va="center", size=8, color=colour)
    axes.set_xticks(range(len(names)), names, rotation=40, ha="right")
    axes.set_yticks(range(len(names)), names)
    figure.colorbar(image, label="Pearson's r", shrink=0.8)
    return (
        f"Over the means of the {sum(each.is_whole for each in comparison.systems)} systems that have all their seeds."
    )


def _panels(figure: Figure, count: int, across: int, height: float, shared: bool = False) -> list[Axes]:
    rows = -(-count // across)
    figure.set_size_inches(WIDTH, rows * height + 0.3)
    panels = list(figure.subplots(rows, min(count, across), squeeze=False, sharey=shared).flat)
    for spare in panels[count:]:
        spare.remove()
    return panels[:count]


def _looks(comparison: Comparison) -> Iterator[tuple[System, str, int]]:
    """Each system with a colour, and a number that tells it from the others of that colour."""
    for index, (system, colour) in enumerate(zip(comparison.systems, cycle(COLOURS))):
        if system.done:
            yield system, colour, index // len(COLOURS)


def _legend(figure: Figure, handles: files.Record) -> None:
    across = max(1, min(4, 90 // (6 + max(map(len, handles)))))
    figure.set_figheight(figure.get_figheight() + 0.17 * -(-len(handles) // across))
    figure.legend(handles.values(), handles, loc="outside lower center", ncols=across)


KINDS = [
    ("trade-off", "Accuracy against BLEU", _trade_off),
    ("masking", "Masking", _masking),
    ("training", "Training curves", _training),
    ("correlations", "Correlations between the measures", _correlations),
]
