"""Which merge first puts two leaves in one region."""

import numpy as np

from multiseg_cli.arrays import Ints
from multiseg_cli.kernels import kernel
from multiseg_cli.regions.pieces import find_root


@kernel
def link_leaves(merges: Ints, leaf_count: int) -> Ints:
    """Replay the merges as union by size. Row i is leaf i's parent and the merge that linked it.

    The trees are shallow and merge numbers rise toward a root, whose own is ``len(merges)``.
    """
    links = np.empty((leaf_count + 1, 2), np.int32)
    sizes = np.ones(leaf_count + 1, np.int32)
    root_of_node = np.empty(leaf_count + 1 + len(merges), np.int32)
    for leaf in range(leaf_count + 1):
        links[leaf, 0], links[leaf, 1], root_of_node[leaf] = leaf, len(merges), leaf
    for i in range(len(merges)):
        large, small = root_of_node[merges[i, 0]], root_of_node[merges[i, 1]]
        if sizes[large] < sizes[small]:
            large, small = small, large
        links[small, 0], links[small, 1] = large, i
        sizes[large] += sizes[small]
        root_of_node[leaf_count + 1 + i] = large
    return links


@kernel(inline=True)
def joining_merge(links: Ints, a: int, b: int) -> int:
    """For two different leaves; ``len(merges)`` if they never join, as with the mask's 0."""
    never = links[0, 1]
    merge = never
    while a != b:
        if links[b, 1] < links[a, 1]:
            a, b = b, a
        merge = links[a, 1]
        if merge == never:
            break
        a = links[a, 0]
    return merge


@kernel
def joining_merges(links: Ints, pairs: Ints) -> Ints:
    steps = np.empty(len(pairs), np.int32)
    for i in range(len(pairs)):
        steps[i] = joining_merge(links, pairs[i, 0], pairs[i, 1])
    return steps


@kernel
def labels_of_nodes(leaf_labels: Ints, merges: Ints) -> Ints:
    """The leaves' labels at a cut, followed by those of the nodes that its ``merges`` made."""
    labels = np.empty(len(leaf_labels) + len(merges), np.int32)
    for node in range(len(labels)):
        step = node - len(leaf_labels)
        labels[node] = leaf_labels[node] if step < 0 else labels[merges[step, 0]]
    return labels


@kernel
def merges_across(pairs: Ints, leaf_count: int) -> tuple[Ints, Ints]:
    """Merge across pairs of leaves in order. Also return the pairs that joined two regions."""
    parents = np.arange(2 * leaf_count + 1, dtype=np.int32)
    merges, used = np.empty((leaf_count, 2), np.int32), np.empty(leaf_count, np.int32)
    made = 0
    for i in range(len(pairs)):
        one, other = find_root(parents, pairs[i, 0]), find_root(parents, pairs[i, 1])
        if one != other:
            parents[one] = parents[other] = leaf_count + 1 + made
            merges[made, 0], merges[made, 1], used[made] = one, other, i
            made += 1
    return merges[:made], used[:made]
