"""Which span of a picture's values holds its content, and how far the rest lies beyond it.

Ordinary content runs from the darkest to the brightest 2×2 block. An end is drawn in only if it
lies so far out that it would flatten everything else: a fill value, a scale bar, lettering, or
a few very bright objects among dim ones.
"""

import itertools
from typing import NamedTuple

import numpy as np

from multiseg_cli.arrays import Doubles, Floats, Mask
from multiseg_cli.image.planes import Planes
from multiseg_cli.image.survey import Survey, distinct, quantile
from multiseg_cli.kernels import kernel

LEAST_STEPS = 32
LEAST_NOISE_DEVIATIONS = 14
# An end is far out if it lies this many times the content's span beyond it. Beside a drawing
# or plain grain it is more likely the subject, so there it takes more than 8 bits can hold.
OUTLYING, OUTLYING_BEYOND_DOUBT = 4, 8
MOST_TONES_OF_A_DRAWING = 8
SPAN_OF_BARE_NOISE = 5  # Deviations between the extreme blocks
MOST_PAINTED_VALUES = 3  # At each end
# Lettering: at least this share of the values past NEAR of the way to an end are that very end.
LEAST_PAINTED, NEAR = 0.1, 0.25
SPAN_TO_USUAL_JUMP = 10  # Grain spans about six.
RARE_SHARES = (0.002, 0.004, 0.008, 0.016, 0.032, 0.064)
# Detail is there if the largest jumps between blocks are large beside the span and the usual jump.
LARGEST_JUMPS, JUMP_TO_SPAN, JUMP_TO_USUAL = 0.98, 1 / 3, 5
# A span has come clear of the tail if trimming twice as much leaves this share of it.
SETTLED = 0.8


class Span(NamedTuple):
    low: float
    high: float

    @property
    def width(self) -> float:
        return self.high - self.low

    def widened(self, least: float) -> "Span":
        width = max(self.width, least) or 1.0
        return Span((self.low + self.high - width) / 2, (self.low + self.high + width) / 2)

    def drawn_in(self, inner: "Span", reach: float) -> "Span":
        """Move each end that lies more than ``reach`` beyond ``inner`` to it."""
        low = inner.low if inner.low - self.low > reach else self.low
        return Span(low, inner.high if self.high - inner.high > reach else self.high)


def least_width(survey: Survey) -> float:
    """In a narrower range, noise or one step would look like content."""
    return max(LEAST_STEPS * survey.step, LEAST_NOISE_DEVIATIONS * survey.noise)


def whole_span(planes: Planes) -> Span:
    """Of whole blocks, so that a hot pixel changes nothing. With no pixel, its width is −∞."""

    def of_blocks(values: Floats, valid: Mask) -> list[tuple[float, float]]:
        for axis in (-2, -1):
            if planes.valid.shape[axis] == 1:
                values, valid = values.repeat(2, axis), valid.repeat(2, axis)
        return [_block_extremes(plane, valid) for plane in values]

    def of_pixels(values: Floats, valid: Mask) -> list[tuple[float, float]]:
        return [(values.min(where=valid, initial=np.inf), values.max(where=valid, initial=-np.inf))]

    for extremes in of_blocks, of_pixels:  # The second is for detail that is all one pixel wide.
        lows, highs = zip(*itertools.chain(*planes.scan(extremes, overlap=1)), strict=True)
        if max(highs) > min(lows):
            break
    return Span(float(min(lows)), float(max(highs)))


def content_span(planes: Planes, survey: Survey, whole: Span) -> Span:
    span = whole
    while found := _without_paint(planes, survey, span):
        planes, survey, span = found
    if (inner := _without_lettering(survey, span)) != span:
        span, survey = inner, survey.within(*inner)
    return _without_rare_values(survey, span)


def _without_paint(
    planes: Planes, survey: Survey, span: Span
) -> tuple[Planes, Survey, Span] | None:
    """Leave out a few single values at either end, however much of the picture they cover."""
    tones = distinct(np.concatenate([[span.low], survey.tones.clip(*span), [span.high]]))
    for below, above in itertools.product(range(MOST_PAINTED_VALUES + 1), repeat=2):
        kept = tones[below : max(len(tones) - above, 0)]
        if len(kept) < 2 or len(kept) == len(tones):
            continue
        floor = tones[below - 1] if below else -np.inf
        ceiling = tones[-above] if above else np.inf
        if min(kept[0] - floor, ceiling - kept[-1]) <= OUTLYING * (kept[-1] - kept[0]):
            continue
        # The survey can miss small objects, so the span that is left comes from every pixel.
        unpainted = planes.between(floor, ceiling)
        inner, rest = whole_span(unpainted), survey.within(kept[0], kept[-1])
        if inner.width <= SPAN_OF_BARE_NOISE * rest.noise:
            continue  # The flat values are the only objects.
        outlying = OUTLYING if len(kept) > MOST_TONES_OF_A_DRAWING else OUTLYING_BEYOND_DOUBT
        gap = min(inner.low - floor, ceiling - inner.high)
        if gap > outlying * max(inner.width, least_width(rest)):
            return unpainted, rest, inner
    return None


