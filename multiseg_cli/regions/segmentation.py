"""What an engine returns."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field
from numbers import Integral
from typing import TYPE_CHECKING, Any, NamedTuple

from numpy.typing import ArrayLike, NDArray

from multiseg_cli.arrays import Bytes, Ints, Mask
from multiseg_cli.errors import UsageError
from multiseg_cli.regions.hierarchy import Hierarchy

if TYPE_CHECKING:
    from multiseg_cli.regions.picking import Picker

NamedArrays = dict[str, NDArray[Any]]


class Levels(NamedTuple):
    """Everything inside an engine, and pictures of it by title.

    A picture has any size: an integer one is a label map, a float one is shown in grey.
    """

    arrays: NamedArrays
    pictures: NamedArrays


class SalientSegment(NamedTuple):
    mask: Mask
    saliency: float
    level: int


@dataclass(frozen=True)
class Segmentation:
    """An image's regions at any count. It has either a ``hierarchy`` or ``classes``.

    ``classes(k)`` labels a K-way cut. ``summary()`` gives the compact arrays that a pyramid dump
    holds beside the hierarchy, and ``salient()`` the most salient segments first. ``facts`` are
    JSON values for the record, such as the working scale; a K-way cut adds to them as it is cut.
    ``default_k`` and ``default_threshold`` are the preset's: engines leave them alone. ``notes``
    are lines that the user should read, about this picture with these settings. With
    ``has_objects``, the regions are things to count, and the hierarchy may have a ground.
    ``colours()`` gives each leaf's mean colour, for picking; engines leave it alone too.
    """

    hierarchy: Hierarchy | None = None
    classes: Callable[[int], Ints] | None = None
    summary: Callable[[], NamedArrays] = dict
    levels: Callable[[], Levels] | None = None
    salient: Callable[[], list[SalientSegment]] | None = None
    facts: dict[str, Any] = field(default_factory=dict)
    default_k: int | None = None
    default_threshold: float | None = None
    notes: tuple[str, ...] = ()
    has_objects: bool = False
    default_min_size: int = 1
    colours: Callable[[], Bytes] | None = None

    def cut(
        self,
        k: int | None = None,
        *,
        threshold: float | None = None,
        min_size: int | None = None,
        max_size: int | None = None,
        exclude_edges: bool = False,
    ) -> Ints:
        """Return labels 1..K in raster order of first appearance, (H, W) or (Z, H, W).

        The mask and the ground are 0. A region under ``min_size`` pixels joins a neighbour, while
        such an object is dropped, which makes it 0. So is any region over ``max_size`` pixels and,
        with ``exclude_edges``, any that touches the frame or the mask.
        """
        if k is None and threshold is None:
            k, threshold = self.default_k, self.default_threshold
        if (k is None) == (threshold is None):
            raise UsageError("give either k or threshold")
        least = self.default_min_size if min_size is None else min_size
        for name, value, low in ("k", k, 1), ("min_size", least, 0), ("max_size", max_size, 1):
            if value is not None and (not isinstance(value, Integral) or value < low):
                raise UsageError(f"{name} must be a whole number from {low} up, not {value!r}")
        if threshold is not None and not 0 <= threshold <= 1:
            raise UsageError(f"threshold must be from 0 to 1, not {threshold!r}")
        if max_size is not None and max_size < least:
            raise UsageError(f"no region can be at least {least} and at most {max_size} pixels")

        least_joined, least_kept = (1, least) if self.has_objects else (least, 1)
        labels = self._cut_and_join(k, threshold, int(least_joined))
        if least_kept <= 1 and max_size is None and not exclude_edges:
            return labels
        from multiseg_cli.regions.limits import drop_regions

        valid = (labels if self.hierarchy is None else self.hierarchy.leaves) > 0
        return drop_regions(labels, least_kept, max_size, valid if exclude_edges else None)

    def pick(self, seeds: ArrayLike) -> Ints:
        """Give each pixel one of the classes in (H, W) ``seeds``, where 0 is no hint.

        Every seed keeps its class, and the mask is 0. With class 1 alone, the object around it is
        class 1 and the rest is 2. With class 2 alone, as all around a box, class 1 is the object
        that it encloses. The first call measures the hierarchy, and later ones are quicker.
        """
        return self.picker.pick(seeds)

    @functools.cached_property
    def picker(self) -> "Picker":
        from multiseg_cli.regions.picking import Picker

        if self.hierarchy is None:
            raise UsageError("a K-way cut has no hierarchy to pick from")
        if self.hierarchy.leaves.ndim != 2:
            raise UsageError("picking is for pictures, and this is a volume")
        return Picker(self.hierarchy, self.colours() if self.colours else None)

    def _cut_and_join(self, k: int | None, threshold: float | None, min_size: int) -> Ints:
        if min_size > 1:
            from multiseg_cli.regions import pruning
        if (hierarchy := self.hierarchy) is not None:
            if min_size > 1:
                hierarchy = pruning.prune_hierarchy(hierarchy, min_size)
            return hierarchy.cut(k=k, threshold=threshold)
        if k is None or self.classes is None:
            raise UsageError("a K-way cut has no heights to threshold; give k")
        labels = self.classes(int(k))
        return pruning.absorb_small_pieces(labels, min_size) if min_size > 1 else labels
