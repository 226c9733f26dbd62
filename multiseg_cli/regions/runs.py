"""A label map as runs along its rows, which take memory for its outlines and not for its pixels."""

from typing import NamedTuple

import numpy as np

from multiseg_cli.arrays import Ints, Longs
from multiseg_cli.image.rasters import Array, map_strips
from multiseg_cli.kernels import kernel
from multiseg_cli.regions.pieces import find_root


class Runs(NamedTuple):
    """Row y has the runs ``first[y]:first[y + 1]``. Each ends before column ``ends[run]``."""

    ends: Ints
    labels: Ints
    first: Longs


def find_runs(labels: Array) -> Runs:
    def of_strip(rows: slice) -> tuple[Ints, Ints, Longs]:
        values = labels[rows]
        is_last = np.ones(values.shape, bool)
        np.not_equal(values[:, :-1], values[:, 1:], out=is_last[:, :-1])
        ys, xs = np.divmod(np.flatnonzero(is_last), values.shape[1])
        return xs.astype(np.int32) + 1, values[ys, xs], np.bincount(ys)

    ends, values, counts = map(
        np.concatenate, zip(*map_strips(of_strip, labels.shape), strict=True)
    )
    return Runs(ends, values, np.append(0, np.cumsum(counts)))


@kernel(inline=True, borrows=True)
def start_of(runs: Runs, y: int, run: int) -> int:
    return runs.ends[run - 1] if run > runs.first[y] else 0


@kernel(inline=True, borrows=True)
def run_at(runs: Runs, x: int, y: int) -> int:
    """The run that holds a pixel of the picture."""
    low, high = runs.first[y], runs.first[y + 1] - 1
    while low < high:
        middle = (low + high) >> 1
        low, high = (low, middle) if x < runs.ends[middle] else (middle + 1, high)
    return low


@kernel(inline=True, borrows=True)
def label_at(runs: Runs, x: int, y: int) -> int:
    """0 outside the picture."""
    is_inside = 0 <= y < len(runs.first) - 1 and 0 <= x < runs.ends[-1]
    return runs.labels[run_at(runs, x, y)] if is_inside else 0


def split_into_pieces(runs: Runs) -> tuple[Runs, Ints]:
    """The same runs, labelled as ``label_pieces`` would. Also return each piece's label."""
    pieces = np.arange(len(runs.labels), dtype=np.int32)
    label_of_piece = np.zeros(_number_pieces(runs, pieces) + 1, np.int32)
    label_of_piece[pieces] = runs.labels
    return runs._replace(labels=pieces), label_of_piece


@kernel(borrows=True)
def _number_pieces(runs: Runs, parents: Ints) -> int:
    """Each run's entry of ``parents`` points to an earlier one, until it is numbered."""
    for y in range(1, len(runs.first) - 1):
        above, below = runs.first[y - 1], runs.first[y]
        while above < runs.first[y]:
            if runs.labels[above] == runs.labels[below]:
                one, other = find_root(parents, above), find_root(parents, below)
                parents[max(one, other)] = min(one, other)
            upper_end, lower_end = runs.ends[above], runs.ends[below]
            above, below = above + (upper_end <= lower_end), below + (lower_end <= upper_end)
    count = 0
    for run in range(len(parents)):
        count += runs.labels[run] != 0 and parents[run] == run
        piece = count if parents[run] == run else parents[parents[run]]
        parents[run] = piece if runs.labels[run] else 0
    return count
