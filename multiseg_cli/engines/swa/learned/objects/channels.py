"""The grey or RGB picture that the object network sees of any set of channels."""

import numpy as np

from multiseg_cli.arrays import Floats, Mask
from multiseg_cli.image import Image
from multiseg_cli.image.resample import fill_holes, shrink

BLOCK = 4
# Averaging blocks leaves 1/BLOCK² of the variance of white noise, and most of that of objects.
LEAST_STRUCTURE = 2.5
MOST_SAMPLES = 1 << 16


def object_planes(image: Image) -> Floats:
    """Leave out the channels of mere noise. Any but grey or RGB then show their brightest."""
    planes = fill_holes(image.channels, image.valid)
    if len(planes) == 1:
        return planes
    telling = [plane for plane in planes if _has_structure(plane, image.valid)]
    if not telling:
        return planes.mean(axis=0, keepdims=True)
    if image.is_colour and len(telling) == 3:
        return planes
    if image.is_colour:  # They shared one range, which the noise may have set.
        exposed = Image.from_array(np.dstack(telling), is_colour=False)
        telling = list(exposed.channels)
    if len(telling) == 1:
        return telling[0][None]
    return np.maximum.reduce([_above_ground(plane, image.valid) for plane in telling])[None]


def _has_structure(plane: Floats, valid: Mask) -> bool:
    """Whether it varies from block to block by more than its variation within them explains."""
    shape = len(plane) // BLOCK, plane.shape[1] // BLOCK
    if min(shape) < BLOCK:
        return True
    whole = np.s_[: BLOCK * shape[0], : BLOCK * shape[1]]
    (means, squares), seen = shrink(
        np.stack([plane[whole], plane[whole] ** 2]), valid[whole], shape
    )
    if not seen.any():
        return True
    within = np.maximum(squares - means**2, 0)[seen].mean() / (BLOCK**2 - 1) + 1e-9
    # A few objects on a wide field of noise hardly move the variance, but they do the extremes.
    departures = (means[seen] - means[seen].mean()) ** 2
    return bool(departures.mean() > LEAST_STRUCTURE * within or departures.max() > 100 * within)


def _above_ground(plane: Floats, valid: Mask) -> Floats:
    """How far each value stands out from the ground, toward the side where the objects lie."""
    sample = plane[valid][:: valid.size // MOST_SAMPLES + 1]
    low, ground, middle, sky, high = np.quantile(sample, [0.001, 0.1, 0.5, 0.9, 0.999])
    is_dark_on_light = middle - low > 1.5 * (high - middle)
    return np.maximum(
        np.float32(sky) - plane if is_dark_on_light else plane - np.float32(ground), 0
    )
