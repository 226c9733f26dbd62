"""What the fitted merger sees of two regions and their border. All of it comes from sums."""

import numpy as np

from multiseg_cli.arrays import Bytes, Floats, Ints
from multiseg_cli.engines.swa.learned.layers import EMBEDDING, NEARBY, OUTPUTS
from multiseg_cli.engines.swa.learned.response import Response
from multiseg_cli.kernels import kernel
from multiseg_cli.kernels.lanes import add_scaled, aligned_zeros
from multiseg_cli.regions.adjacency import Borders
from multiseg_cli.regions.merging import AREA, LENGTH, Merger

# Columns of the region sums. The first seven are the moments that the pyramid starts from.
ROW, COLUMN, LAB, SQUARE = 1, 2, 3, 6
LIGHTNESS_SQUARE, FRAME, EDGE, GRADIENT, ROOT_GRADIENT = range(7, 12)
NETWORK, HISTOGRAMS, BINS = 16, 32, 8
REGION_COLUMNS = HISTOGRAMS + 3 * BINS
CHROMA_BINS_PER_UNIT = 12  # The middle bins, where most colours lie, are 8 units of a* or b* wide.

# Columns of the border sums, after LENGTH.
SALIENCY, HIGH_SIDE, LOW_SIDE, ROOT_EDGE, BORDER_NEARBY, BORDER_GRADIENT, UPRIGHT = range(1, 8)
ABOVE, EDGE_STEPS = 8, (0.06, 0.15, 0.3, 0.55)
BORDER_COLUMNS = ABOVE + len(EDGE_STEPS)

# A region's profile: first the traits that the merger sees as they are,
LOG_AREA, RAGGEDNESS, FRAME_SHARE, INNER_EDGE, INNER_NEARBY = range(5)
LIGHTNESS, GREEN_RED, BLUE_YELLOW, LIGHTNESS_SPREAD, CHROMA_SPREAD = range(5, 10)
MEAN_GRADIENT, MEAN_ROOT_GRADIENT, TRAITS = range(10, 13)
# then what it only compares.
CENTRE, PROFILE_EMBEDDING, PROFILE_HISTOGRAMS, PROFILE_COLUMNS = TRAITS, 16, 32, 56

# The merger's inputs. They open with the border's columns, as means along it, and its log length.
SMALL_TRAITS = BORDER_COLUMNS
LARGE_TRAITS = SMALL_TRAITS + TRAITS
TRAIT_GAPS = LARGE_TRAITS + TRAITS  # Of the traits from INNER_EDGE on
SMALL_ENCLOSURE, LARGE_ENCLOSURE, CENTRE_GAP, EMBEDDING_GAP, LOG_EMBEDDING_GAP = range(45, 50)
HISTOGRAM_GAPS = 50  # Of L*, a* and b*
COLOUR_GAP, LOG_EDGE, EDGE_BY_AREA, FEATURES = range(53, 57)
EDGE_STRENGTHS = (
    HIGH_SIDE,
    LOW_SIDE,
    ROOT_EDGE,
    BORDER_NEARBY,
    *range(ABOVE, SMALL_TRAITS),
    LOG_EDGE,
)
LONGEST_BORDER = np.float32(2000)
LARGEST_AREA = np.float32(1e5)  # Beyond what was fitted on, more area tells nothing.


def sum_regions(
    leaves: Ints, count: int, lab: Floats, gradient: Floats, response: Response
) -> Floats:
    sums, width = aligned_zeros(count + 1, REGION_COLUMNS), leaves.shape[1]
    values, bins = aligned_zeros(width, NETWORK), np.empty((3, width), np.uint8)
    _sum_regions(leaves, lab, gradient, response, values, bins, sums)
    return sums


