"""Cues from another detector's boundary map."""

import numpy as np

from multiseg_cli.cues.gradients import gradient_magnitude
from multiseg_cli.engines.swa.foot import foot_of_leaves
from multiseg_cli.engines.swa.handset import measured_planes
from multiseg_cli.engines.swa.parameters import SwaParameters
from multiseg_cli.engines.swa.source import Cues, Source
from multiseg_cli.image import Image
from multiseg_cli.image.resample import blur
from multiseg_cli.regions.adjacency import find_borders, region_sums
from multiseg_cli.regions.basins import basins
from multiseg_cli.regions.contrast import merge_by_contrast


def measure_given_edges(image: Image, parameters: SwaParameters) -> Cues:
    """The leaves are the map's basins, at full size, and merge by their borders' mean strength."""
    rules, valid, edges = parameters.given_edges, image.valid, image.edges
    assert edges is not None
    planes = measured_planes(image, parameters)
    # The wide blur closes small gaps in thin lines. The picture only decides where the map is
    # level, and which side the pixels of a line fall to.
    height = (
        blur(edges[None], rules.blur, valid)[0] + 0.2 * blur(edges[None], 3 * rules.blur, valid)[0]
    )
    height += np.float32(0.05) * gradient_magnitude(blur(planes, rules.blur, valid))
    leaves, count = basins(height, valid)
    borders = find_borders(leaves, count)
    lengths = borders.lengths()
    # A line one pixel wide lies on one side of its border.
    crest = edges.reshape(-1)[borders.cracks[:, :2]].max(axis=1)
    strength = np.bincount(borders.cracks[:, 2], crest, len(lengths)).astype(np.float32)

    squares = np.einsum("chw,chw->hw", planes, planes)[None]
    places = np.indices(image.shape, np.float32)
    moments = region_sums(leaves, count, np.concatenate([places, planes, squares]))
    exponents = np.float32(rules.alpha) * strength / lengths
    foot = foot_of_leaves(leaves, moments[1:], borders.pairs, lengths, exponents, parameters)
    pairs, areas, sums = borders.pairs, moments[:, :1], np.column_stack([lengths, strength])
    return Cues(image, foot, lambda _: merge_by_contrast(leaves, pairs, areas, sums, rules.linkage))


GIVEN_EDGES = Source(
    name="given edges",
    suits=lambda image, parameters: image.edges is not None,
    measure=measure_given_edges,
    reads=("channels", "chroma", "given_edges"),
    when="with --edges",
)
