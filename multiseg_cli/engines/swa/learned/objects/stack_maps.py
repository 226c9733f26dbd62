"""The object network's maps of each slice of a z-stack."""

from typing import NamedTuple

import numpy as np

from multiseg_cli.arrays import Floats
from multiseg_cli.cues.colour import LUMA
from multiseg_cli.engines.swa.learned.layers import Network
from multiseg_cli.engines.swa.learned.objects.channels import object_planes
from multiseg_cli.engines.swa.learned.objects.outputs import SIZE, USUAL_DIAMETER
from multiseg_cli.engines.swa.learned.objects.sizing import map_at_best_size
from multiseg_cli.engines.swa.parameters import Fitted
from multiseg_cli.image import Image
from multiseg_cli.image.resample import blur, fill_holes
from multiseg_cli.image.stack import Stack, blur_across

GRAIN = 1.0  # Pixels of blur that take off noise and leave the objects.


class StackMaps(NamedTuple):
    """(Z, H, W) maps. ``diameter`` is that of the object at every other row and column, in pixels.

    The network saw the slices at ``zoom`` times their size.
    """

    tone: Floats
    foreground: Floats
    depth: Floats
    diameter: Floats
    zoom: float


def map_stack(network: Network, stack: Stack, fitted: Fitted) -> StackMaps:
    """The channels that the network sees are chosen once, for all the slices."""
    planes, valid, zoom = _object_planes(stack), stack.valid, 1.0
    tone, foreground, depth = (np.zeros(stack.shape, np.float32) for _ in range(3))
    diameter = np.ones(tone[:, ::2, ::2].shape, np.float32)
    for z in np.flatnonzero(valid.any(axis=(1, 2))).tolist():
        seen = fill_holes(blur_across(planes, z, GRAIN / stack.spacing[0], valid), valid[z])
        maps = map_at_best_size(network, seen, stack.plane(z), fitted)
        zoom = maps.zoom
        foreground[z], depth[z] = maps.foreground * valid[z], maps.depth * valid[z]
        size = maps.blocks[..., SIZE][np.ix_(maps.rows[::2], maps.columns[::2])]
        diameter[z] = np.exp(size.clip(-4, 6)) * np.float32(USUAL_DIAMETER / zoom)
        grey = (
            seen[0] if len(seen) == 1 else np.einsum("c,chw->hw", np.array(LUMA, np.float32), seen)
        )
        tone[z] = blur(grey[None], GRAIN)[0]
    return StackMaps(tone, foreground, depth, diameter, zoom)


def _object_planes(stack: Stack) -> Floats:
    """(C, Z, H, W). Holes are filled slice by slice, where the nearest pixel is a true one."""
    channels, valid = stack.strip.channels.reshape(-1, *stack.shape), stack.valid
    if len(channels) == 1:
        return channels
    if not valid.all():
        channels = np.stack([fill_holes(channels[:, z], each) for z, each in enumerate(valid)], 1)
    strip = channels.reshape(stack.strip.channels.shape)
    filled = Image(strip, np.ones(strip.shape[1:], bool), stack.strip.is_colour)
    return object_planes(filled).reshape(-1, *stack.shape)
