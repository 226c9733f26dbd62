"""What all random views share: drawing an example, and looking past its frame."""

from collections.abc import Sequence
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from multiseg_cli.kernels import kernel

Item = TypeVar("Item")


class Collection(NamedTuple, Generic[Item]):
    """Examples, and the share of all views to draw from them."""

    examples: Sequence[Item]
    share: float


def draw_example(collections: Sequence[Collection[Item]], rng: np.random.Generator) -> Item:
    shares = np.array([collection.share for collection in collections])
    examples = collections[rng.choice(len(shares), p=shares / shares.sum())].examples
    return examples[int(rng.integers(len(examples)))]


@kernel(inline=True)
def mirror(position: float, size: int) -> float:
    """The pixel coordinate at a distance along an axis that is mirrored at both ends."""
    folded = abs(position) % (2 * size) if not 0 <= position < size else position
    return min(max(min(folded, 2 * size - folded) - 0.5, 0.0), size - 1.0)
