"""``multiseg eval``."""

from pathlib import Path

import click

from multiseg_cli.cli.options import EXISTING, jobs_option
from multiseg_cli.errors import InputError, UsageError
from multiseg_cli.extras import require_extra

KINDS = ("pyramid", "ucm2", "segs", "labels", "boundaries")
PLOT_SUFFIXES = (".png", ".pdf", ".svg")
_NEW_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command("eval")
@click.argument("paths", metavar="RESULTS...", nargs=-1, required=True, type=EXISTING)
@click.argument("truth_path", metavar="TRUTH", type=EXISTING)
@click.option("--objects", is_flag=True, help="Score counted objects, with 0 as the background.")
@click.option("--kind", type=click.Choice(KINDS), help="What RESULTS hold, where it is not plain.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line, not a table.")
@click.option("--csv", "csv_path", type=_NEW_FILE, help="Write each image's scores to this file.")
@click.option("--plot", type=_NEW_FILE, help="Draw precision against recall: .png, .pdf or .svg.")
@click.option("--subset", is_flag=True, help="Leave out the truth that has no result, and say so.")
@click.option(
    "--thresholds",
    type=click.IntRange(1, 9999),
    default=99,
    show_default=True,
    metavar="N",
    help="How many evenly spaced thresholds to try.",
)
@jobs_option()
def command(
    paths: tuple[Path, ...],
    truth_path: Path,
    objects: bool,
    kind: str | None,
    as_json: bool,
    csv_path: Path | None,
    plot: Path | None,
    subset: bool,
    thresholds: int,
    jobs: int | None,
) -> None:
    """Score results with the Berkeley benchmark's measures, or as objects.

    Each RESULTS is one row: an output folder of `multiseg run`, or a folder of ucm2 or segs .mat
    files, label images or soft boundary maps. TRUTH holds BSDS .mat files or label images with the
    same names. One file may be given in place of a folder.
    """
    if plot and objects:
        raise UsageError("--plot draws the measures of boundaries, which --objects does not give")
    if plot and plot.suffix.lower() not in PLOT_SUFFIXES:
        raise UsageError(f"--plot takes a file that ends in {', '.join(PLOT_SUFFIXES)}")
    if plot:
        require_extra("plot", "--plot")

    from multiseg_cli.batch.machine import allowed_cores
    from multiseg_cli.evaluate import tables
    from multiseg_cli.evaluate.object_rows import find_object_results, score_object_row
    from multiseg_cli.evaluate.provenance import caveats
    from multiseg_cli.evaluate.results import find_results
    from multiseg_cli.evaluate.rows import find_truth, pair_up, score_row

    truth = find_truth(truth_path)
    plans = []
    for path in paths:
        try:
            results = (find_object_results if objects else find_results)(path, kind)
            if path.is_file() and truth_path.is_file():
                truth = {path.stem: truth_path}
            plans.append((results, pair_up(results, truth, subset=subset)))
        except InputError as error:
            _complain(error, path)
    inputs = {
        f.resolve() for _, pairs in plans for pair in pairs for f in (*pair.files, pair.truth)
    }
    for output in (csv_path, plot):
        if output and output.resolve() in inputs:
            raise UsageError(f"{output} is an input; write to another file")

    rows, curves, jobs = [], [], jobs or allowed_cores()
    for results, pairs in plans:
        try:
            if objects:
                row = score_object_row(results, pairs, jobs=jobs)
            else:
                curves.append(score_row(results, pairs, thresholds=thresholds, jobs=jobs))
                row = tables.berkeley_figures(curves[-1])
        except InputError as error:
            _complain(error, results.path)
            continue
        rows.append(row)
        if len(pairs) < len(truth):
            _say(f"{results.path}: scored {len(pairs)} of the truth's {len(truth)} images")
        for caveat in caveats(results):
            _say(f"{results.path}: {caveat}")
        if as_json:
            click.echo(tables.format_json(row))

    if rows and not as_json:
        click.echo(tables.format_table(rows))
    if rows and csv_path:
        tables.write_csv(csv_path, rows)
    if rows and plot:
        from multiseg_cli.evaluate.plot import write_plot

        write_plot(plot, curves)
    if len(rows) < len(paths):
        raise SystemExit(1)


def _complain(error: InputError, path: Path) -> None:
    for problem in (*error.args, f"{path} was not scored"):
        _say(problem)


def _say(message: str) -> None:
    click.echo(f"multiseg: {message}", err=True)
