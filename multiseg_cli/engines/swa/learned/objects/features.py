"""What the objects' merger and judge see of regions and borders. All of it comes from sums.

Lengths and areas are in pixels of the picture as the network saw it.
"""

import numpy as np

from multiseg_cli.arrays import Floats, Ints, Mask
from multiseg_cli.engines.swa.learned.objects.maps import ObjectMaps
from multiseg_cli.engines.swa.learned.objects.outputs import INWARD, SIZE, USUAL_DIAMETER
from multiseg_cli.kernels import kernel
from multiseg_cli.regions.adjacency import Borders
from multiseg_cli.regions.merging import AREA, LENGTH, Merger

# Columns of the region sums. The first five are the moments that the pyramid starts from. SHORE is
# the length of the outline against the ground, and FRAME that against the frame or the mask.
ROW, COLUMN, TONE, TONE_SQUARE = range(1, 5)
FOREGROUND, OUTLINE, DEPTH, DEPTH_SQUARE, LOG_SIZE, DOWN, ACROSS, WAY_SQUARE = range(5, 13)
FRAME, SHORE, SHORE_OUTLINE, SHORE_DEPTH, SHORE_STEP = range(13, 18)
REGION_COLUMNS = 18

# Columns of the border sums, after LENGTH. PARTING is how far the two sides' inward ways diverge.
SALIENCY, HIGH_OUTLINE, OUTLINE_SQUARE, LOW_DEPTH, LOW_FOREGROUND, PARTING, WAY = range(1, 8)
BORDER_COLUMNS = 8

# A region's traits, beside the means of FOREGROUND to LOG_SIZE, which keep their columns. FILL is
# the log of its diameter over the one that the network gives, and DRIFT its mean inward way: both
# are 0 for a whole object.
LOG_AREA, FILL, DRIFT, SPREAD, RAGGEDNESS = range(5)
FRAME_SHARE, SHORE_SHARE, MEAN_SHORE_OUTLINE, MEAN_SHORE_DEPTH, MEAN_SHORE_STEP = range(10, 15)
TRAITS = 15

# A border's features: the means of its sums, the traits of each side and of both joined, and these.
SMALL, LARGE, JOINED = (BORDER_COLUMNS + i * TRAITS for i in range(3))
SMALL_SHARE, LARGE_SHARE, NECK, AIMS_APART, TONES_APART = range(
    JOINED + TRAITS, JOINED + TRAITS + 5
)
# The log of the chance of an outline, that of how far the depth dips at the border, and the
# first times the log of the length, since a long border without an outline is surely none.
LOG_OUTLINE, DIP, LONG_AND_BARE = range(TONES_APART + 1, TONES_APART + 4)
BORDER_FEATURES = LONG_AND_BARE + 1


@kernel(reorder=True)
def sum_regions(leaves: Ints, count: int, valid: Mask, tone: Floats, maps: ObjectMaps) -> Floats:
    height, width = leaves.shape
    sums, zoom = np.zeros((count + 1, REGION_COLUMNS)), maps.zoom
    for y in range(height):
        for x in range(width):
            if leaves[y, x] == 0:
                continue
            row, block = sums[leaves[y, x]], maps.blocks[maps.rows[y], maps.columns[x]]
            down, across, depth = block[INWARD], block[INWARD + 1], maps.depth[y, x]
            row[AREA] += 1
            row[ROW] += y * zoom
            row[COLUMN] += x * zoom
            row[TONE] += tone[y, x]
            row[TONE_SQUARE] += tone[y, x] ** 2
            row[FOREGROUND] += maps.foreground[y, x]
            row[OUTLINE] += maps.outline[y, x]
            row[DEPTH] += depth
            row[DEPTH_SQUARE] += depth * depth
            row[LOG_SIZE] += block[SIZE]
            row[DOWN] += down
            row[ACROSS] += across
            row[WAY_SQUARE] += down * down + across * across
            for v, u in ((y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)):
                if not (0 <= v < height and 0 <= u < width and valid[v, u]):
                    row[FRAME] += 1
                elif leaves[v, u] == 0:
                    row[SHORE] += 1
                    row[SHORE_OUTLINE] += maps.outline[y, x]
                    row[SHORE_DEPTH] += depth
                    row[SHORE_STEP] += maps.foreground[y, x] - maps.foreground[v, u]
    scaled = np.empty(sums.shape, np.float32)
    for leaf in range(count + 1):
        for c in range(REGION_COLUMNS):
            scaled[leaf, c] = sums[leaf, c] * (zoom if c >= FRAME else zoom * zoom)
    return scaled


