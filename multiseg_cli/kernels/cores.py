"""One budget of cores, shared by the images of a batch and the tiles of each image."""

import contextlib
import threading
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from typing import Any, TypeVar

Item = TypeVar("Item")
Answer = TypeVar("Answer")


class Cores:
    """Each image's thread takes a core, and borrows those that are idle for its tiles."""

    def __init__(self, count: int) -> None:
        self._spare = count
        self._lock = threading.Lock()

    @contextlib.contextmanager
    def working(self) -> Iterator[None]:
        """Count this thread as busy. It never waits: a borrowed core comes back after one item."""
        with self._lock:
            self._spare -= 1
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)
            self.give_back()

    def borrow(self) -> bool:
        with self._lock:
            is_spare = self._spare > 0
            self._spare -= is_spare
            return is_spare

    def give_back(self) -> None:
        with self._lock:
            self._spare += 1


_current: ContextVar[Cores | None] = ContextVar("cores", default=None)


def map_on_cores(
    function: Callable[[Item], Answer], items: Iterable[Item], most: int | None = None
) -> list[Answer]:
    """``function`` of each item, in order. Outside ``Cores.working``, all on this thread.

    No more than ``most`` threads take part, which bounds the memory.
    """
    cores, waiting = _current.get(), list(enumerate(items))[::-1]
    if cores is None:
        return [function(item) for _, item in reversed(waiting)]
    answers: list[Any] = [None] * len(waiting)
    helpers: list[threading.Thread] = []
    failures: list[BaseException] = []

    def do_next() -> None:
        try:
            place, item = waiting.pop()
        except IndexError:
            return
        answers[place] = function(item)

    def help_out() -> None:
        _current.set(cores)
        while True:
            try:
                do_next()
            except BaseException as error:
                failures.append(error)
                waiting.clear()
            cores.give_back()
            if not (waiting and cores.borrow()):
                return

    try:
        while waiting:
            helpers[:] = (helper for helper in helpers if helper.is_alive())
            for _ in range(min(len(waiting), (most or len(answers)) - len(helpers)) - 1):
                if not (cores.borrow() and _start(help_out, helpers, cores)):
                    break
            do_next()
    finally:
        waiting.clear()
        for helper in helpers:
            helper.join()
    if failures:
        raise failures[0]
    return answers


@contextlib.contextmanager
def meanwhile(chore: Callable[[], object] | None) -> Iterator[None]:
    """Do a chore that only saves time, if a core is idle. Its failure is left for later."""
    cores, helpers = _current.get(), list[threading.Thread]()
    if chore and cores and cores.borrow():

        def help_out() -> None:
            with contextlib.suppress(Exception):
                chore()
            cores.give_back()

        _start(help_out, helpers, cores)
    try:
        yield
    finally:
        for helper in helpers:
            helper.join()


def _start(work: Callable[[], None], started: list[threading.Thread], cores: Cores) -> bool:
    thread = threading.Thread(target=work, daemon=True)
    try:
        thread.start()
    except RuntimeError:  # A limit on threads or memory leaves the work to those that there are.
        cores.give_back()
        return False
    started.append(thread)
    return True
