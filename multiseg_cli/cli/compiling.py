"""Say once that numba is compiling, since the pause would look like a hang."""

import threading
from contextlib import AbstractContextManager

import click
from numba.core import event


class _Announcer(event.Listener):
    def __init__(self) -> None:
        self._first = threading.Lock()

    def on_start(self, started: event.Event) -> None:
        if self._first.acquire(blocking=False):
            click.echo(
                "multiseg: compiling kernels for this machine; later runs skip this", err=True
            )

    def on_end(self, ended: event.Event) -> None:
        pass


def announcing_compilation() -> AbstractContextManager[object]:
    return event.install_listener("numba:compile", _Announcer())
