"""The Click commands: parse, call, print. Each is ``command`` in the module of its name."""

import atexit
import functools
import gc
import importlib
import os
import signal
from collections.abc import Callable
from typing import Any

import click

from multiseg_cli import __version__
from multiseg_cli.errors import MultisegError, UsageError

COMMANDS = ("run", "cut", "pick", "presets", "eval", "report", "fit")
COLLECTION_INTERVAL = 300_000  # Allocations, until a batch is under way


class _Commands(click.Group):
    """Imports a command when it is named, and turns expected failures into one line."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _load_command(cmd_name) if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # Click ends quietly when the reader of standard output has gone.
        except (MultisegError, OSError) as error:
            click.echo(f"multiseg: {error}", err=True)
            ctx.exit(2 if isinstance(error, UsageError) else 1)
        except KeyboardInterrupt:
            click.echo("multiseg: interrupted", err=True)
            # Dying of the signal stops a shell loop too, and waits for no running thread.
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            signal.raise_signal(signal.SIGINT)


@functools.cache
def _load_command(name: str) -> click.Command:
    command = importlib.import_module(f"{__name__}.{name}").command
    if name != "presets":
        command.callback = _with_kernels(command.callback)
    return command


def _with_kernels(callback: Callable[..., Any]) -> Callable[..., Any]:
    """Load numba only once the options are parsed, so that help and completion stay quick."""

    @functools.wraps(callback)
    def wrapped(*arguments: Any, **options: Any) -> Any:
        # Images run side by side, so OpenBLAS need not start threads of its own.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        # Loading numba makes very many objects that live to the end. Collecting among them, as
        # they load and again at exit, would take a third of a run on one photo.
        gc.set_threshold(COLLECTION_INTERVAL)
        atexit.register(gc.freeze)
        from multiseg_cli.cli.compiling import announcing_compilation

        with announcing_compilation():
            return callback(*arguments, **options)

    return wrapped


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="multiseg")
def main() -> None:
    """Segment images into regions at every scale, on a CPU."""
