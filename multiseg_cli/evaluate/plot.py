"""The precision-recall plot."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from multiseg_cli.evaluate.rows import Row
from multiseg_cli.files import atomic


def write_plot(path: Path, rows: Sequence[Row]) -> None:
    """One curve per row with a dot at its ODS point, over lines of equal F."""
    figure = Figure(figsize=(6, 6), dpi=150, layout="constrained")
    axes = figure.subplots()
    recall, precision = np.meshgrid(*[np.linspace(0.005, 1, 200)] * 2)
    f_measure = 2 * recall * precision / (recall + precision)
    levels = np.arange(1, 10) / 10
    axes.contour(recall, precision, f_measure, levels, colors="0.85", linewidths=0.7)
    for level in levels:
        axes.text(1.01, level / (2 - level), f"F {level}", color="0.5", size=7, va="center")

    curves, labels = [], []
    for row in sorted(rows, key=lambda row: -row.summary.f_ods):
        summary = row.summary
        drawn = summary.recall > 0  # With no boundary left, precision means nothing.
        [curve] = axes.plot(summary.recall[drawn], summary.precision[drawn], linewidth=2)
        axes.plot(summary.recall_ods, summary.precision_ods, "o", color=curve.get_color())
        curves.append(curve)
        labels.append(f"F {summary.f_ods:.3f}  {row.name.encode(errors='replace').decode()}")
    for text in axes.legend(curves, labels, loc="lower left").get_texts():
        text.set_parse_math(False)
    axes.set(xlim=(0, 1), ylim=(0, 1), xlabel="Recall", ylabel="Precision", aspect="equal")
    with atomic.writing(path) as file:
        figure.savefig(file, format=path.suffix[1:].lower())
