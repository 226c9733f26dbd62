"""Match found boundary pixels one to one with each person's."""

import math
from typing import NamedTuple

import numpy as np

from multiseg_cli.arrays import Bytes, Ints, Longs, Mask
from multiseg_cli.evaluate.thinning import thin_pixels
from multiseg_cli.kernels import kernel

TOLERANCE = 0.0075  # Of the image's diagonal.

# What a cell of a person's map holds. _NEAR is within the tolerance of a boundary pixel.
_NEAR, _TAKEN, _FREE = 1, 2, 3


class BoundaryCounts(NamedTuple):
    """Recall is ``recalled / drawn``, over all people; precision is ``correct / found``."""

    recalled: int
    drawn: int
    correct: int
    found: int


class Matcher:
    """The people's boundaries of one image, indexed to be matched many times.

    Pixels are flat positions in a frame wide enough that no step needs a bounds check.
    """

    def __init__(self, boundaries: list[Mask], tolerance: float = TOLERANCE) -> None:
        height, self._width = boundaries[0].shape
        radius = tolerance * math.hypot(height, self._width)
        down, across = min(int(radius), height - 1), min(int(radius), self._width - 1)
        self._canvas = np.zeros((height + 2 * down + 2, self._width + 2 * across + 2), np.uint8)
        stride = self._canvas.shape[1]
        self._origin = (down + 1) * stride + across + 1

        dy, dx = np.mgrid[-down : down + 1, -across : across + 1]
        squared = dy * dy + dx * dx
        within = squared <= radius * radius
        self._steps = (dy * stride + dx)[within][np.argsort(squared[within], kind="stable")]
        # The same disc as one span [start, stop) per row, nearest rows first.
        centres, halves = dy[:, 0] * stride, within.sum(axis=1) // 2
        spans = np.stack([centres - halves, centres + halves + 1], axis=1)
        self._spans = spans[np.argsort(np.abs(centres), kind="stable")]

        self._people = []
        for boundary in boundaries:
            drawn = self._place(np.flatnonzero(boundary))
            self._people.append((drawn, *_index(drawn, self._spans, self._canvas.size)))

    def count(self, pixels: Longs) -> BoundaryCounts:
        """Thin and match a boundary, given as rising flat positions in the image."""
        found = thin_pixels(self._place(pixels), self._canvas)
        is_correct = np.zeros(len(found), bool)
        recalled = drawn_count = 0
        for drawn, cells, rank in self._people:
            partner, left = _pair_nearest_first(found, drawn, cells, rank, self._steps)
            _augment(found, left, partner, rank, self._spans)
            paired = partner[partner >= 0]
            is_correct[paired] = True
            recalled += len(paired)
            drawn_count += len(drawn)
        return BoundaryCounts(recalled, drawn_count, int(np.count_nonzero(is_correct)), len(found))

    def _place(self, pixels: Longs) -> Longs:
        margin = self._canvas.shape[1] - self._width
        return pixels + pixels // self._width * margin + self._origin


@kernel
def _index(drawn: Longs, spans: Longs, size: int) -> tuple[Bytes, Ints]:
    """Map one person's pixels, and count those that come before each position."""
    cells = np.zeros(size, np.uint8)
    rank = np.empty(size, np.int32)
    start = 0
    for i in range(len(drawn)):
        rank[start : drawn[i] + 1] = i
        start = drawn[i] + 1
        for row in range(len(spans)):
            for step in range(spans[row, 0], spans[row, 1]):
                cells[np.uint64(drawn[i] + step)] = _NEAR
    rank[start:] = len(drawn)
    return cells, rank


@kernel
def _pair_nearest_first(
    found: Longs, drawn: Longs, cells: Bytes, rank: Ints, steps: Longs
) -> tuple[Longs, Longs]:
    """Return each drawn pixel's partner or −1, and the found pixels in reach that got none."""
    partner = np.empty(len(drawn), np.int64)
    for i in range(len(drawn)):
        partner[i] = -1
        cells[drawn[i]] = _FREE
    left = np.empty(len(found), np.int64)
    count = 0
    for i in range(len(found)):
        left[count] = i
        count += cells[np.uint64(found[i])] != 0
    for step in steps:
        tried, count = count, 0
        for i in range(tried):
            seeker = left[i]
            target = np.uint64(found[np.uint64(seeker)] + step)
            if cells[target] == _FREE:
                cells[target] = _TAKEN
                partner[rank[target]] = seeker
            else:
                left[np.uint64(count)] = seeker
                count += 1
    return partner, left[:count]


@kernel
def _augment(found: Longs, left: Longs, partner: Longs, rank: Ints, spans: Longs) -> None:
    """Make the matching as large as it can be, by a shortest augmenting path from each of ``left``.

    What a failed search has seen can lead to no free pixel later either, so it stays marked.
    """
    is_seen = np.zeros(len(partner), np.bool_)
    queue = np.empty(len(partner), np.int64)
    came_from = np.empty(len(partner), np.int64)  # A place in the queue, or −1 for the seeker.
    for seeker in left:
        head, tail, end = -1, 0, -1
        while head < tail and end < 0:
            pixel = found[seeker if head < 0 else partner[queue[head]]]
            for row in range(len(spans)):
                first = rank[np.uint64(pixel + spans[row, 0])]
                for target in range(first, rank[np.uint64(pixel + spans[row, 1])]):
                    if not is_seen[np.uint64(target)]:
                        is_seen[target] = True
                        queue[tail], came_from[tail] = target, head
                        if end < 0 and partner[target] < 0:
                            end = tail
                        tail += 1
            head += 1
        if end >= 0:
            for i in range(tail):
                is_seen[queue[i]] = False
            while came_from[end] >= 0:
                partner[queue[end]] = partner[queue[came_from[end]]]
                end = came_from[end]
            partner[queue[end]] = seeker
