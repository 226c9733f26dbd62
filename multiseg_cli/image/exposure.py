"""The one rule that maps any depth and range to the working range [0, 1].

The content's span is widened about its middle until neither noise nor one step is large in it,
and is mapped linearly. Values that lie far beyond it are compressed into a margin, not clipped.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from multiseg_cli.arrays import Floats, Mask
from multiseg_cli.image.content import Span, content_span, least_width, whole_span
from multiseg_cli.image.survey import SAMPLES, Survey, quantile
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


class Exposure(NamedTuple):
    """(C, H, W) working ``channels``, and the source values at 0 and 1 on each one's line."""

    channels: Floats
    ranges: tuple[tuple[float, float], ...]
    notes: tuple[str, ...]


def expose(
    planes: NDArray[Any], valid: Mask, *, together: bool, value_range: tuple[float, float] | None
) -> Exposure:
    """Colours are mapped ``together``, which keeps hues; other bands have their own units."""
    channels = np.empty(planes.shape, np.float32)
    ranges: list[tuple[float, float]] = []
    notes = []
    for part in [np.s_[:]] if together else [np.s_[c : c + 1] for c in range(len(planes))]:
        group = channels[part]
        origin = _copy_to_float32(planes[part], valid, group)
        if value_range is not None:
            span = Span(value_range[0] - origin, value_range[1] - origin)
            if (share := _clipped_share(group, valid, span)) >= NEARLY_ALL:
                which = "" if len(group) == len(planes) else f" of channel {part.stop}"
                low, high = (end + origin for end in whole_span(group, valid))
                notes.append(
                    f"the range {value_range[0]:g},{value_range[1]:g} clips {share:.0%} of the"
                    f" pixels{which}, whose values run from {low:g} to {high:g}"
                )
        elif valid.any():
            span = _fit_range(group, valid, Survey.of(group, valid, origin, planes.dtype.kind))
        else:
            span = Span(0.0, 1.0)
        _map_to_grid(group.reshape(len(group), -1), valid.reshape(-1), *span)
        ranges += [(span.low + origin, span.high + origin)] * len(group)
    return Exposure(channels, tuple(ranges), tuple(notes))


def _copy_to_float32(planes: NDArray[Any], valid: Mask, out: Floats) -> float:
    """Wide types first lose a typical value, which is returned, or an offset would eat the digits.

    It lies between the extremes if any does, since either may be a fill value.
    """
    if np.can_cast(planes.dtype, np.float32) or not valid.any():
        out[...] = planes if valid.any() else 0
        return 0.0
    plane, first = planes[0], planes[0].flat[valid.argmax()]
    least, most = plane.min(where=valid, initial=first), plane.max(where=valid, initial=first)
    between = plane[valid & (plane > least) & (plane < most)]
    if len(between):
        origin = quantile(np.sort(between[:: max(1, len(between) // SAMPLES)]), 0.5)
    else:
        origin = min(float(least), float(most), key=abs)
    with np.errstate(over="ignore"):
        np.subtract(planes, origin, out=out, dtype=np.float64, casting="unsafe")
    return origin


def _clipped_share(planes: Floats, valid: Mask, span: Span) -> float:
    clipped = ((planes < span.low) | (planes > span.high)).all(axis=0)
    return float(np.mean(clipped, where=valid)) if valid.any() else 0.0


def _fit_range(planes: Floats, valid: Mask, survey: Survey) -> Span:
    """The values to map to 0 and 1. Far tails are moved between them, in place."""
    whole = whole_span(planes, valid)
    content = content_span(planes, valid, survey, whole)
    if content != whole:
        survey = survey.within(*content)
    is_blank = _is_blank_jpeg(planes, survey, content)
    line = content.widened(max(least_width(survey), is_blank * JPEG_STEPS * survey.step))
    low, high = line
    if whole.low < min(content.low, line.low):
        low = _compress_tail(planes, line.low, whole.low, line.width)
    if whole.high > max(content.high, line.high):
        high = _compress_tail(planes, line.high, whole.high, line.width)
    return Span(low, high)


def _compress_tail(planes: Floats, knee: float, end: float, width: float) -> float:
    """Put the values past ``knee`` on a logarithmic scale, and return where ``end`` lands."""
    bend = np.copysign(BEND * width, end - knee)
    gain = np.copysign(MARGIN * width, bend) / np.log1p((end - knee) / bend)
    tail = planes > knee if end > knee else planes < knee
    planes[tail] = knee + gain * np.log1p((planes[tail].astype(np.float64) - knee) / bend)
    return float(knee + np.copysign(MARGIN * width, bend))


def _is_blank_jpeg(planes: Floats, survey: Survey, content: Span) -> bool:
    """Whether nothing in the picture stands out from the seams between 8×8 blocks.

    Compression has removed the noise that would have kept such a picture from being stretched.
    """
    jump = survey.largest_jump if survey.step else np.inf
    if jump > MOST_STEPS_IN_A_BLANK * survey.step:
        return False
    unseen = max(survey.tones[0] - content.low, content.high - survey.tones[-1])
    window = np.nan_to_num(planes[:, :SEAM_WINDOW, :SEAM_WINDOW]).clip(*content)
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
def _map_to_grid(planes: Floats, valid: Mask, low: float, high: float) -> None:
    scale = GRID / (high - low)
    for c in range(len(planes)):
        plane = planes[c]
        for i in range(len(plane)):
            # Rounding just off one half keeps 8-bit ratios clear of ties.
            level = min(max(np.floor((plane[i] - low) * scale + 0.501), 0.0), GRID)
            plane[i] = level / GRID if valid[i] else 0.0
