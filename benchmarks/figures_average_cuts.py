"""Draw figures 2, 5 and 7 of Yu's paper with `average-cuts-paper`.

python benchmarks/figures_average_cuts.py OUTDIR IMAGE...
"""

import numpy as np
from drawing import panels, save_figures
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from skimage.segmentation import mark_boundaries

from multiseg_cli.arrays import Ints
from multiseg_cli.cues.colour import grey
from multiseg_cli.engines.average_cuts.edges import find_edges
from multiseg_cli.engines.average_cuts.graphs import build_graphs
from multiseg_cli.engines.average_cuts.picture import Picture
from multiseg_cli.image import Image
from multiseg_cli.presets import load_preset

PRESET = "average-cuts-paper"
COARSE_TO_FINE = (2, 4, 8, 10)
COMPARED = (5, 7)


def show_cut(panel: Axes, image: Image, labels: Ints, title: str) -> None:
    panel.imshow(mark_boundaries(grey(image)[0].clip(0, 1), labels, color=(1, 0, 0), mode="thick"))
    panel.set_title(title)


def overview(image: Image) -> Figure:
    """Figure 2: edges by scale, the middle pixel's neighbours in each grid, and the cuts."""
    preset = load_preset(PRESET)
    parameters, result = preset.parameters, preset.segment(image)
    edge_maps = find_edges(Picture(grey(image), image.valid, False), parameters)
    per_scale = len(parameters.elongations)
    shown, halves = edge_maps[per_scale // 2 :: per_scale], result.cut(2)
    figure, axes = panels(len(shown) + 1, len(COARSE_TO_FINE))
    y, x = (size // 2 for size in image.shape)
    pixel = y * image.shape[1] + x
    for row, scale, edges in zip(axes, parameters.scales, shown, strict=False):
        row[0].imshow(edges.magnitude, cmap="gray_r")
        row[0].set_title(f"edges at scale {scale:g}")
        graphs = build_graphs(edges, parameters)
        for panel, grid, graph in zip(row[1:], parameters.grids, graphs, strict=True):
            show_cut(panel, image, halves, f"neighbours {grid * edges.distance} apart")
            targets, weights = (part[:, pixel] for part in graph.links())
            rows, columns = np.divmod(targets, image.shape[1])
            panel.scatter(columns, rows, s=2 + 60 * weights, c="yellow", linewidths=0)
            panel.plot(x, y, "c+")
    for panel, k in zip(axes[-1], COARSE_TO_FINE, strict=True):
        show_cut(panel, image, result.cut(k), f"K = {k}")
    return figure


def coarse_to_fine(images: list[Image]) -> Figure:
    """Figure 5."""
    figure, axes = panels(len(images), len(COARSE_TO_FINE))
    for row, image in zip(axes, images, strict=True):
        result = load_preset(PRESET).segment(image)
        for panel, k in zip(row, COARSE_TO_FINE, strict=True):
            show_cut(panel, image, result.cut(k), f"K = {k}")
    return figure


def criteria(images: list[Image]) -> Figure:
    """Figure 7: average cuts above normalized cuts of the same matrix."""
    figure, axes = panels(2 * len(images), len(COMPARED))
    runs = [(image, criterion) for image in images for criterion in ("average", "normalized")]
    for row, (image, criterion) in zip(axes, runs, strict=True):
        result = load_preset(PRESET, {"criterion": criterion}).segment(image)
        for panel, k in zip(row, COMPARED, strict=True):
            show_cut(panel, image, result.cut(k), f"{criterion} cuts, K = {k}")
    return figure


def draw(images: list[Image]) -> dict[str, Figure]:
    figures = {2: overview(images[0]), 5: coarse_to_fine(images), 7: criteria(images)}
    return {f"average-cuts-figure-{number}": figure for number, figure in figures.items()}


if __name__ == "__main__":
    save_figures(__doc__, draw)
