"""Reading the pyramid by saliency Γ (eq. 4): the salient segments, and the strength of borders."""

from collections.abc import Iterator

import numpy as np

from multiseg_cli.arrays import Floats, Ints, Mask
from multiseg_cli.engines.swa.descent import descend, owners, strongest
from multiseg_cli.engines.swa.level import Level, Pyramid
from multiseg_cli.engines.swa.parameters import SwaParameters
from multiseg_cli.kernels import kernel

SAME_SEGMENT_IOU = 0.7  # A segment stays one aggregate for several levels; list it once.
MOST_TRIES = 20  # Per segment asked for.


def salience(level: Level, exponent: float) -> Floats:
    """−log Γ, or 0 for an aggregate that has half the picture or is not salient at all."""
    volume = level.measurements.volume
    small = volume < 0.5 * volume.sum(dtype=float)
    return (np.maximum(-np.log(level.gamma(exponent)), 0) * small).astype(np.float32)


def border_saliency(pyramid: Pyramid, base: int, pairs: Ints, parameters: SwaParameters) -> Floats:
    """For pairs of nodes of level ``base``, the top salience of what holds only one of them."""
    strength = np.zeros(len(pairs), np.float32)
    for top in range(base, len(pyramid.levels)):
        scores = salience(pyramid.levels[top], parameters.saliency.exponent)
        if scores.any():
            owner = owners(pyramid.levels, top, base, parameters.sharpening)
            _raise_between(strength, pairs, owner, scores)
    return strength


@kernel(borrows=True)
def _raise_between(strength: Floats, pairs: Ints, owner: Ints, salience: Floats) -> None:
    for i in range(len(pairs)):
        one, other = (
            np.uint32(owner[np.uint32(pairs[i, 0])]),
            np.uint32(owner[np.uint32(pairs[i, 1])]),
        )
        strength[i] = max(
            strength[i], max(salience[one], salience[other]) * np.float32(one != other)
        )


def salient_segments(
    pyramid: Pyramid, parameters: SwaParameters
) -> Iterator[tuple[Mask, float, int]]:
    """Yield (mask, Γ, level) of distinct segments, most salient first, found top-down."""
    levels, wanted = pyramid.levels, parameters.saliency.segments
    scores = [salience(level, parameters.saliency.exponent) for level in levels]
    starts = np.cumsum([0, *map(len, scores)])
    score, volume = np.concatenate(scores), levels[0].measurements.volume
    held_by: dict[int, Ints] = {}
    found: list[Mask] = []
    for place in np.argsort(-score, kind="stable")[: MOST_TRIES * wanted]:
        if score[place] <= 0 or len(found) == wanted:
            return
        top = int(np.searchsorted(starts, place, side="right")) - 1
        if top not in held_by:
            owner, state = strongest(descend(levels, top, 0, parameters.sharpening))
            held_by[top] = np.where(state >= 0.5, owner, -1)
        inside = held_by[top] == place - starts[top]
        if inside.any() and all(
            volume[inside & seen].sum() < SAME_SEGMENT_IOU * volume[inside | seen].sum()
            for seen in found
        ):
            found.append(inside)
            yield np.append(False, inside)[pyramid.nodes], float(np.exp(-score[place])), top
