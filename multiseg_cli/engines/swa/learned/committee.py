"""Several mergers each merge the patches, and their verdicts on every border are averaged.

One early choice of a lone merger decides many later ones, so a little noise moves whole regions.
"""

from collections.abc import Sequence

import numpy as np

from multiseg_cli.arrays import Doubles, Floats, Ints
from multiseg_cli.engines.swa.learned.features import HIGH_SIDE
from multiseg_cli.engines.swa.learned.merging import merge_by_score
from multiseg_cli.engines.swa.learned.running import sigmoid
from multiseg_cli.engines.swa.learned.scorer import LOGIT_OFFSET, Scorer
from multiseg_cli.regions.ancestry import joining_merges, link_leaves
from multiseg_cli.regions.averaging import merge_by_mean
from multiseg_cli.regions.merging import AREA, LENGTH, Merger, merged_costs, start_merging

EDGE_VOTE = 0.35  # The edge map's own share of the verdict.
SHARPENING = 1.5  # Of the odds: a mean of votes is less sure than it may be.


def merge_by_committee(
    pairs: Ints, regions: Floats, borders: Floats, scorers: Sequence[Scorer]
) -> Merger:
    """Merge by the mean verdict along each border. `merged_odds` reads its costs."""
    lengths = borders[:, LENGTH]
    chances = sum(_verdicts(pairs, regions, borders, scorer) for scorer in scorers) / len(scorers)
    verdicts = (1 - EDGE_VOTE) * chances * lengths + EDGE_VOTE * borders[:, HIGH_SIDE]
    merger = start_merging(pairs, regions[:, : AREA + 1], np.column_stack([lengths, verdicts]))
    merge_by_mean(merger, column=1)
    return merger


def merged_odds(merger: Merger) -> Doubles:
    """For each merge so far, the odds that it crossed a boundary."""
    verdicts = merged_costs(merger).astype(float)
    return (verdicts / np.maximum(1 - verdicts, 1e-9)) ** SHARPENING


def _verdicts(pairs: Ints, regions: Floats, borders: Floats, scorer: Scorer) -> Floats:
    """For each border, the chance at which this merger joins its two sides."""
    merger = start_merging(pairs, regions, borders)
    merge_by_score(merger, scorer, len(regions))
    chances = sigmoid(merged_costs(merger) - np.float32(LOGIT_OFFSET))
    links = link_leaves(merger.merges[: len(chances)], len(regions) - 1)
    return chances.take(joining_merges(links, pairs))
