from dataclasses import dataclass
from typing import Annotated

import numpy as np
from scipy import ndimage

from multiseg_cli.engines import Engine
from multiseg_cli.image import Image
from multiseg_cli.regions.hierarchy import Hierarchy
from multiseg_cli.regions.segmentation import Segmentation
from multiseg_cli.schema import Between


@dataclass(frozen=True)
class Parameters:
    bands: Annotated[int, Between(2, 256)]


def segment(image: Image, parameters: Parameters) -> Segmentation:
    """Leaves are patches of one grey band. Neighbours merge in order of their contrast."""
    grey = image.channels.mean(axis=0)
    bands = np.rint(grey * (parameters.bands - 1))
    patches, count = np.zeros(image.shape, np.int32), 0
    for band in range(parameters.bands):
        found, added = ndimage.label(image.valid & (bands == band))
        patches += np.where(found, found + count, 0)
        count += added
    in_raster_order = list(dict.fromkeys([0, *patches.ravel().tolist()]))
    leaves = np.argsort(in_raster_order).astype(np.int32)[patches]

    means = ndimage.mean(grey, leaves, range(1, count + 1))
    pairs = {
        (abs(means[a - 1] - means[b - 1]), a, b)
        for rows in (leaves, leaves.T)
        for a, b in zip(rows[1:].ravel().tolist(), rows[:-1].ravel().tolist(), strict=True)
        if a and b and a != b
    }
    tops, merges, heights = np.arange(count + 1), [], []
    for contrast, a, b in sorted(pairs):
        if tops[a] != tops[b]:
            merges.append((tops[a], tops[b]))
            heights.append(contrast)
            tops[np.isin(tops, merges[-1])] = count + len(merges)
    merges = np.array(merges, np.int32).reshape(-1, 2)
    return Segmentation(Hierarchy(leaves, merges, np.array(heights, np.float32), count))


ENGINE = Engine(Parameters, segment)
