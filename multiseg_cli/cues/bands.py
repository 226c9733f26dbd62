"""Any set of bands as one or more RGB pictures, for cues that were fitted on photos.

The principal components of the bands' local contrast are taken three at a time, as a lightness and
two opponent colours of about the strength that they have in photos. Components in which nothing
stands out from the noise are left out, so the number of pictures follows the information.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from multiseg_cli.arrays import Doubles, Floats
from multiseg_cli.image import Image
from multiseg_cli.image.content import LEAST_NOISE_DEVIATIONS
from multiseg_cli.image.resample import blur, shrink
from multiseg_cli.kernels import kernel

BLOCK = 4  # Contrast is measured between blocks this wide,
MOST_BLOCKS = 1 << 19  # or wider ones on a large picture.
MOST_NOISE_SAMPLES = 1 << 14
CERTAINTY = 6  # Deviations of the noise, past which something is there
PEAK_RANK = 4  # An object has at least this many sides.
LEAST_NOISE = 1 / 256
MOST_COMPONENTS = 12
# A component is shown if its peak contrast reaches this: in the first rendering, and in the others.
LEAST_PEAK, LEAST_FURTHER_PEAK = 0.004, 0.06
# A component is one band's own if it shows in no more bands than this, by its squared pattern.
MOST_OWNERS = 1.5
LEAST_STARK_PEAK, LEAST_STARKNESS = 0.12, 5  # Starkness is the peak step over the usual one.
# The red, green and blue of a unit of each component, and its usual contrast beside the first's.
HUES = np.array([[1, 1, 1], [0.85, -0.2, -1.2], [0.9, -0.65, 0.9]])
USUAL_CONTRAST = np.array([1, 0.17, 0.05])
FIDELITY = 0.35  # 0 gives every picture the usual contrasts, and 1 leaves it its own.
LIGHTNESS_SPAN, MOST_COLOUR_SPAN = 0.85, 0.7
MOST_GAIN, MOST_FURTHER_GAIN = 8, 2.5


@dataclass(frozen=True)
class Renderings(Image):
    """Bands that need several RGB pictures. The channels are those, one after another."""


class Projection(NamedTuple):
    """The channels of n renderings are ``weights`` (3n, C) times the bands, plus ``offsets``."""

    weights: Floats
    offsets: Floats


class _Samples(NamedTuple):
    """Rows are bands or components.

    ``blocks`` holds block means, ``relief`` their heights over their surroundings, ``steps`` the
    differences between neighbours, and ``grain`` differences within 2×2 pixels. White noise keeps
    its variance in ``grain``, and has ``noise_share`` of it in ``steps``.
    """

    blocks: Floats
    relief: Floats
    steps: Floats
    grain: Floats
    noise_share: float

    def mixed(self, weights: Doubles) -> "_Samples":
        blocks, relief, steps, grain = (weights.astype(np.float32) @ part for part in self[:4])
        return _Samples(blocks, relief, steps, grain, self.noise_share)


def find_projection(image: Image) -> Projection:
    """Once for a picture, so that all its parts and sizes get the same colours."""
    samples, count = _sample(image), len(image.channels)
    unmixing, patterns = _find_components(samples)
    if not len(unmixing):
        return Projection(np.full((3, count), 1 / count, np.float32), np.zeros(3, np.float32))
    renderings: list[tuple[Doubles, Doubles]] = []
    for group in _group(samples.mixed(unmixing), patterns):
        components = samples.mixed(unmixing[group])
        signed = _signs(components, patterns[group])[:, None] * unmixing[group]
        most_gain = MOST_FURTHER_GAIN if renderings else MOST_GAIN
        colours, offsets = _colour(samples.mixed(signed), most_gain)
        renderings.append((colours @ signed, offsets))
    return Projection(*(np.concatenate(p, dtype=np.float32) for p in zip(*renderings, strict=True)))


def project(image: Image, projection: Projection) -> Image:
    """An RGB picture, or ``Renderings`` if one is not enough."""
    channels = np.empty((len(projection.weights), *image.shape), np.float32)
    _mix(np.ascontiguousarray(image.channels), *projection, channels)
    channels *= image.valid
    kind = Image if len(channels) == 3 else Renderings
    return kind(channels, image.valid, kind is Image, (), image.edges, image.notes)


def _sample(image: Image) -> _Samples:
    (height, width), valid = image.shape, image.valid
    side = max(BLOCK, math.sqrt(height * width / MOST_BLOCKS))
    shape = math.ceil(height / side), math.ceil(width / side)
    blocks, seen = shrink(image.channels, valid, shape)
    steps = [np.diff(blocks, axis=1)[:, seen[1:] & seen[:-1]]]
    steps.append(np.diff(blocks, axis=2)[:, seen[:, 1:] & seen[:, :-1]])
    whole = valid[1:, 1:] & valid[1:, :-1] & valid[:-1, 1:] & valid[:-1, :-1]
    stride = max(math.isqrt(np.count_nonzero(whole) // MOST_NOISE_SAMPLES), 1) | 1
    y, x = (stride * places for places in np.nonzero(whole[::stride, ::stride]))
    a, b, c, d = (image.channels[:, y + down, x + across] for down, across in np.ndindex(2, 2))
    noise_share = 2 * int(seen.sum()) / max(int(np.count_nonzero(valid)), 1)
    relief = blocks - blur(blocks, 1.0, seen)
    grain = np.float32(0.5) * (a - b - c + d)
    return _Samples(blocks[:, seen], relief[:, seen], np.hstack(steps), grain, noise_share)


def _find_components(samples: _Samples) -> tuple[Doubles, Doubles]:
    """(K, C) each, strongest first: the weights that give a component, and how the bands show it.

    A component is in the units of the band where it shows most.
    """
    telling = np.eye(len(samples.steps))[_peaks(samples) > 0]
    if not len(telling):
        return telling, telling
    bands = samples.mixed(telling)
    noise = _covariance(bands.grain)
    patterns = np.linalg.eigh(_covariance(bands.steps) - bands.noise_share * noise)[1].T[::-1]
    peaks = _peaks(bands.mixed(patterns), len(patterns)) * np.abs(patterns).max(axis=1)
    peaks[3:] *= peaks[3:] >= LEAST_FURTHER_PEAK
    peaks[0] = np.inf
    kept = np.argsort(-peaks, kind="stable")[:MOST_COMPONENTS]
    patterns = patterns[np.sort(kept[peaks[kept] >= LEAST_PEAK])]
    patterns /= np.abs(patterns).max(axis=1, keepdims=True)
    # Generalised least squares: of the bands that show a pattern, the quiet ones count most.
    weighted = np.linalg.solve(noise + LEAST_NOISE**2 * np.eye(len(noise)), patterns.T).T
    return np.linalg.solve(weighted @ patterns.T, weighted) @ telling, patterns @ telling


def _group(components: _Samples, patterns: Doubles) -> list[list[int]]:
    """The components of each picture, three at a time.

    The starkest that shows in one band of many is alone, as a tint over other content is missed.
    """
    peaks, order = _peaks(components), list(range(len(patterns)))
    is_own = (np.square(patterns).sum(axis=1) < MOST_OWNERS) & (peaks > LEAST_STARK_PEAK)
    starkness = is_own * peaks / _deviation(components.steps)
    starkest = int(starkness.argmax())
    is_alone = starkest > 0 and patterns.shape[1] > 3 and starkness[starkest] > LEAST_STARKNESS
    alone = [[starkest]] if is_alone else []
    if is_alone and starkest >= 3:  # The first picture keeps its colours.
        order.remove(starkest)
    return [order[first : first + 3] for first in range(0, len(order), 3)] + alone


def _signs(components: _Samples, patterns: Doubles) -> Doubles:
    """Which way up a lightness and its colours are most like a photo's, and not its negative's.

    Light is where the bands are bright, if they agree. Otherwise the picture decides: in four
    photos of five, small spots are mostly light, and colour varies most where it is warm.
    """
    relief, blocks = components.relief, components.blocks
    leaning = (relief**2 * (blocks - blocks.mean(axis=1, keepdims=True))).sum(axis=1)
    skew = np.mean(relief[0] ** 2 * relief[0]) / _deviation(relief)[0] ** 3
    agreement = patterns[0].sum() / np.abs(patterns[0]).sum()
    leaning[0] = np.tanh(skew) + 2 * agreement**5
    return np.where(leaning < 0, -1.0, 1.0)


def _peaks(samples: _Samples, mixed_from: int = 0) -> Floats:
    """The largest step of each row, or 0 where noise explains them all.

    Faint structure everywhere raises the steps' variance, and one small object only their peak.
    Of all mixes of many bands, some have more variance by chance (Marchenko and Pastur).
    """
    count = samples.steps.shape[1]
    if not count:
        return np.zeros(len(samples.steps), np.float32)
    rank = count - min(PEAK_RANK, -(-count // 16))
    peaks = np.partition(np.abs(samples.steps), rank, axis=1)[:, rank]
    noise = math.sqrt(samples.noise_share) * _deviation(samples.grain)
    chance = math.sqrt(1 / count + 1 / max(samples.grain.shape[1], 1))
    doubt = (CERTAINTY / 2 + 1.5 * math.sqrt(mixed_from)) * chance
    is_busy = _deviation(samples.steps) > (1 + doubt) * noise
    return peaks * (is_busy | (peaks > CERTAINTY * noise))


def _colour(components: _Samples, most_gain: float) -> tuple[Doubles, Doubles]:
    """The (3, K) colours of up to three components, and the offsets that centre them."""
    count = len(components.blocks)
    low, high = components.blocks.min(axis=1), components.blocks.max(axis=1)
    room = 1 / np.maximum(high - low, LEAST_NOISE_DEVIATIONS * _deviation(components.grain))
    contrast = _deviation(components.steps)
    gains = (USUAL_CONTRAST[:count] * contrast[0] / contrast) ** (1 - FIDELITY)
    gains *= LIGHTNESS_SPAN * min(room[0], most_gain)
    gains[1:] = np.minimum(gains[1:], MOST_COLOUR_SPAN * np.minimum(room[1:], MOST_GAIN))
    middle = np.append((low[0] + high[0]) / 2, components.blocks[1:].mean(axis=1))
    colours = HUES[:count].T * gains
    return colours, 0.5 - colours @ middle


def _covariance(rows: Floats) -> Doubles:
    wide = rows.astype(np.float64)  # Equal bands must cancel exactly.
    return wide @ wide.T / max(rows.shape[1], 1)


def _deviation(rows: Floats) -> Floats:
    """About 0, and never quite 0 itself."""
    return np.sqrt(np.square(rows).sum(axis=1) / max(rows.shape[1], 1)) + np.float32(1e-7)


@kernel(borrows=True)
def _mix(bands: Floats, weights: Floats, offsets: Floats, channels: Floats) -> None:
    for y in range(bands.shape[1]):
        for c in range(len(channels)):
            row = channels[c, y]
            for x in range(len(row)):
                row[x] = offsets[c]
            for b in range(len(bands)):
                source, weight = bands[b, y], weights[c, b]
                for x in range(len(row)):
                    row[x] += weight * source[x]
            for x in range(len(row)):
                row[x] = min(max(row[x], np.float32(0)), np.float32(1))
