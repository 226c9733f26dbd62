"""Give what has no seed the class of the seed that reaches it first."""

import numpy as np

from multiseg_cli.arrays import Ints, Mask
from multiseg_cli.kernels import kernel
from multiseg_cli.regions.pieces import find_root


@kernel
def share_leaves(leaves: Ints, is_torn: Mask, seeds: Ints, classes: Ints) -> None:
    """Within each torn leaf, grow the ``seeds`` in step, into ``classes``. This uses them up."""
    height, width = leaves.shape
    queue = [
        (y, x) for y in range(height) for x in range(width) if seeds[y, x] and is_torn[leaves[y, x]]
    ]
    while queue:
        front = queue
        queue = front[:0]
        for y, x in front:
            for v, u in (y - 1, x), (y, x - 1), (y, x + 1), (y + 1, x):
                is_within = 0 <= v < height and 0 <= u < width
                if is_within and not seeds[v, u] and leaves[v, u] == leaves[y, x]:
                    seeds[v, u] = classes[v, u] = seeds[y, x]
                    queue.append((v, u))


@kernel
def flood(pairs: Ints, classes: Ints) -> None:
    """Join leaves across ``pairs`` in order, unless both have a class: a seeded watershed."""
    parents = np.arange(len(classes), dtype=np.int32)
    for i in range(len(pairs)):
        one, other = find_root(parents, pairs[i, 0]), find_root(parents, pairs[i, 1])
        if not classes[one]:
            parents[one] = other
        elif not classes[other]:
            parents[other] = one
    for leaf in range(len(classes)):
        classes[leaf] = classes[find_root(parents, np.int32(leaf))]