@kernel(reorder=True, borrows=True)
def _sum_regions(
    leaves: Ints,
    lab: Floats,
    gradient: Floats,
    response: Response,
    values: Floats,
    bins: Bytes,
    sums: Floats,
) -> None:
    """Each row is worked out in vector loops, then added to its leaves 16 columns at a time."""
    height, width = leaves.shape
    for y in range(height):
        for x in range(width):
            lightness, a, b = lab[0, y, x], lab[1, y, x], lab[2, y, x]
            bins[0, x] = _bin(lightness * np.float32(BINS))
            bins[1, x] = BINS + _bin(a * np.float32(CHROMA_BINS_PER_UNIT) + np.float32(3.5))
            bins[2, x] = 2 * BINS + _bin(b * np.float32(CHROMA_BINS_PER_UNIT) + np.float32(3.5))
        for x in range(width):
            lightness, a, b = lab[0, y, x], lab[1, y, x], lab[2, y, x]
            slope, edge, row = gradient[y, x], response.edge[y, x], values[x]
            row[AREA], row[ROW], row[COLUMN] = 1, y, x
            row[LAB], row[LAB + 1], row[LAB + 2] = lightness, a, b
            row[SQUARE] = lightness**2 + a**2 + b**2
            row[LIGHTNESS_SQUARE], row[EDGE] = lightness**2, edge
            row[GRADIENT], row[ROOT_GRADIENT] = slope, np.sqrt(slope)
            row[FRAME] = (y == 0) | (y == height - 1) | (x == 0) | (x == width - 1)
        blocks = response.blocks[y >> 1]
        for x in range(width):
            leaf = np.uint32(leaves[y, x])
            add_scaled(sums, leaf * REGION_COLUMNS, values, x * NETWORK, 1)
            block = (x >> 1) * OUTPUTS
            add_scaled(sums, leaf * REGION_COLUMNS + NETWORK, blocks, block, 1)
            for c in range(3):
                sums[leaf, HISTOGRAMS + bins[c, x]] += np.float32(1)


@kernel(inline=True, borrows=True)
def _bin(position: np.float32) -> np.int32:
    return np.int32(min(max(position, np.float32(0)), np.float32(BINS - 1)))


def sum_borders(borders: Borders, gradient: Floats, response: Response) -> Floats:
    """Every column but SALIENCY, which needs the pyramid."""
    sums = np.zeros((len(borders.pairs), BORDER_COLUMNS), np.float32)
    edge, slope = response.edge.reshape(-1), gradient.reshape(-1)
    _sum_borders(borders.cracks, edge, slope, response.blocks, np.uint32(gradient.shape[1]), sums)
    return sums


@kernel(reorder=True, borrows=True)
def _sum_borders(
    cracks: Ints, edge: Floats, slope: Floats, blocks: Floats, width: np.uint32, sums: Floats
) -> None:
    for i in range(len(cracks)):
        one, other = np.uint32(cracks[i, 0]), np.uint32(cracks[i, 1])
        border, high = np.uint32(cracks[i, 2]), max(edge[one], edge[other])
        y, x = one // width, one % width
        sums[border, LENGTH] += np.float32(1)
        sums[border, HIGH_SIDE] += high
        sums[border, LOW_SIDE] += min(edge[one], edge[other])
        sums[border, ROOT_EDGE] += np.sqrt(high)
        sums[border, BORDER_NEARBY] += blocks[np.uint32(y >> 1), np.uint32(x >> 1), NEARBY]
        sums[border, BORDER_GRADIENT] += np.float32(5) * (slope[one] + slope[other])
        sums[border, UPRIGHT] += np.float32(other - one == 1)
        for step in range(len(EDGE_STEPS)):
            sums[border, ABOVE + step] += np.float32(high > np.float32(EDGE_STEPS[step]))


@kernel(inline=True, reorder=True, borrows=True)
def _log(value: np.float32) -> np.float32:
    """A piecewise linear log₂, over 8: as good a feature as the real one, from the bits alone."""
    return np.float32(np.float32(value).view(np.int32)) * np.float32(2.0**-26) - np.float32(127 / 8)


