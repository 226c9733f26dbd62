"""Give every pixel the class of one of the user's hints.

The hierarchy is opened into a few hundred parts, the finest near the hints, and a small fitted
network weighs them. The report page repeats this in JavaScript, to the pixel. So all arithmetic
after ``Tree.of`` is float64 +, −, ×, ÷ and √, in a fixed order.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from multiseg_cli.arrays import Bytes, Doubles, Ints, Longs
from multiseg_cli.errors import InputError
from multiseg_cli.kernels import kernel
from multiseg_cli.regions.hierarchy import Hierarchy, relabel
from multiseg_cli.regions.picking.division import Box, Hints, divide
from multiseg_cli.regions.picking.features import describe_parts, measure_parts
from multiseg_cli.regions.picking.network import plan_messages, score_parts, shipped_layers
from multiseg_cli.regions.picking.sharing import flood, share_leaves
from multiseg_cli.regions.picking.tree import Tree

OBJECT, REST = 1, 2
MOST_WEIGHED_CLASSES = 16  # Each takes a pass of the network. More are flooded in one pass.


class Picker:
    """Measures a hierarchy once, and then answers any hints."""

    def __init__(
        self, hierarchy: Hierarchy, colours: Bytes | None, layers: Sequence[Doubles] | None = None
    ) -> None:
        self.leaves, self.tree = hierarchy.leaves, Tree.of(hierarchy, colours)
        self._layers = layers or shipped_layers()

    def pick(self, given: ArrayLike) -> Ints:
        """See ``Segmentation.pick``."""
        seeds = _checked(given, self.leaves.shape)
        box = _box_within(seeds)
        leaves, values = _list_hints(self.leaves, seeds, box)
        names = np.unique(values).tolist()
        is_boxed = box != (0, 0, *seeds.shape[::-1])
        if not names and not is_boxed:
            raise InputError("every hint is on a masked pixel" if seeds.any() else "no hint given")
        if is_boxed or len(names) == 1:
            names = sorted({*names, REST})
        if names == [REST]:
            names = [OBJECT, REST]

        hinted = np.zeros(len(self.tree.leaves), np.int32)
        hinted[leaves] = values
        is_torn = np.zeros(len(hinted), bool)
        is_torn[leaves[hinted[leaves] != values]] = True
        chosen = np.where(hinted, hinted, self._choose(names, leaves, values, hinted, box))
        chosen[0] = 0
        classes = relabel(self.leaves, chosen.astype(np.int32))
        if is_torn.any():
            growing = np.zeros_like(seeds)
            window = np.s_[box[1] : box[3], box[0] : box[2]]
            growing[window] = seeds[window]
            share_leaves(self.leaves, is_torn, growing, classes)
        np.copyto(classes, seeds, where=(seeds != 0) & (classes != 0))
        return classes

    def score(self, hints: Hints) -> Doubles:
        """The log odds that each leaf is of the object."""
        division = divide(self.tree, hints)
        parts = measure_parts(self.tree, division)
        features = describe_parts(self.tree, hints, division, parts)
        messages = plan_messages(self.tree, division, parts)
        return score_parts(features, messages, self._layers)[division.part_of_leaf]

    def _choose(
        self, names: list[int], leaves: Ints, values: Ints, hinted: Ints, box: Box
    ) -> Longs:
        """A class for each leaf. With two classes, the object is the one that is not ``REST``."""

        def score(name: int, bounds: Box) -> Doubles:
            wanted, unwanted = np.zeros((2, len(hinted)), bool)
            wanted[leaves[values == name]] = unwanted[leaves[values != name]] = True
            return self.score(Hints(wanted, unwanted, bounds))

        if len(hinted) == 1:
            return np.zeros(1, np.int64)
        if len(names) == 2:
            subject, rest = names[::-1] if names[0] == REST else names
            return np.where(score(subject, box) > 0, subject, rest)
        if len(names) > MOST_WEIGHED_CLASSES:
            flooded = hinted.copy()
            flood(self.tree.pairs_by_height, flooded)
            return np.where(flooded, flooded, REST if REST in names else names[-1])
        whole = 0, 0, self.leaves.shape[1], self.leaves.shape[0]
        scores = [
            score(name, whole if name == REST else box) if name in values else np.zeros(len(hinted))
            for name in names
        ]
        return np.array(names)[np.argmax(scores, axis=0)]


def _checked(given: ArrayLike, shape: tuple[int, ...]) -> Ints:
    values = np.asarray(given)
    if values.shape != shape:
        raise InputError(f"the seeds have shape {values.shape}, and the picture {shape}")
    if values.dtype.kind in "buif":
        with np.errstate(invalid="ignore"):
            seeds = np.ascontiguousarray(values, np.int32)
        is_exact = np.can_cast(values.dtype, np.int32) or np.array_equal(seeds, values)
        if is_exact and seeds.min() >= 0:
            return seeds
    raise InputError("seeds must be whole numbers: 0 for no hint, and from 1 up for a class")


def _box_within(seeds: Ints) -> Box:
    """The least box outside which all is ``REST``."""
    is_open = seeds != REST
    rows, columns = np.flatnonzero(is_open.any(axis=1)), np.flatnonzero(is_open.any(axis=0))
    if not len(rows):
        return 0, 0, seeds.shape[1], seeds.shape[0]
    return int(columns[0]), int(rows[0]), int(columns[-1]) + 1, int(rows[-1]) + 1


@kernel
def _list_hints(leaves: Ints, seeds: Ints, box: Box) -> Ints:
    """Two rows: the leaf and the class of each run of seeds in the box."""
    found = []
    last = (np.int32(0), np.int32(0))
    for y in range(box[1], box[3]):
        for x in range(box[0], box[2]):
            if seeds[y, x] and leaves[y, x] and (leaves[y, x], seeds[y, x]) != last:
                last = (leaves[y, x], seeds[y, x])
                found.append(last)
    hints = np.empty((2, len(found)), np.int32)
    for i in range(len(found)):
        hints[0, i], hints[1, i] = found[i]
    return hints
