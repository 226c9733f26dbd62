"""The Berkeley measures: boundary F, covering, the Rand index and variation of information."""

from multiseg_cli.evaluate.scores import (
    ImageScore,
    score_boundary_map,
    score_hierarchy,
    score_label_maps,
    score_ucm2,
)
from multiseg_cli.evaluate.summary import Summary, summarise
from multiseg_cli.evaluate.truth import Truth, read_truth

__all__ = [
    "ImageScore",
    "Summary",
    "Truth",
    "read_truth",
    "score_boundary_map",
    "score_hierarchy",
    "score_label_maps",
    "score_ucm2",
    "summarise",
]
