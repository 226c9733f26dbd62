"""A least region size for every cut of a segmentation."""

import dataclasses

from multiseg_cli.regions.pruning import prune_hierarchy
from multiseg_cli.regions.segmentation import Segmentation


def with_min_size(segmentation: Segmentation, min_size: int) -> Segmentation:
    """The same segmentation, with no region under ``min_size`` pixels at any cut."""
    if min_size <= 1 or segmentation.hierarchy is None or segmentation.has_objects:
        return dataclasses.replace(segmentation, default_min_size=min_size)
    return dataclasses.replace(
        segmentation, hierarchy=prune_hierarchy(segmentation.hierarchy, min_size)
    )