@kernel(reorder=True)
def sum_borders(borders: Borders, maps: ObjectMaps) -> Floats:
    """Every column but SALIENCY, which needs the pyramid."""
    sums = np.zeros((len(borders.pairs), BORDER_COLUMNS), np.float32)
    (height, width), zoom = maps.depth.shape, np.float32(maps.zoom)
    reach = max(round(2 / maps.zoom), 1)  # Far enough apart to lie in two blocks.
    for i in range(len(borders.cracks)):
        (y, x), (v, u) = divmod(borders.cracks[i, 0], width), divmod(borders.cracks[i, 1], width)
        row, high = sums[borders.cracks[i, 2]], max(maps.outline[y, x], maps.outline[v, u])
        down, across = (v - y) * reach, (u - x) * reach
        before = maps.blocks[maps.rows[max(y - down, 0)], maps.columns[max(x - across, 0)]]
        after = maps.blocks[
            maps.rows[min(v + down, height - 1)], maps.columns[min(u + across, width - 1)]
        ]
        axis = INWARD + (u - x)
        row[LENGTH] += zoom
        row[HIGH_OUTLINE] += zoom * high
        row[OUTLINE_SQUARE] += zoom * high * high
        row[LOW_DEPTH] += zoom * min(maps.depth[y, x], maps.depth[v, u])
        row[LOW_FOREGROUND] += zoom * min(maps.foreground[y, x], maps.foreground[v, u])
        row[PARTING] += zoom * (after[axis] - before[axis])
        row[WAY] += zoom * (abs(after[axis]) + abs(before[axis]))
    return sums


@kernel(reorder=True, borrows=True)
def describe_region(sums: Floats, contact: float, traits: Floats) -> None:
    """Fill in the TRAITS of a region that touches other regions along ``contact`` pixels."""
    area, shore = sums[AREA], sums[SHORE] + np.float32(1e-3)
    outline = max(contact, 0) + shore + sums[FRAME]
    for c in range(FOREGROUND, LOG_SIZE + 1):
        traits[c] = sums[c] / area
    traits[LOG_AREA] = np.log(area * np.float32(4 / np.pi / USUAL_DIAMETER**2)) / 2
    traits[FILL] = max(traits[LOG_AREA] - traits[LOG_SIZE], -3)
    traits[DRIFT] = np.sqrt(sums[DOWN] ** 2 + sums[ACROSS] ** 2) / area
    traits[SPREAD] = np.sqrt(sums[WAY_SQUARE] / area)
    traits[RAGGEDNESS] = np.log(outline * outline / (16 * area) + np.float32(0.1))
    traits[FRAME_SHARE], traits[SHORE_SHARE] = sums[FRAME] / outline, shore / outline
    traits[MEAN_SHORE_OUTLINE] = sums[SHORE_OUTLINE] / shore
    traits[MEAN_SHORE_DEPTH] = sums[SHORE_DEPTH] / shore
    traits[MEAN_SHORE_STEP] = sums[SHORE_STEP] / shore


@kernel(reorder=True, borrows=True)
def describe_border(merger: Merger, border: int, joined: Floats, features: Floats) -> None:
    """Fill in the BORDER_FEATURES of one border. ``joined`` is room for a row of region sums."""
    small, large = merger.ends[border, 0], merger.ends[border, 1]
    if merger.regions[small, AREA] > merger.regions[large, AREA]:
        small, large = large, small
    one, other, length = (
        merger.regions[small],
        merger.regions[large],
        merger.borders[border, LENGTH],
    )
    for c in range(BORDER_COLUMNS):
        features[c] = merger.borders[border, c] / length
    features[LENGTH] = np.log(length) / 4
    for c in range(REGION_COLUMNS):
        joined[c] = one[c] + other[c]
    contacts = merger.perimeter[small], merger.perimeter[large]
    describe_region(one, contacts[0], features[SMALL:])
    describe_region(other, contacts[1], features[LARGE:])
    describe_region(joined, contacts[0] + contacts[1] - 2 * length, features[JOINED:])
    features[SMALL_SHARE] = length / max(contacts[0] + one[SHORE] + one[FRAME], length)
    features[LARGE_SHARE] = length / max(contacts[1] + other[SHORE] + other[FRAME], length)
    features[NECK] = min(length / np.sqrt(one[AREA]), 5)
    radius, larger = _radius(one), _radius(other)
    apart = np.float32(0)
    for axis in range(2):  # Each side aims at its centroid plus its mean inward way.
        aim = (one[ROW + axis] + radius * one[DOWN + axis]) / one[AREA]
        apart += (aim - (other[ROW + axis] + larger * other[DOWN + axis]) / other[AREA]) ** 2
    features[AIMS_APART] = min(2 * np.sqrt(apart) / (radius + larger), 4)
    features[TONES_APART] = np.sqrt(abs(one[TONE] / one[AREA] - other[TONE] / other[AREA]))
    features[LOG_OUTLINE] = np.log(features[HIGH_OUTLINE] + np.float32(0.003)) / 3
    depth = min(features[SMALL + DEPTH], features[LARGE + DEPTH])
    features[DIP] = np.log((features[LOW_DEPTH] + np.float32(0.03)) / (depth + np.float32(0.03)))
    features[LONG_AND_BARE] = features[LOG_OUTLINE] * features[LENGTH]


@kernel(inline=True, reorder=True, borrows=True)
def _radius(sums: Floats) -> np.float32:
    return np.float32(USUAL_DIAMETER / 2) * np.exp(min(sums[LOG_SIZE] / sums[AREA], np.float32(6)))
