"""Step 3, from the leaves' eigenvectors to the pixels': a few steps of block Lanczos."""

from collections.abc import Callable

import numpy as np

from multiseg_cli.arrays import Floats
from multiseg_cli.engines.average_cuts.eigenvectors import Spectrum, whitening
from multiseg_cli.kernels.lanes import LANES, aligned_zeros

CONVERGED = 1e-8  # A residual of this squared length is rounding error, not a new direction.
LEAST_VALUE = 0.5  # Eigenvalues lie near 1; a vector with a small one takes a shorter step.
SAFE_GAIN = 300  # A residual enlarged more than this is no longer orthogonal in float32.


def refine(multiply: Callable[[Floats], Floats], start: Floats, steps: int) -> Spectrum:
    """The best vectors within ``steps`` products of an orthonormal (pixels, LANES) block."""
    blocks = [start]
    projected = np.zeros(((steps + 1) * LANES,) * 2)
    for step in range(steps + 1):
        product = multiply(blocks[step])
        overlaps = [block.T @ product for block in blocks]
        size = len(blocks) * LANES
        projected[:size, size - LANES : size] = np.vstack(overlaps)
        if step < steps:
            fresh, gain = _orthonormalise(product, blocks, overlaps)
            if gain > SAFE_GAIN:
                fresh, _ = _orthonormalise(fresh, blocks, [block.T @ fresh for block in blocks])
            blocks.append(fresh)
    values, rotation = np.linalg.eigh(projected, UPLO="U")
    values = values[: -LANES - 1 : -1]
    mixes = np.split(rotation[:, : -LANES - 1 : -1].astype(np.float32), len(blocks))
    # The part of the last product outside the blocks gives v ← Av/s, one more step for nothing.
    onward = mixes[-1] / np.maximum(values, LEAST_VALUE).astype(np.float32)
    vectors = product @ onward
    for block, share, overlap in zip(blocks, mixes, overlaps, strict=True):
        vectors += block @ (share - overlap @ onward)
    return Spectrum(values, vectors)


def _orthonormalise(
    vectors: Floats, blocks: list[Floats], overlaps: list[Floats]
) -> tuple[Floats, float]:
    """What is new in ``vectors``, which are overwritten, and the most that it was enlarged."""
    for block, overlap in zip(blocks, overlaps, strict=True):
        vectors -= block @ overlap
    mix = whitening(vectors, CONVERGED).astype(np.float32)
    gains = np.linalg.norm(mix, axis=0)
    mix[:, gains**2 > 0.5 / CONVERGED] = 0
    return np.matmul(vectors, mix, aligned_zeros(*vectors.shape)), float(gains.max())
