"""Compile a command's kernels on all its cores, and show it, or the pause looks like a hang."""

import contextlib
import sys
from collections.abc import Callable, Iterator

import click

from multiseg_cli.kernels.cache import Types
from multiseg_cli.kernels.dispatch import Kernel

NOTICE = "multiseg: compiling kernels for this kind of job, once on this machine"
BYTES_PER_PROCESS = 400 << 20


@contextlib.contextmanager
def announcing_compilation() -> Iterator[None]:
    """While this lasts, the first kernel that the cache lacks brings on all those that follow."""
    context = click.get_current_context()
    is_announced = False

    def compile_ahead(kernel: Kernel, types: Types) -> None:
        from multiseg_cli.kernels.forecast import Call, calls_with
        from multiseg_cli.kernels.workers import compile_all

        nonlocal is_announced
        if not (is_announced or sys.stderr.isatty()):
            click.echo(NOTICE, err=True)
        is_announced = True
        calls = calls_with(Call(kernel, types), _name_in_forecast(context))
        missing = [call for call in calls if not call.kernel.load(call.types)]
        with _progress(sum(call.size for call in missing)) as advance:
            compile_all(missing, _cores(context), lambda call: advance(call.size))

    Kernel.on_miss = compile_ahead
    try:
        yield
    finally:
        Kernel.on_miss = None


def _name_in_forecast(context: click.Context) -> str:
    """The command with what decides its kernels, such as ``run swa-best`` or ``eval objects``."""
    given = context.params
    words = [context.command.name, given.get("preset_name") or given.get("method")]
    return " ".join(filter(None, words + [f for f in ("objects", "volume") if given.get(f)]))


def _cores(context: click.Context) -> int:
    from multiseg_cli.batch import machine

    allowed = machine.allowed_cores()
    asked = context.params.get("threads") or context.params.get("jobs") or allowed
    return min(asked, allowed, 1 + machine.spare_memory() // BYTES_PER_PROCESS)


@contextlib.contextmanager
def _progress(total: int) -> Iterator[Callable[[int], object]]:
    if not sys.stderr.isatty():
        yield lambda size: None
        return
    from tqdm import tqdm

    layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}"
    with tqdm(
        desc=NOTICE.removeprefix("multiseg: "),
        total=total,
        bar_format=layout,
        leave=False,
        dynamic_ncols=True,
        miniters=1,
        mininterval=0,
    ) as bar:
        yield bar.update
