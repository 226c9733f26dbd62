import contextlib
import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from batch.harness import RUN, engine_calls, files, run, save, save_many, start, wait_until

pytest.importorskip("distributed")


@contextlib.contextmanager
def dask(program, *arguments):
    command = [sys.executable, "-m", f"distributed.cli.dask_{program}", *arguments]
    command += ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    command += ["--scheduler-file", str(Path("scheduler.json").absolute())]
    Path("elsewhere").mkdir(exist_ok=True)
    environment = os.environ | {"TRIAL_PAUSE": "0.2"}
    with subprocess.Popen(command, cwd="elsewhere", env=environment) as process:
        try:
            yield process
        finally:
            process.kill()


def scheduler_address():
    with contextlib.suppress(OSError, ValueError):
        return json.loads(Path("scheduler.json").read_text())["address"]


def test_a_cluster_that_loses_a_worker_gives_the_same_labels():
    save_many("in", 40)
    Path("in/broken.png").write_text("")
    run("in", "-o", "here", status=1)
    worker = ("worker", "--no-nanny", "--nthreads", "1")
    with dask("scheduler", "--port", "0"), dask(*worker) as doomed, dask(*worker) as survivor:
        wait_until(scheduler_address)
        client = start(*RUN, "in", "--scheduler", scheduler_address(), "-o", "there")
        wait_until(lambda: engine_calls().count(str(doomed.pid)) >= 2)
        doomed.kill()
        said = client.communicate(timeout=180)[1]
    assert client.returncode == 1
    assert "in/broken.png: the file is empty" in said
    assert ", 1 failed" in said
    assert set(engine_calls()[40:]) == {str(doomed.pid), str(survivor.pid)}
    assert files("there/labels") == files("here/labels")
    assert "40 already done" in run("in", "-o", "there", status=1).stderr


def test_losing_the_last_worker_is_said_and_a_new_one_finishes():
    save_many("in", 30)
    worker = ("worker", "--no-nanny", "--nthreads", "1")
    with dask("scheduler", "--port", "0"):
        with dask(*worker):
            wait_until(scheduler_address)
            client = start(*RUN, "in", "--scheduler", scheduler_address(), "-o", "out")
            wait_until(lambda: len(engine_calls()) >= 15)
        os.set_blocking(client.stderr.fileno(), False)
        wait_until(lambda: b"every worker is gone" in (client.stderr.buffer.read() or b""))
        with dask(*worker):
            client.communicate(timeout=180)
    assert client.returncode == 0
    assert len(files("out/labels")) == 30


def test_a_malformed_address_is_one_line():
    client = start(*RUN, save("a.png"), "--scheduler", "bogus://")
    (line,) = client.communicate()[1].splitlines()
    assert "unknown address scheme" in line
    assert client.returncode == 2


def test_losing_the_scheduler_is_one_line():
    with dask("scheduler", "--port", "0") as scheduler:
        wait_until(scheduler_address)
        client = start(*RUN, save("a.png"), "--scheduler", scheduler_address())
        assert "waiting for workers" in client.stderr.readline()
        scheduler.kill()
        lines = client.communicate(timeout=180)[1].splitlines()
    assert lines == ["multiseg: lost the scheduler; the same command resumes"]
    assert client.returncode == 1


def test_an_absent_scheduler_is_one_line(monkeypatch):
    monkeypatch.setattr("multiseg_cli.batch.cluster.CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        said = run(save("a.png"), "--scheduler", address, status=2).stderr
    assert f"cannot reach a Dask scheduler at {address}" in said
    assert not Path("multiseg-out").exists()
