"""Hand-set cues: leaves from the pixel pyramid, merged by saliency."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from multiseg_cli.arrays import Doubles, Floats, Ints, Mask
from multiseg_cli.cues.colour import grey, perceptual
from multiseg_cli.cues.gradients import gradient_magnitude
from multiseg_cli.engines.swa.descent import owners
from multiseg_cli.engines.swa.foot import foot_of_pixels
from multiseg_cli.engines.swa.level import Pyramid
from multiseg_cli.engines.swa.parameters import Leaves, Strength, SwaParameters
from multiseg_cli.engines.swa.saliency import border_saliency
from multiseg_cli.engines.swa.source import Cues, Source
from multiseg_cli.image import Image
from multiseg_cli.image.resample import blur, fill_holes, shrink, stretch
from multiseg_cli.regions.adjacency import Borders, find_borders, region_sums
from multiseg_cli.regions.contrast import merge_by_contrast
from multiseg_cli.regions.hierarchy import Hierarchy, relabel
from multiseg_cli.regions.pieces import label_pieces
from multiseg_cli.regions.snapping import describe_regions, snap

LEAST_SIDE_IN_BLOCKS = 32
CLUTTER_BLUR = 4.0
TEXTURE_FLOOR = np.float32(0.002)


def measure_by_hand(image: Image, parameters: SwaParameters) -> Cues:
    """The pyramid stands on the pixels, or on blocks of them, and the leaves come out of it."""
    planes, block = measured_planes(image, parameters), block_side(image.shape, parameters)
    blocks, valid = planes, image.valid
    if block > 1:
        blocks, valid = shrink(planes, valid, (valid.shape[0] // block, valid.shape[1] // block))
    merge = partial(_merge, planes, blocks, image.valid, parameters)
    return Cues(image, foot_of_pixels(blocks, valid, parameters), merge)


HAND_SET = Source(
    name="hand-set",
    suits=lambda image, parameters: True,
    measure=measure_by_hand,
    reads=("channels", "chroma", "scale", "block", "alpha", "leaves", "strength", "linkage"),
    when="with fitted=null and no given edges",
    scale=lambda parameters: parameters.scale,
)


def _merge(
    planes: Floats, blocks: Floats, valid: Mask, parameters: SwaParameters, pyramid: Pyramid
) -> Hierarchy:
    base = leaf_level([len(level) for level in pyramid.levels], valid, parameters.leaves)
    aggregates = _paint_level(pyramid, base, parameters)
    if (block := block_side(valid.shape, parameters)) > 1:
        models = describe_regions(aggregates, len(pyramid.levels[base]), blocks)
        aggregates = stretch(aggregates, valid.shape) * valid
        for _ in range(block - 1):
            snap(aggregates, planes, valid, models, False)
    leaves, aggregate_of_leaf = label_pieces(aggregates)
    borders = find_borders(leaves, len(aggregate_of_leaf) - 1)

    saliency = border_saliency(pyramid, base, aggregate_of_leaf[borders.pairs] - 1, parameters)
    sums, regions = _merge_cues(planes, valid, leaves, borders, saliency, parameters.strength)
    pairs = borders.pairs
    if len(pyramid.joined):
        hidden = stretch(leaves, pyramid.nodes.shape).reshape(-1)[pyramid.joined]
        pairs, sums = add_hidden_borders(pairs, sums, hidden)
    return merge_by_contrast(leaves, pairs, regions, sums, parameters.linkage)


def block_side(shape: tuple[int, ...], parameters: SwaParameters) -> int:
    return max(1, min(parameters.block, min(shape) // LEAST_SIDE_IN_BLOCKS))


def measured_planes(image: Image, parameters: SwaParameters) -> Floats:
    return grey(image) if parameters.channels == "grey" else perceptual(image, parameters.chroma)


def add_hidden_borders(pairs: Ints, sums: Floats, hidden: Ints) -> tuple[Ints, Floats]:
    """Let leaves that continue behind an occluder touch, along one crack of no strength."""
    hidden = np.sort(hidden, axis=1)
    both = np.concatenate([pairs, hidden[(hidden[:, 0] > 0) & (hidden[:, 0] != hidden[:, 1])]])
    first = np.unique(both, axis=0, return_index=True)[1]
    new = both[first[first >= len(pairs)]]
    added = np.zeros((len(new), sums.shape[1]), sums.dtype)
    added[:, 0] = 1
    return np.concatenate([pairs, new]), np.concatenate([sums, added])


def leaf_level(sizes: Iterable[int], valid: Mask, rules: Leaves) -> int:
    """The coarsest level with enough aggregates."""
    wanted = max(rules.fewest(valid), int(np.count_nonzero(valid)) / rules.area)
    return max(sum(size >= wanted for size in sizes) - 1, 0)


def _paint_level(pyramid: Pyramid, level: int, parameters: SwaParameters) -> Ints:
    owner = owners(pyramid.levels, level, 0, parameters.sharpening)
    return relabel(pyramid.nodes, np.append(np.int32(0), owner + np.int32(1)))


def _merge_cues(
    planes: Floats, valid: Mask, leaves: Ints, borders: Borders, saliency: Floats, weights: Strength
) -> tuple[Floats, Doubles]:
    """Each border's length and summed strength, and each leaf's area and weighted feature sums."""
    lengths, features = borders.lengths(), planes[:0]
    strength = weights.saliency * saliency * lengths
    if weights.fine_edge or weights.coarse_edge or weights.texture or weights.calm:
        edge, clutter, texture = _pixel_cues(planes, valid, weights)
        if weights.calm:  # Each stripe of a surface is salient, and could outweigh its outline.
            strength /= np.maximum(borders.sums(clutter) / lengths / np.float32(weights.calm), 1)
        strength += borders.sums(edge)
        features = np.concatenate([planes, texture[None]])
    elif weights.mean or weights.palette:
        features = planes
    gains = [1, *[weights.mean] * len(planes), weights.texture]
    sums = region_sums(leaves, int(leaves.max()), features)
    regions = sums * gains[: sums.shape[1]]
    if weights.palette:
        regions = np.hstack([regions, _palette(sums[:, : 1 + len(planes)], weights)])
    return np.column_stack([lengths, strength]), regions


def _palette(sums: Doubles, weights: Strength) -> Floats:
    """A smooth histogram of the leaves' tones, as two Fourier terms per channel."""
    area = sums[:, :1].astype(np.float32)
    turns = (
        sums[:, 1:].astype(np.float32) / np.maximum(area, 1) / np.float32(weights.palette_period)
    )
    angles = np.float32(2 * np.pi) * np.hstack([turns, 2 * turns])
    return np.hstack([np.cos(angles), np.sin(angles)]) * (np.float32(weights.palette) * area)


def _pixel_cues(planes: Floats, valid: Mask, weights: Strength) -> tuple[Floats, Floats, Floats]:
    """Gradients at two scales, which count less in clutter; that clutter; and the log gradient."""
    planes = fill_holes(planes, valid)
    finest = gradient_magnitude(planes)[None]
    fine = blur(planes, weights.fine_blur)
    edge = np.float32(weights.fine_edge) * gradient_magnitude(fine)
    edge += np.float32(weights.coarse_edge) * gradient_magnitude(blur(fine, weights.coarse_blur))
    clutter = blur(finest, CLUTTER_BLUR)[0]
    edge /= 1 + np.float32(weights.clutter) * clutter
    # The log comes before the blur, or every strong edge would have a halo of texture.
    return edge, clutter, blur(np.log(finest + TEXTURE_FLOOR), weights.texture_blur)[0]
