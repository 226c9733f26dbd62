"""What the two figure scripts share."""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from multiseg_cli.files.read.images import read_source
from multiseg_cli.image import Image

PANEL_INCHES = 3


def panels(rows: int, columns: int) -> tuple[Figure, np.ndarray]:
    size = (PANEL_INCHES * columns, 0.8 * PANEL_INCHES * rows)
    figure = Figure(figsize=size, layout="constrained")
    axes = figure.subplots(rows, columns, squeeze=False)
    for panel in axes.flat:
        panel.set_axis_off()
    return figure, axes


def save_figures(description: str | None, draw: Callable[[list[Image]], dict[str, Figure]]) -> None:
    """Read the images named on the command line, and save what ``draw`` makes of them."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("directory", type=Path)
    parser.add_argument("images", nargs="+", type=Path)
    arguments = parser.parse_args()
    arguments.directory.mkdir(parents=True, exist_ok=True)
    for name, figure in draw([read_source(path).image for path in arguments.images]).items():
        figure.savefig(arguments.directory / f"{name}.jpg", dpi=120)
        print(arguments.directory / f"{name}.jpg")
