"""What the fitted merger sees of two regions and their border. All of it comes from sums."""

import numpy as np

from multiseg_cli.arrays import Floats, Ints
from multiseg_cli.engines.swa.learned.layers import EMBEDDING, NEARBY, OUTPUTS
from multiseg_cli.engines.swa.learned.response import Response
from multiseg_cli.kernels import kernel
from multiseg_cli.kernels.lanes import add_scaled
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

# A region's profile: traits that the merger sees as they are, then what it only compares.
TRAITS = 12
LOG_AREA, CENTRE = 0, TRAITS
PROFILE_EMBEDDING, PROFILE_HISTOGRAMS, PROFILE_COLUMNS = 16, 32, 56
FEATURES = 56
LARGEST_AREA = np.float32(1e5)  # Beyond what was fitted on, more area tells nothing.


@kernel(reorder=True)
def sum_regions(
    leaves: Ints, count: int, lab: Floats, gradient: Floats, response: Response
) -> Floats:
    height, width = leaves.shape
    sums = np.zeros((count + 1, REGION_COLUMNS), np.float32)
    # A row of pixels is worked out in vector loops, then added to its leaves 16 columns at a time.
    values, bins = np.zeros((width, NETWORK), np.float32), np.empty((3, width), np.uint8)
    for y in range(height):
        lightness, a, b, slope, edge = (
            lab[0, y],
            lab[1, y],
            lab[2, y],
            gradient[y],
            response.edge[y],
        )
        for x in range(width):
            bins[0, x] = _bin(lightness[x] * np.float32(BINS))
            bins[1, x] = BINS + _bin(a[x] * np.float32(CHROMA_BINS_PER_UNIT) + np.float32(3.5))
            bins[2, x] = 2 * BINS + _bin(b[x] * np.float32(CHROMA_BINS_PER_UNIT) + np.float32(3.5))
        for x in range(width):
            values[x, AREA], values[x, ROW], values[x, COLUMN] = 1, y, x
            values[x, LAB], values[x, LAB + 1], values[x, LAB + 2] = lightness[x], a[x], b[x]
            values[x, SQUARE] = lightness[x] ** 2 + a[x] ** 2 + b[x] ** 2
            values[x, LIGHTNESS_SQUARE], values[x, EDGE] = lightness[x] ** 2, edge[x]
            values[x, GRADIENT], values[x, ROOT_GRADIENT] = slope[x], np.sqrt(slope[x])
            values[x, FRAME] = y == 0 or y == height - 1 or x == 0 or x == width - 1
        blocks = response.blocks[(y + response.top) >> 1]
        for x in range(width):
            leaf = np.uint32(leaves[y, x])
            add_scaled(sums, leaf * REGION_COLUMNS, values, x * NETWORK, 1)
            block = ((x + response.left) >> 1) * OUTPUTS
            add_scaled(sums, leaf * REGION_COLUMNS + NETWORK, blocks, block, 1)
            for c in range(3):
                sums[leaf, HISTOGRAMS + bins[c, x]] += np.float32(1)
    return sums


@kernel(inline=True, borrows=True)
def _bin(position: np.float32) -> np.int32:
    return np.int32(min(max(position, np.float32(0)), np.float32(BINS - 1)))


@kernel(reorder=True)
def sum_borders(borders: Borders, gradient: Floats, response: Response) -> Floats:
    """Every column but SALIENCY, which needs the pyramid."""
    sums = np.zeros((len(borders.pairs), BORDER_COLUMNS), np.float32)
    edge, slope, width = (
        response.edge.reshape(-1),
        gradient.reshape(-1),
        np.uint32(gradient.shape[1]),
    )
    for i in range(len(borders.cracks)):
        one, other = np.uint32(borders.cracks[i, 0]), np.uint32(borders.cracks[i, 1])
        border, high = np.uint32(borders.cracks[i, 2]), max(edge[one], edge[other])
        y, x = np.int64(one // width) + response.top, np.int64(one % width) + response.left
        sums[border, LENGTH] += np.float32(1)
        sums[border, HIGH_SIDE] += high
        sums[border, LOW_SIDE] += min(edge[one], edge[other])
        sums[border, ROOT_EDGE] += np.sqrt(high)
        sums[border, BORDER_NEARBY] += response.blocks[np.uint32(y >> 1), np.uint32(x >> 1), NEARBY]
        sums[border, BORDER_GRADIENT] += np.float32(5) * (slope[one] + slope[other])
        sums[border, UPRIGHT] += np.float32(other - one == 1)
        for step in range(len(EDGE_STEPS)):
            sums[border, ABOVE + step] += np.float32(high > np.float32(EDGE_STEPS[step]))
    return sums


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
    profile[LOG_AREA] = _log(area)
    profile[1] = min(_log(outline * outline * per_pixel + np.float32(1)), np.float32(1.25))
    profile[2] = sums[FRAME] / max(outline, np.float32(1))
    profile[3] = np.sqrt(sums[EDGE] * per_pixel)
    profile[4] = sums[NETWORK + NEARBY] * per_pixel
    profile[5], profile[6], profile[7] = lightness, np.float32(3) * a, np.float32(3) * b
    profile[8] = np.sqrt(max(sums[LIGHTNESS_SQUARE] * per_pixel - lightness**2, zero)) * np.float32(
        4
    )
    profile[9] = np.sqrt(max(chroma_square - a * a - b * b, zero)) * np.float32(8)
    profile[10] = sums[GRADIENT] * per_pixel * np.float32(8)
    profile[11] = sums[ROOT_GRADIENT] * per_pixel * np.float32(3)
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
    features[LENGTH] = _log(min(sums[LENGTH], np.float32(2000)))
    for c in range(TRAITS):
        features[12 + c], features[24 + c] = one[c], other[c]
    for c in range(3, TRAITS):
        features[33 + c] = np.float32(3) * abs(one[c] - other[c])
    features[45] = sums[LENGTH] / max(merger.perimeter[small], sums[LENGTH])
    features[46] = np.sqrt(sums[LENGTH] / max(merger.perimeter[large], sums[LENGTH]))
    reach = np.sqrt(merger.regions[large, AREA])
    features[47] = min(_distance(one, other, CENTRE, CENTRE + 2) / reach, np.float32(3))
    apart = _distance(one, other, PROFILE_EMBEDDING + EMBEDDING, PROFILE_EMBEDDING + OUTPUTS)
    features[48], features[49] = apart / (np.float32(1) + apart), _log(apart + np.float32(0.01))
    for c in range(3):
        start = PROFILE_HISTOGRAMS + c * BINS
        features[50 + c] = _distance(one, other, start, start + BINS)
    features[53] = np.sqrt(_distance(one, other, 5, 8))
    features[54] = _log(features[HIGH_SIDE] + np.float32(0.002))
    features[55] = features[HIGH_SIDE] * one[LOG_AREA]
