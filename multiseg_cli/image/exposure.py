"""The one rule that maps any depth and range to the working range [0, 1].

The content's span is widened about its middle until neither noise nor one step is large in it,
and is mapped linearly. Values that lie far beyond it are compressed into a margin, not clipped.
"""

from typing import NamedTuple

import numpy as np

from multiseg_cli.arrays import Floats, Mask
from multiseg_cli.image.content import Span, content_span, least_width, whole_span
from multiseg_cli.image.planes import Planes
from multiseg_cli.image.rasters import Array
from multiseg_cli.image.survey import Survey, quantile
from multiseg_cli.kernels import kernel

# Values land on this grid, so that one picture saved at several depths gives the same channels.
GRID = 4096
# In widths of the content: the room that a far tail gets, and where its logarithm bends.
MARGIN, BEND = 1 / 4, 1 / 10
NEARLY_ALL = 0.95
JPEG_BLOCK, JPEG_STEPS = 8, 255
SEAM_WINDOW = 512  # Pixels a side
# A seam is this much stronger than other lines. Blank JPEGs have no jump past a few seams.
SEAM_TO_USUAL, JUMP_TO_SEAM, MOST_STEPS_IN_A_BLANK = 2, 2.5, 16


class Tail(NamedTuple):
    """The values from ``knee`` out to ``end``, beyond content of this ``width``."""

    knee: float
    end: float
    width: float

    @property
    def margin(self) -> float:
        return float(np.copysign(MARGIN * self.width, self.end - self.knee))

    def compress(self, planes: Floats) -> None:
        """Put them on a logarithmic scale, in place, so that they fill the margin."""
        knee, bend = self.knee, np.copysign(BEND * self.width, self.margin)
        gain = self.margin / np.log1p((self.end - knee) / bend)
        tail = planes > knee if self.end > knee else planes < knee
        planes[tail] = knee + gain * np.log1p((planes[tail].astype(np.float64) - knee) / bend)


class Curve(NamedTuple):
    """The ``span`` of some planes' values that becomes 0 to 1, once the ``tails`` are moved in."""

    span: Span
    tails: tuple[Tail, ...] = ()

    def apply(self, planes: Floats, valid: Mask) -> None:
        """In place, to the whole picture or any window of it."""
        for tail in self.tails:
            tail.compress(planes)
        for plane in planes:
            _map_to_grid(plane.reshape(-1), valid.reshape(-1), *self.span)


class Exposure(NamedTuple):
    """A curve for each group of channels, and the source values at 0 and 1 on each one's line."""

    groups: list[tuple[Planes, Curve]]
    ranges: tuple[tuple[float, float], ...]
    notes: tuple[str, ...]


def find_exposure(
    pixels: Array,
    valid: Array,
    *,
    together: bool,
    value_range: tuple[float, float] | None,
    room: Floats | None = None,
) -> Exposure:
    """Colours are mapped ``together``, which keeps hues; other bands have their own units.

    With ``room``, the planes of the (H, W, C) ``pixels`` are held there.
    """
    groups, notes, count = [], [], pixels.shape[2]
    ranges: list[tuple[float, float]] = []
    for part in [np.s_[:]] if together else [np.s_[c : c + 1] for c in range(count)]:
        planes = Planes.of(pixels[..., part], valid, None if room is None else room[part])
        origin = planes.origin
        if value_range is None:
            curve = _fit_curve(planes) if valid.any() else Curve(Span(0.0, 1.0))
        else:
            curve = Curve(Span(value_range[0] - origin, value_range[1] - origin))
            if (share := _clipped_share(planes, curve.span)) >= NEARLY_ALL:
                which = "" if together or count == 1 else f" of channel {part.stop}"
                low, high = (end + origin for end in whole_span(planes))
                notes.append(
                    f"the range {value_range[0]:g},{value_range[1]:g} clips {share:.0%} of the"
                    f" pixels{which}, whose values run from {low:g} to {high:g}"
                )
        groups.append((planes, curve))
        ranges += [(curve.span.low + origin, curve.span.high + origin)] * planes.pixels.shape[2]
    return Exposure(groups, tuple(ranges), tuple(notes))


def _clipped_share(planes: Planes, span: Span) -> float:
    def count(values: Floats, valid: Mask) -> tuple[int, int]:
        clipped = ((values < span.low) | (values > span.high)).all(axis=0)
        return int(np.count_nonzero(clipped & valid)), int(np.count_nonzero(valid))

    clipped, counted = np.sum(planes.scan(count), axis=0)
    return float(clipped / max(counted, 1))


def _fit_curve(planes: Planes) -> Curve:
    survey, whole = Survey.of(planes), whole_span(planes)
    content = content_span(planes, survey, whole)
    if content != whole:
        survey = survey.within(*content)
    is_blank = _is_blank_jpeg(planes, survey, content)
    line = content.widened(max(least_width(survey), is_blank * JPEG_STEPS * survey.step))
    (low, high), tails = line, []
    if whole.low < min(content.low, line.low):
        tails.append(Tail(line.low, whole.low, line.width))
        low += tails[-1].margin
    if whole.high > max(content.high, line.high):
        tails.append(Tail(line.high, whole.high, line.width))
        high += tails[-1].margin
    return Curve(Span(low, high), tuple(tails))


def _is_blank_jpeg(planes: Planes, survey: Survey, content: Span) -> bool:
    """Whether nothing in the picture stands out from the seams between 8×8 blocks.

    Compression has removed the noise that would have kept such a picture from being stretched.
    """
    jump = survey.largest_jump if survey.step else np.inf
    if jump > MOST_STEPS_IN_A_BLANK * survey.step:
        return False
    unseen = max(survey.tones[0] - content.low, content.high - survey.tones[-1])
    window = np.nan_to_num(planes.read(np.s_[:SEAM_WINDOW], np.s_[:SEAM_WINDOW])[0]).clip(*content)
    for lines in (window, window.swapaxes(1, 2)):
        changes = np.abs(np.diff(lines, axis=1)).max(axis=0)
        if (blocks := len(changes) // JPEG_BLOCK) < 4:
            continue
        strengths = changes[: blocks * JPEG_BLOCK].mean(axis=1).reshape(blocks, JPEG_BLOCK)
        by_phase = np.sort(strengths, axis=0)[blocks * 3 // 4]
        if by_phase.max() > SEAM_TO_USUAL * np.sort(by_phase)[JPEG_BLOCK // 2]:
            seams = changes[by_phase.argmax() :: JPEG_BLOCK]
            seam = quantile(np.sort(seams[seams > 0]), 0.9)
            if max(jump, unseen) <= JUMP_TO_SEAM * seam + survey.step / 2:
                return True
    return False


@kernel
def _map_to_grid(plane: Floats, valid: Mask, low: float, high: float) -> None:
    scale = GRID / (high - low)
    for i in range(len(plane)):
        # Rounding just off one half keeps 8-bit ratios clear of ties.
        level = min(max(np.floor((plane[i] - low) * scale + 0.501), 0.0), GRID)
        plane[i] = level / GRID if valid[i] else 0.0
