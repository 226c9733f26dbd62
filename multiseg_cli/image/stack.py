"""A z-stack in the working range, which is one range for all its slices."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from multiseg_cli.arrays import Floats, Mask
from multiseg_cli.errors import InputError
from multiseg_cli.image import Image

MOST_VOXELS = 2**31 - 1  # Kernels keep flat indices in 32 bits.


@dataclass(frozen=True)
class Stack:
    """``strip`` holds the slices one under another, as an image of (Z · H, W).

    ``spacing`` is a voxel's size along (z, y, x), in units of a pixel's mean side.
    """

    strip: Image
    shape: tuple[int, int, int]
    spacing: tuple[float, float, float]

    @property
    def valid(self) -> Mask:
        return self.strip.valid.reshape(self.shape)

    def plane(self, z: int) -> Image:
        strip, rows = self.strip, np.s_[z * self.shape[1] : (z + 1) * self.shape[1]]
        channels = np.ascontiguousarray(strip.channels[:, rows])
        edges = None if strip.edges is None else strip.edges[rows]
        return replace(strip, channels=channels, valid=strip.valid[rows], edges=edges)

    @classmethod
    def from_array(
        cls,
        voxels: NDArray[Any],
        *,
        voxel_size: Sequence[float] = (1, 1, 1),
        valid: Mask | None = None,
        edges: Floats | None = None,
        **reading: Any,
    ) -> "Stack":
        """Map (Z, H, W, C) values as ``Image.from_array`` does, which takes the ``reading``."""
        depth, height, width, channels = voxels.shape
        shape = depth, height, width
        if math.prod(shape) > MOST_VOXELS:
            raise InputError(f"a volume can have at most {MOST_VOXELS:,} voxels")
        strip = Image.from_array(
            voxels.reshape(depth * height, width, channels),
            valid=_as_strip(valid, shape, "mask"),
            edges=_as_strip(edges, shape, "boundary map"),
            **reading,
        )
        side = math.sqrt(voxel_size[1]) * math.sqrt(voxel_size[2])
        z, y, x = (float(size / side) for size in voxel_size)
        return cls(strip, shape, (z, y, x))


def _as_strip(layer: NDArray[Any] | None, shape: tuple[int, ...], name: str) -> NDArray[Any] | None:
    """A layer of one plane holds for every slice."""
    if layer is None:
        return None
    if layer.shape not in (shape, shape[1:]):
        raise InputError(f"the {name} is {layer.shape}, the volume {shape}")
    return np.array(np.broadcast_to(layer, shape), order="C").reshape(-1, shape[-1])


def blur_across(volume: NDArray[Any], z: int, sigma: float, valid: Mask | None = None) -> Floats:
    """Slice ``z`` of (..., Z, H, W) values, as a Gaussian mean of the valid ones along z."""
    reach = int(2.5 * sigma + 0.5)
    near = np.s_[max(z - reach, 0) : z + reach + 1]
    taps = np.exp(-0.5 * ((np.arange(volume.shape[-3])[near] - z) / max(sigma, 1e-6)) ** 2)
    taps = (taps / taps.sum()).astype(np.float32)
    if valid is None or valid[near].all():
        return np.einsum("z,...zhw->...hw", taps, volume[..., near, :, :])
    weights = taps[:, None, None] * valid[near]
    sums = np.einsum("zhw,...zhw->...hw", weights, volume[..., near, :, :])
    return sums / np.maximum(weights.sum(axis=0), np.float32(1e-20))
