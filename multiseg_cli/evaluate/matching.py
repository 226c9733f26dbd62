"""Match found boundary pixels one to one with each person's."""

import math
from typing import NamedTuple

import numpy as np

from multiseg_cli.arrays import Bytes, Ints, Longs, Mask
from multiseg_cli.evaluate.phases import complete_matching
from multiseg_cli.evaluate.thinning import thin_pixels
from multiseg_cli.kernels import kernel

TOLERANCE = 0.0075  # Of the image's diagonal.
# Pairing with the nearest pixel costs more for each pixel as the picture grows, so it has limits:
# the offsets to try, and the pixels that searches may pass. Berkeley's photos stay within them.
MOST_STEPS = 200
MOST_PLAIN_RADIUS = 12
FEW_ROWS = (0.45, 0.8)  # Of the radius, each way, beside the three middle ones
SEARCHED_PER_PIXEL, LEAST_BUDGETED = 4, 1 << 16

# A person's map holds 0, or _NEAR within reach of a drawn pixel, or _FREE on one still unpaired.
_NEAR, _FREE = 1, 2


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
        self._steps = self._steps[:MOST_STEPS]
        # Which pixels get paired matters only where they may match any of several people. For one
        # person any largest matching will do, so the last one is mended rather than made anew.
        self._is_one_person = len(boundaries) == 1
        self._last_found = self._last_partner = np.empty(0, np.int64)
        # The same disc by rows: each one's dy, its step from the centre, and its half width.
        self._rows = np.stack([dy[:, 0], dy[:, 0] * stride, within.sum(axis=1) // 2], axis=1)

        # A few rows of a large disc find nearly every path, at a cost that does not grow with it.
        self._discs = [self._rows]
        if down > MOST_PLAIN_RADIUS:
            offsets = np.rint(down * np.array(FEW_ROWS)).astype(int)
            self._discs.insert(0, self._rows[down + np.sort(np.r_[-1:2, offsets, -offsets])])

        self._rank = np.empty(self._canvas.size, np.int32)
        self._drawn_rank = np.empty_like(self._rank)
        self._people = []
        for boundary in boundaries:
            drawn = self._place(np.flatnonzero(boundary))
            self._people.append((drawn, _map_reach(drawn, self._rows, self._canvas.size)))

    def count(self, pixels: Longs) -> BoundaryCounts:
        """Thin and match a boundary, given as rising flat positions in the image."""
        found = thin_pixels(self._place(pixels), self._canvas)
        _count_before(found, self._rank)
        is_correct = np.zeros(len(found), bool)
        recalled = drawn_count = 0
        for drawn, cells in self._people:
            partner = np.full(len(found), -1, np.int64)
            stays = self._rank[self._last_found + 1] > self._rank[self._last_found]
            partner[self._rank[self._last_found[stays]]] = self._last_partner[stays]
            left = _pair_nearest_first(found, drawn, partner, cells, self._steps)
            self._complete(left, found, drawn, partner)
            recalled += int(np.count_nonzero(partner >= 0))
            is_correct |= partner >= 0
            drawn_count += len(drawn)
        if self._is_one_person:
            self._last_found, self._last_partner = found, partner
        return BoundaryCounts(recalled, drawn_count, int(np.count_nonzero(is_correct)), len(found))

    def _complete(self, left: Longs, found: Longs, drawn: Longs, partner: Longs) -> None:
        """Make the matching a largest one."""
        budget = SEARCHED_PER_PIXEL * max(len(found), LEAST_BUDGETED)
        # Searches from the drawn pixels are long where found ones are scarce.
        if not self._is_one_person or len(found) > len(drawn):
            rows = self._discs[0] if self._is_one_person else self._rows
            if _augment(left, found, partner, self._rank, rows, budget) and rows is self._rows:
                return
        _count_before(drawn, self._drawn_rank)
        for rows in self._discs:
            complete_matching(found, drawn, partner, self._rank, self._drawn_rank, rows)

    def _place(self, pixels: Longs) -> Longs:
        margin = self._canvas.shape[1] - self._width
        return pixels + pixels // self._width * margin + self._origin


@kernel
def _map_reach(drawn: Longs, rows: Longs, size: int) -> Bytes:
    cells = np.zeros(size, np.uint8)
    for pixel in drawn:
        for row in range(len(rows)):
            centre, half = pixel + rows[row, 1], rows[row, 2]
            for position in range(centre - half, centre + half + 1):
                cells[np.uint64(position)] = _NEAR
    return cells


@kernel
def _count_before(found: Longs, rank: Ints) -> None:
    """Count the pixels before each position, so that those along a row are a range."""
    start = 0
    for i in range(len(found)):
        for position in range(start, found[i] + 1):
            rank[np.uint64(position)] = i
        start = found[i] + 1
    rank[start:] = len(found)


@kernel
def _pair_nearest_first(
    found: Longs, drawn: Longs, partner: Longs, cells: Bytes, steps: Longs
) -> Longs:
    """Add to ``partner``, each found pixel's drawn position or −1. Return the drawn left over."""
    for pixel in drawn:
        cells[np.uint64(pixel)] = _FREE
    waiting = np.empty(len(found), np.int64)
    count = 0
    for i in range(len(found)):
        if partner[i] >= 0:
            cells[np.uint64(partner[i])] = _NEAR
            continue
        waiting[count] = i
        count += cells[np.uint64(found[i])] != 0
    for step in steps:
        tried, count = count, 0
        for i in range(tried):
            seeker = np.uint64(waiting[i])
            target = found[seeker] + step
            if cells[np.uint64(target)] == _FREE:
                cells[np.uint64(target)] = _NEAR
                partner[seeker] = target
            else:
                waiting[np.uint64(count)] = seeker
                count += 1
    left = np.empty(len(drawn), np.int64)
    count = 0
    for pixel in drawn:
        left[count] = pixel
        count += cells[np.uint64(pixel)] == _FREE
    return left[:count]


@kernel
def _augment(
    left: Longs, found: Longs, partner: Longs, rank: Ints, rows: Longs, budget: int
) -> bool:
    """Add as many pairs as can be added, by a shortest augmenting path from each of ``left``.

    Paths start at drawn pixels and end at the nearest free found one. The other way round,
    each person would get other spare pixels, and precision would be above the official figure.
    What a failed search has seen can lead to no free pixel later either, so it stays marked.
    Return whether every search was made before they had passed ``budget`` pixels.
    """
    is_seen = np.zeros(len(found), np.bool_)
    queue = np.empty(len(found), np.int64)
    came_from = np.empty(len(found), np.int64)  # A place in the queue, or −1 for the seeker.
    for seeker in left:
        if budget <= 0:
            return False
        head, tail, end, nearest = -1, 0, -1, 0
        while head < tail and end < 0:
            pixel = seeker if head < 0 else partner[queue[head]]
            for row in range(len(rows)):
                centre, half = pixel + rows[row, 1], rows[row, 2]
                first = rank[np.uint64(centre - half)]
                for target in range(first, rank[np.uint64(centre + half + 1)]):
                    if is_seen[np.uint64(target)]:
                        continue
                    is_seen[target] = True
                    queue[tail], came_from[tail] = target, head
                    if partner[target] < 0:
                        squared = rows[row, 0] ** 2 + (found[target] - centre) ** 2
                        if end < 0 or squared < nearest:
                            end, nearest = tail, squared
                    tail += 1
            head += 1
        budget -= tail
        if end >= 0:
            for i in range(tail):
                is_seen[queue[i]] = False
            while came_from[end] >= 0:
                partner[queue[end]] = partner[queue[came_from[end]]]
                end = came_from[end]
            partner[queue[end]] = seeker
    return True
