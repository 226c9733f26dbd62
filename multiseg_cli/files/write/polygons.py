"""A cut's regions as polygons, for the writers of outlines and ROIs."""

from multiseg_cli.files.result import Result, required
from multiseg_cli.regions.outlines import Outlines, trace_outlines
from multiseg_cli.regions.runs import find_runs


def outlines_of(result: Result) -> Outlines:
    runs = find_runs(required(result.labels, "labels"))
    if not result.simplify:
        return trace_outlines(runs)
    from multiseg_cli.regions.simplifying import simplified_outlines

    return simplified_outlines(runs, result.simplify)
