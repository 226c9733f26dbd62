"""The merger's features against their plain definitions, worked out from the pixels."""

import numpy as np
import pytest
from scenes import patchwork
from skimage import measure

from multiseg_cli.engines.swa.learned import features as f
from multiseg_cli.engines.swa.learned.layers import EMBEDDING, NEARBY, OUTPUTS
from multiseg_cli.engines.swa.learned.merging import describe_borders
from multiseg_cli.engines.swa.learned.response import Response
from multiseg_cli.regions.adjacency import find_borders
from multiseg_cli.regions.merging import LENGTH, start_merging

SHAPE = (23, 31)


def rough_log(value):
    """log₂ over 8, straight between the powers of two."""
    mantissa, exponent = np.frexp(value)
    return (exponent + 2 * mantissa - 2) / 8


def cracks(one, other):
    """The two pixels of each crack between two masks, the earlier one first."""
    return [
        ((y, x), (v, u))
        for y, x in np.ndindex(SHAPE)
        for v, u in ((y, x + 1), (y + 1, x))
        if v < SHAPE[0] and u < SHAPE[1]
        if (one[y, x] and other[v, u]) or (other[y, x] and one[v, u])
    ]


def traits(region, lab, gradient, edge, outputs):
    area, perimeter = region.sum(), len(cracks(region, ~region))
    frame = area - region[1:-1, 1:-1].sum()
    lightness, a, b = lab[:, region]
    named = {
        f.LOG_AREA: rough_log(area),
        f.RAGGEDNESS: min(rough_log((perimeter + frame) ** 2 / area + 1), 1.25),
        f.FRAME_SHARE: frame / (perimeter + frame),
        f.INNER_EDGE: np.sqrt(edge[region].mean()),
        f.INNER_NEARBY: outputs[region, NEARBY].mean(),
        f.LIGHTNESS: lightness.mean(),
        f.GREEN_RED: 3 * a.mean(),
        f.BLUE_YELLOW: 3 * b.mean(),
        f.LIGHTNESS_SPREAD: 4 * lightness.std(),
        f.CHROMA_SPREAD: 8 * np.sqrt(a.var() + b.var()),
        f.MEAN_GRADIENT: 8 * gradient[region].mean(),
        f.MEAN_ROOT_GRADIENT: 3 * np.sqrt(gradient[region]).mean(),
    }
    return np.array([named[trait] for trait in range(f.TRAITS)])


def root_histograms(region, lab):
    bins = np.clip(lab[:, region] * [[8], [12], [12]] + [[0], [3.5], [3.5]], 0, 7).astype(int)
    return np.sqrt([np.bincount(row, minlength=8) / len(row) for row in bins])


def plain_features(small, large, lab, gradient, edge, outputs, saliency):
    before, after = (tuple(np.transpose(side)) for side in zip(*cracks(small, large), strict=True))
    high, length = np.maximum(edge[before], edge[after]), len(before[0])
    one, other = (traits(region, lab, gradient, edge, outputs) for region in (small, large))
    apart = np.linalg.norm((outputs[small].mean(0) - outputs[large].mean(0))[EMBEDDING:])
    centres = np.linalg.norm(np.argwhere(small).mean(0) - np.argwhere(large).mean(0))
    histograms = root_histograms(small, lab) - root_histograms(large, lab)
    named = {
        LENGTH: rough_log(length),
        f.SALIENCY: saliency,
        f.HIGH_SIDE: high.mean(),
        f.LOW_SIDE: np.minimum(edge[before], edge[after]).mean(),
        f.ROOT_EDGE: np.sqrt(high).mean(),
        f.BORDER_NEARBY: outputs[before][:, NEARBY].mean(),
        f.BORDER_GRADIENT: 5 * (gradient[before] + gradient[after]).mean(),
        f.UPRIGHT: np.mean(before[0] == after[0]),
        f.ABOVE: [np.mean(high > step) for step in (0.06, 0.15, 0.3, 0.55)],
        f.SMALL_TRAITS: one,
        f.LARGE_TRAITS: other,
        f.TRAIT_GAPS: 3 * abs(one - other)[f.INNER_EDGE :],
        f.SMALL_ENCLOSURE: length / len(cracks(small, ~small)),
        f.LARGE_ENCLOSURE: np.sqrt(length / len(cracks(large, ~large))),
        f.CENTRE_GAP: min(centres / np.sqrt(large.sum()), 3),
        f.EMBEDDING_GAP: apart / (1 + apart),
        f.LOG_EMBEDDING_GAP: rough_log(apart + 0.01),
        f.HISTOGRAM_GAPS: np.linalg.norm(histograms, axis=1),
        f.COLOUR_GAP: np.sqrt(np.linalg.norm((one - other)[f.LIGHTNESS : f.BLUE_YELLOW + 1])),
        f.LOG_EDGE: rough_log(high.mean() + 0.002),
        f.EDGE_BY_AREA: high.mean() * one[f.LOG_AREA],
    }
    expected = np.full(f.FEATURES, np.nan)
    for start, values in named.items():
        expected[start : start + np.size(values)] = values
    return expected


@pytest.mark.parametrize("seed", range(4))
def test_features_are_what_their_names_say(seed):
    rng = np.random.default_rng(seed)
    leaves = measure.label(patchwork(seed, SHAPE)[1], connectivity=1).astype(np.int32)
    lightness, a, b, gradient, edge = rng.random((5, *SHAPE), np.float32)
    lab = np.stack([lightness, a - 0.5, b / 2 - 0.2])
    blocks = rng.random((14, 18, OUTPUTS), np.float32)
    outputs = blocks.repeat(2, 0).repeat(2, 1)[: SHAPE[0], : SHAPE[1]]

    response, borders = Response(edge, blocks), find_borders(leaves, leaves.max())
    regions = f.sum_regions(leaves, int(leaves.max()), lab, gradient, response)
    sums, saliency = f.sum_borders(borders, gradient, response), rng.random(len(borders.pairs))
    sums[:, f.SALIENCY] = saliency * sums[:, LENGTH]
    merger = start_merging(borders.pairs, regions, sums)
    found = describe_borders(merger, np.arange(len(sums), dtype=np.int32))

    assert len(found) >= 5
    for pair, features, salient in zip(borders.pairs, found, saliency, strict=True):
        small, large = sorted((leaves == leaf for leaf in pair), key=np.sum)
        expected = plain_features(small, large, lab, gradient, edge, outputs, salient)
        np.testing.assert_allclose(features, expected, rtol=1e-3, atol=1e-4)
