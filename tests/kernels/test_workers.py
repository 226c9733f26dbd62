import os
import select
import signal
import subprocess
import sys

import pytest

pty, termios = pytest.importorskip("pty"), pytest.importorskip("termios")

KERNELS = """
import os
from multiseg_cli.kernels import kernel
if __import__("sys").argv[0].endswith("workers.py"):
    open("worker-was-here", "w").write(str(os.getpid()))
    exec(os.environ.get("IN_WORKER", ""))
""" + "".join(f"@kernel\ndef add_{n}(x):\n    return x + {n}\n" for n in range(3))
# The parent waits in its first call until the worker has taken the next.
MAIN = """
import os, select, time, numba, sums
from multiseg_cli.kernels import workers
from multiseg_cli.kernels.forecast import Call
workers.SIZE_PER_PROCESS, kernels, finished = 1, [sums.add_0, sums.add_1, sums.add_2], []
def done(call):
    finished.append(call)
    deadline = time.monotonic() + 120
    while {is_shared} and not os.path.exists("worker-was-here") and time.monotonic() < deadline:
        time.sleep(0.05)
    {then}
workers.compile_all([Call(k, (numba.int64,)) for k in kernels], {cores}, done)
print(len(finished), [k(1) for k in kernels], sum(len(k.stats.cache_hits) for k in kernels) > 0)
"""
COMMAND = """
import click, sums
from multiseg_cli.cli.compiling import announcing_compilation
with click.Context(click.Command("add")), announcing_compilation():
    sums.add_1(1)
"""


def compile_in(folder, cores=2, is_shared=True, then="", **environment):
    (folder / "sums.py").write_text(KERNELS)
    script = MAIN.format(cores=cores, is_shared=is_shared, then=then)
    environment = os.environ | {"NUMBA_CACHE_DIR": ""} | environment
    command = [sys.executable, "-B", "-c", script]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


def test_what_a_worker_compiles_is_loaded_by_its_parent(tmp_path):
    assert compile_in(tmp_path).stdout == "3 [1, 2, 3] True\n"


def test_one_core_starts_no_worker(tmp_path):
    assert compile_in(tmp_path, cores=1, is_shared=False).stdout == "3 [1, 2, 3] False\n"
    assert not (tmp_path / "worker-was-here").exists()


def test_the_call_of_a_worker_that_dies_is_compiled_by_its_caller(tmp_path):
    done = compile_in(tmp_path, IN_WORKER="os._exit(1)")
    assert (done.stdout, done.stderr) == ("2 [1, 2, 3] False\n", "")


def test_all_is_compiled_here_where_no_cache_can_be_written(tmp_path):
    blocked = tmp_path / "__pycache__"
    blocked.touch()
    done = compile_in(tmp_path, is_shared=False, HOME=str(blocked), XDG_CACHE_HOME=str(blocked))
    assert done.stdout == "3 [1, 2, 3] False\n"


def test_a_busy_worker_ends_with_a_parent_that_is_killed(tmp_path):
    os.mkfifo(tmp_path / "held")
    held = os.open(tmp_path / "held", os.O_RDONLY | os.O_NONBLOCK)
    stay = "f = open('held', 'w'); f.write('.'); f.flush(); __import__('time').sleep(600)"
    kill = "select.select([os.open('held', os.O_NONBLOCK)], [], []); os.kill(os.getpid(), 9)"
    assert compile_in(tmp_path, then=kill, IN_WORKER=stay).returncode == -signal.SIGKILL
    assert os.read(held, 1) == b"."
    # The pipe ends when the worker, its only writer, has gone.
    assert select.select([held], [], [], 120)[0] and os.read(held, 1) == b""


def test_a_terminal_shows_progress(tmp_path):
    (tmp_path / "sums.py").write_text(KERNELS)
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 120))
    command = [sys.executable, "-B", "-c", COMMAND]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    subprocess.run(command, cwd=tmp_path, env=environment, stderr=terminal, check=True)
    shown = os.read(screen, 1 << 16).decode()
    assert "compiling kernels" in shown and "100%|" in shown
