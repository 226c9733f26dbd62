"""``multiseg report``."""

from pathlib import Path

import click

from multiseg_cli.cli.options import jobs_option


@click.command("report")
@click.argument(
    "folder", metavar="DIR", type=click.Path(exists=True, file_okay=False, path_type=Path)
)
@jobs_option()
def command(folder: Path, jobs: int | None) -> None:
    """Write DIR/index.html, to browse a batch and choose a cut.

    DIR is an output folder of `multiseg run`. The page opens from disk, with no server.
    """
    from multiseg_cli.batch.machine import allowed_cores
    from multiseg_cli.report.page import write_report

    report = write_report(folder, jobs=jobs or allowed_cores())
    for message in (*report.warnings, *report.problems):
        click.echo(f"multiseg: {message}", err=True)
    click.echo(report.page)
    if report.problems:
        raise SystemExit(1)
