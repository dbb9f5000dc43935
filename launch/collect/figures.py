"""Figures, as PDF for a thesis and PNG for a quick look."""

import statistics
from pathlib import Path

from matplotlib.figure import Figure

from launch.collect.results import Comparison
from launch.collect.tables import CONTENT
from sst import files


def correlations(comparison: Comparison) -> dict[tuple[str, str], float]:
    """Pearson's, between each two measures over the systems' means. A measure that never varies has none."""
    systems = [system for system in comparison.systems if system.done]
    series = {
        column.heading: [statistics.fmean(system.values(column.figure)) for system in systems]
        for column in CONTENT
        if all(system.values(column.figure) for system in systems)
    }
    varied = {name: values for name, values in series.items() if len(set(values)) > 1}
    return {(a, b): statistics.correlation(varied[a], varied[b]) for a in varied for b in varied}


def draw_correlations(comparison: Comparison, stem: Path) -> None:
    if not (values := correlations(comparison)):
        return
    names = list(dict.fromkeys(a for a, _ in values))
    figure = Figure(figsize=(6.4, 5.4), layout="constrained")
    axes = figure.subplots()
    image = axes.imshow([[values[a, b] for b in names] for a in names], cmap="RdBu_r", vmin=-1, vmax=1)
    for (a, b), value in values.items():
        colour = "white" if abs(value) > 0.6 else "black"
        axes.text(names.index(b), names.index(a), f"{value:.2f}", ha="center", va="center", size=8, color=colour)
    axes.set_xticks(range(len(names)), names, rotation=40, ha="right")
    axes.set_yticks(range(len(names)), names)
    count = sum(bool(system.done) for system in comparison.systems)
    axes.set_title(f"Correlations over {count} systems on {comparison.dataset}", parse_math=False)
    figure.colorbar(image, label="Pearson's r", shrink=0.8)
    for kind in ("pdf", "png"):
        with files.aside(stem.with_name(f"{stem.name}.{kind}")) as partial:
            figure.savefig(partial, format=kind, dpi=120)
