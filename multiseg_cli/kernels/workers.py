"""Compiling on several cores. numba holds a lock while it compiles, so that takes processes.

A worker is this module, run as a program. It prints an empty line whenever it is free, reads a call
as a line of JSON, and leaves the result in the cache. It ends as soon as its input closes, and so
with its parent, however that ends.
"""

import contextlib
import gc
import json
import os
import queue
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator

from multiseg_cli.kernels.forecast import Call

SIZE_PER_PROCESS = 2500  # A worker takes as long to start as this much takes to compile.


def compile_all(calls: Iterable[Call], cores: int, done: Callable[[Call], object]) -> None:
    """Compile here and in workers, the largest first. What fails is left to whoever calls it."""
    waiting = deque(sorted(calls, key=lambda call: call.size, reverse=True))
    sizes = [call.size for call in waiting]
    # Processes beyond these would only wait for the largest call, or still be starting at the end.
    worthwhile = min(-(-sum(sizes) // max(sizes, default=1)), sum(sizes) // SIZE_PER_PROCESS)
    can_share = all(call.kernel.cache.folder for call in waiting)
    with contextlib.ExitStack() as stack:
        # Compiling makes millions of objects. Looking among them costs more than it frees.
        gc.disable()
        stack.callback(gc.enable)
        stack.callback(gc.freeze)
        workers = []
        with contextlib.suppress(
            OSError, RuntimeError
        ):  # No more processes or threads are allowed.
            for _ in range(min(cores, worthwhile) - 1 if can_share else 0):
                workers.append(stack.enter_context(_worker(waiting, done)))
        for call in _take_from(waiting):
            _try_to_build(call)
            done(call)
        for is_busy in workers:
            is_busy.acquire()


def _take_from(waiting: deque[Call]) -> Iterator[Call]:
    with contextlib.suppress(IndexError):
        while True:
            yield waiting.popleft()


def _try_to_build(call: Call) -> None:
    with contextlib.suppress(Exception):  # The types may be those of an older kernel.
        call.kernel.build(call.types)


@contextlib.contextmanager
def _worker(waiting: deque[Call], done: Callable[[Call], object]) -> Iterator["threading.Lock"]:
    """Start a worker, and yield a lock that is held from its first call to its last."""
    is_busy = threading.Lock()
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        bufsize=0,
    )

    def feed() -> None:
        assert process.stdin and process.stdout
        with contextlib.suppress(OSError, ValueError):  # The worker has gone.
            if not process.stdout.readline():
                return
            with is_busy:
                for call in _take_from(waiting):
                    process.stdin.write(f"{json.dumps(call.describe())}\n".encode())
                    if not process.stdout.readline():
                        return
                    done(call)

    with process:
        try:
            threading.Thread(target=feed, daemon=True).start()
            yield is_busy
        finally:
            process.kill()


def _serve() -> None:
    gc.disable()
    lines: queue.SimpleQueue[str] = queue.SimpleQueue()

    def listen() -> None:
        for line in sys.stdin:
            lines.put(line)
        os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        print(flush=True)
        _try_to_build(Call.of(json.loads(lines.get())))


if __name__ == "__main__":
    _serve()