def _without_lettering(survey: Survey, span: Span) -> Span:
    """Leave out paint whose smoothed rims fill the gap between it and the content."""
    values = survey.live_values
    if not len(values):
        return span
    low = -_end_before_paint(-values[::-1], -span.low)
    bulk = Span(low, _end_before_paint(values, span.high))
    if span.drawn_in(bulk, OUTLYING * bulk.width) == span:
        return span
    rest = survey.within(*bulk)
    least, usual_jump = least_width(rest), quantile(rest.jumps, 0.5)
    # The glow around saturated objects thins out, where content has many pixels near its ends.
    share = 2 * RARE_SHARES[0]
    core = quantile(rest.live_values, 1 - share) - quantile(rest.live_values, share)
    if bulk.width <= least / 2 or core < bulk.width / 2:
        return span
    is_clear = (
        core > SETTLED * bulk.width
        and bulk.width > SPAN_TO_USUAL_JUMP * usual_jump
        and len(rest.live_values) > (1 - RARE_SHARES[-1]) * len(values)
    )
    outlying = OUTLYING if is_clear else OUTLYING_BEYOND_DOUBT
    left = span.drawn_in(bulk, outlying * bulk.width)
    return span.drawn_in(bulk, outlying * max(left.width, least))


def _end_before_paint(values: Doubles, end: float) -> float:
    """Where rising ``values`` would end without paint of the value ``end``, and without its rims.

    Rims spread evenly, so those far from the content tell how many lie close to it.
    """
    middle = quantile(values, 0.5)
    far = np.count_nonzero(values > middle + NEAR * (end - middle))
    painted = np.count_nonzero(values >= end)
    if not far or painted < LEAST_PAINTED * far:
        return end
    rims = (far - painted) / (1 - NEAR)
    return quantile(values, max(1 - (painted + rims) / len(values) - RARE_SHARES[0], 0.5))


def _without_rare_values(survey: Survey, span: Span) -> Span:
    """Leave out far tails, unless they are the only objects on noise or on smooth shading."""
    values = survey.live_values

    def trimmed(share: float) -> Span:
        return Span(quantile(values, share), quantile(values, 1 - share))

    for share in RARE_SHARES:
        bulk = trimmed(share)
        if not bulk.width or span.drawn_in(bulk, OUTLYING * bulk.width) == span:
            continue
        rest = survey.within(*span.drawn_in(bulk, OUTLYING * bulk.width))
        least, jump = least_width(rest), quantile(rest.jumps, LARGEST_JUMPS)
        is_wide = bulk.width > least
        is_sharp = jump > JUMP_TO_SPAN * bulk.width
        is_settled = trimmed(2 * share).width > SETTLED * bulk.width
        stands_out = jump > JUMP_TO_USUAL * max(quantile(rest.jumps, 0.5), rest.step)
        if (is_sharp and is_settled and stands_out) or (is_wide and share == RARE_SHARES[0]):
            span = span.drawn_in(bulk, OUTLYING * max(bulk.width, least))
        elif is_sharp and is_settled and is_wide:
            span = span.drawn_in(bulk, OUTLYING_BEYOND_DOUBT * bulk.width)
    return span


@kernel
def _block_extremes(plane: Floats, valid: Mask) -> tuple[float, float]:
    """The least value that a whole 2×2 block stays under, and the greatest that one stays over."""
    width = valid.shape[1]
    lows = np.full(width, np.inf, np.float32)
    highs = np.full(width, -np.inf, np.float32)
    for y in range(valid.shape[0] - 1):
        upper, lower, upper_valid, lower_valid = plane[y], plane[y + 1], valid[y], valid[y + 1]
        for x in range(width - 1):
            whole = upper_valid[x] & upper_valid[x + 1] & lower_valid[x] & lower_valid[x + 1]
            most = max(max(upper[x], upper[x + 1]), max(lower[x], lower[x + 1]))
            least = min(min(upper[x], upper[x + 1]), min(lower[x], lower[x + 1]))
            lows[x] = min(lows[x], most if whole else np.float32(np.inf))
            highs[x] = max(highs[x], least if whole else np.float32(-np.inf))
    low, high = np.inf, -np.inf
    for x in range(width):
        low, high = min(low, lows[x]), max(high, highs[x])
    return low, high
