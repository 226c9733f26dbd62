"""What an engine returns."""

from collections.abc import Callable
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any, NamedTuple

from numpy.typing import NDArray

from multiseg_cli.arrays import Ints, Mask
from multiseg_cli.errors import UsageError
from multiseg_cli.regions.hierarchy import Hierarchy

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
    are lines that the user should read, about this picture with these settings.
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

    def cut(self, k: int | None = None, *, threshold: float | None = None) -> Ints:
        """Return (H, W) labels 1..K in raster order of first appearance, and 0 where masked."""
        if k is None and threshold is None:
            k, threshold = self.default_k, self.default_threshold
        if (k is None) == (threshold is None):
            raise UsageError("give either k or threshold")
        if k is not None and (not isinstance(k, Integral) or k < 1):
            raise UsageError(f"k must be a whole number from 1 up, not {k!r}")
        if threshold is not None and not 0 <= threshold <= 1:
            raise UsageError(f"threshold must be from 0 to 1, not {threshold!r}")
        if self.hierarchy is not None:
            return self.hierarchy.cut(k=k, threshold=threshold)
        if k is None or self.classes is None:
            raise UsageError("a K-way cut has no heights to threshold; give k")
        return self.classes(int(k))
