"""One-pixel boundaries, as the benchmark draws them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from multiseg_cli.arrays import Bytes, Longs, Mask
from multiseg_cli.kernels import kernel


def label_boundary(labels: NDArray[Any]) -> Mask:
    """Mark each pixel whose 2×2 block (itself, right, down) holds two labels."""
    across = labels[:, :-1] != labels[:, 1:]
    marked = np.zeros(labels.shape, bool)
    marked[:, :-1] = across
    marked[:-1, :-1] |= across[1:]
    marked[:-1] |= labels[:-1] != labels[1:]
    return marked


def thin(boundary: Mask) -> Mask:
    """Guo and Hall's thinning, to convergence: MATLAB's ``bwmorph(boundary, 'thin', inf)``."""
    padded = np.pad(boundary, 1)
    kept = thin_pixels(np.flatnonzero(padded), np.zeros(padded.shape, np.uint8))
    padded.fill(False)
    padded.flat[kept] = True
    return padded[1:-1, 1:-1].copy()


def thin_pixels(pixels: Longs, canvas: Bytes) -> Longs:
    """Thin a list of flat positions inside the rim of a blank ``canvas``, which is left blank."""
    return _thin(pixels, canvas.reshape(-1), canvas.shape[1], _DELETABLE)


def _deletion_tables() -> Mask:
    """Whether each of the two sub-iterations deletes a pixel, by its eight neighbours' bits.

    Bit 0 is the neighbour to the east, and the rest follow anticlockwise.
    """
    ring = (np.arange(256) >> np.arange(8)[:, None] & 1).astype(bool)
    sides, corners, next_sides = ring[0::2], ring[1::2], np.roll(ring[0::2], -1, axis=0)
    is_simple = (~sides & (corners | next_sides)).sum(axis=0) == 1
    arms = np.minimum((sides | corners).sum(axis=0), (corners | next_sides).sum(axis=0))
    spared = [(ring[i + 1] | ring[i + 2] | ~ring[i - 1]) & ring[i] for i in (0, 4)]
    return is_simple & (arms >= 2) & (arms <= 3) & ~np.array(spared)


_DELETABLE = _deletion_tables()


@kernel
def _thin(pixels: Longs, canvas: Bytes, stride: int, deletable: Mask) -> Longs:
    # A cell holds 1 if it is set, plus 2 for each look that it is still owed: one per sub-iteration
    # since its surroundings last changed. Only those are visited, so thick maps take linear time.
    owed_two_looks = 5
    ring = (1, 1 - stride, -stride, -1 - stride, -1, stride - 1, stride, stride + 1)
    waiting = pixels.copy()
    doomed = np.empty(len(pixels), np.int64)
    for pixel in pixels:
        canvas[pixel] = owed_two_looks
    count, phase = len(pixels), 0
    while count:
        looked_at, count, doomed_count = count, 0, 0
        for i in range(looked_at):
            pixel = waiting[i]
            code = 0
            for bit in range(8):
                code |= (canvas[np.uint64(pixel + ring[bit])] & 1) << bit
            if deletable[phase, code]:
                doomed[doomed_count] = pixel
                doomed_count += 1
            else:
                canvas[pixel] -= 2
                waiting[count] = pixel
                count += canvas[pixel] > 1
        for i in range(doomed_count):
            canvas[doomed[i]] = 0
        for i in range(doomed_count):
            for step in ring:
                neighbour = doomed[i] + step
                if canvas[neighbour] == 1:
                    waiting[count] = neighbour
                    count += 1
                canvas[neighbour] = owed_two_looks * (canvas[neighbour] & 1)
        phase = 1 - phase
    for pixel in pixels:
        if canvas[pixel]:
            canvas[pixel] = 0
            waiting[count] = pixel
            count += 1
    return waiting[:count]