@kernel(reorder=True, borrows=True)
def profile_region(merger: Merger, region: int, profile: Floats) -> None:
    sums, zero = merger.regions[region], np.float32(0)
    per_pixel, area = np.float32(1) / sums[AREA], min(sums[AREA], LARGEST_AREA)
    outline = merger.perimeter[region] + sums[FRAME]
    lightness, a, b = sums[LAB] * per_pixel, sums[LAB + 1] * per_pixel, sums[LAB + 2] * per_pixel
    chroma_square = (sums[SQUARE] - sums[LIGHTNESS_SQUARE]) * per_pixel
    lightness_variance = max(sums[LIGHTNESS_SQUARE] * per_pixel - lightness**2, zero)
    profile[LOG_AREA] = _log(area)
    profile[RAGGEDNESS] = min(_log(outline * outline * per_pixel + np.float32(1)), np.float32(1.25))
    profile[FRAME_SHARE] = sums[FRAME] / max(outline, np.float32(1))
    profile[INNER_EDGE] = np.sqrt(sums[EDGE] * per_pixel)
    profile[INNER_NEARBY] = sums[NETWORK + NEARBY] * per_pixel
    profile[LIGHTNESS] = lightness
    profile[GREEN_RED], profile[BLUE_YELLOW] = np.float32(3) * a, np.float32(3) * b
    profile[LIGHTNESS_SPREAD] = np.sqrt(lightness_variance) * np.float32(4)
    profile[CHROMA_SPREAD] = np.sqrt(max(chroma_square - a * a - b * b, zero)) * np.float32(8)
    profile[MEAN_GRADIENT] = sums[GRADIENT] * per_pixel * np.float32(8)
    profile[MEAN_ROOT_GRADIENT] = sums[ROOT_GRADIENT] * per_pixel * np.float32(3)
    profile[CENTRE], profile[CENTRE + 1] = sums[ROW] * per_pixel, sums[COLUMN] * per_pixel
    for c in range(EMBEDDING, OUTPUTS):
        profile[PROFILE_EMBEDDING + c] = sums[NETWORK + c] * per_pixel
    for c in range(3 * BINS):
        profile[PROFILE_HISTOGRAMS + c] = np.sqrt(sums[HISTOGRAMS + c] * per_pixel)


@kernel(inline=True, reorder=True, borrows=True)
def _distance(one: Floats, other: Floats, start: int, end: int) -> np.float32:
    squared = np.float32(0)
    for c in range(start, end):
        squared += (one[c] - other[c]) ** 2
    return np.sqrt(squared)


@kernel(reorder=True, borrows=True)
def describe_border(merger: Merger, profiles: Floats, border: int, features: Floats) -> None:
    """Fill in the FEATURES of one border, each of them about 1 in size."""
    small, large = np.uint32(merger.ends[border, 0]), np.uint32(merger.ends[border, 1])
    if merger.regions[small, AREA] > merger.regions[large, AREA]:
        small, large = large, small
    one, other, sums = profiles[small], profiles[large], merger.borders[border]
    per_crack = np.float32(1) / sums[LENGTH]
    for c in range(BORDER_COLUMNS):
        features[c] = sums[c] * per_crack
    features[LENGTH] = _log(min(sums[LENGTH], LONGEST_BORDER))
    for c in range(TRAITS):
        features[SMALL_TRAITS + c], features[LARGE_TRAITS + c] = one[c], other[c]
    for c in range(INNER_EDGE, TRAITS):
        features[TRAIT_GAPS + c - INNER_EDGE] = np.float32(3) * abs(one[c] - other[c])
    features[SMALL_ENCLOSURE] = sums[LENGTH] / max(merger.perimeter[small], sums[LENGTH])
    features[LARGE_ENCLOSURE] = np.sqrt(sums[LENGTH] / max(merger.perimeter[large], sums[LENGTH]))
    reach = np.sqrt(merger.regions[large, AREA])
    features[CENTRE_GAP] = min(_distance(one, other, CENTRE, CENTRE + 2) / reach, np.float32(3))
    apart = _distance(one, other, PROFILE_EMBEDDING + EMBEDDING, PROFILE_EMBEDDING + OUTPUTS)
    features[EMBEDDING_GAP] = apart / (np.float32(1) + apart)
    features[LOG_EMBEDDING_GAP] = _log(apart + np.float32(0.01))
    for c in range(3):
        start = PROFILE_HISTOGRAMS + c * BINS
        features[HISTOGRAM_GAPS + c] = _distance(one, other, start, start + BINS)
    features[COLOUR_GAP] = np.sqrt(_distance(one, other, LIGHTNESS, BLUE_YELLOW + 1))
    features[LOG_EDGE] = _log(features[HIGH_SIDE] + np.float32(0.002))
    features[EDGE_BY_AREA] = features[HIGH_SIDE] * one[LOG_AREA]
