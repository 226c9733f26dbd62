"""``multiseg presets``."""

import click

from multiseg_cli.cli.options import complete_preset


@click.command("presets")
@click.argument("name", required=False, shell_complete=complete_preset)
def command(name: str | None) -> None:
    """List the presets, or print one to save and edit.

    NAME is a shipped preset or a file. It is printed in full, with what it inherits.
    """
    if name is not None:
        from multiseg_cli.presets.listing import list_preset

        click.echo(list_preset(name).encode())  # A preset is UTF-8, whatever the locale.
        return

    from multiseg_cli.presets.documents import locate, preset_names, read_document

    names = preset_names()
    for shipped in names:
        description = read_document(locate(shipped)).values.get("description", "")
        click.echo(f"{shipped:{max(map(len, names))}}  {description}".rstrip())
