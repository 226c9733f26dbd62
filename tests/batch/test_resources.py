import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from batch.harness import RUN, blocks, files, record, run, save, save_many, start

from multiseg_cli.batch import machine
from multiseg_cli.batch.segmenting import SegmentJob

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

GROUPS = {
    "0::/job/step": {
        "job/cpu.max": "250000 100000",
        "job/step/cpu.max": "max 100000",
        "job/memory.max": "1000000",
        "job/step/memory.max": "max",
    },
    "3:cpu,cpuacct:/job\n2:memory:/not/mounted": {
        "cpu,cpuacct/cpu.cfs_quota_us": "-1",
        "cpu,cpuacct/cpu.cfs_period_us": "100000",
        "cpu,cpuacct/job/cpu.cfs_quota_us": "300000",
        "cpu,cpuacct/job/cpu.cfs_period_us": "100000",
        "memory/memory.limit_in_bytes": "1000000",
    },
}


@pytest.mark.parametrize("membership", GROUPS)
def test_control_groups_and_affinity_bound_the_allowance(membership, tmp_path, monkeypatch):
    for name, text in (GROUPS[membership] | {"self/cgroup": membership}).items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    monkeypatch.setattr(machine, "PROC", tmp_path)
    monkeypatch.setattr(machine, "CGROUPS", tmp_path)
    for affinity, cores in (64, 3), (2, 2):
        monkeypatch.setattr("os.sched_getaffinity", lambda pid, count=affinity: range(count))
        assert machine.allowed_cores() == cores
    assert machine.allowed_memory() == 1_000_000
    assert machine.pixel_limit() < 1_000_000


USE = {
    "0::/job/step": {
        "job/memory.max": 64 << 30,
        "job/memory.current": 63 << 30,
        "job/memory.stat": f"file {9 << 30}\nactive_file {1 << 29}\ninactive_file {1 << 29}\n",
        "job/step/memory.max": "max",
        "job/step/memory.current": 1 << 20,
    },
    "2:memory:/job": {
        "memory/job/memory.limit_in_bytes": 64 << 30,
        "memory/job/memory.usage_in_bytes": 63 << 30,
        "memory/job/memory.stat": f"inactive_file 0\ntotal_inactive_file {1 << 30}\n",
    },
}


@pytest.mark.parametrize("membership", USE)
def test_what_a_control_group_uses_is_not_spare_but_its_cache_is(membership, tmp_path, monkeypatch):
    own = {"self/cgroup": membership, "self/status": "VmData: 1024 kB"}
    for name, text in (USE[membership] | own).items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(str(text))
    ceilings = []
    monkeypatch.setattr(machine, "PROC", tmp_path)
    monkeypatch.setattr(machine, "CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "allowed_memory", lambda: 64 << 30)
    monkeypatch.setattr("resource.setrlimit", lambda kind, limits: ceilings.append(limits[0]))
    assert machine.spare_memory() == 2 << 30
    with machine.memory_ceiling():
        assert ceilings == [(2 << 30) + (1 << 20)]


@pytest.mark.parametrize(("spare", "expected"), [(1 << 40, 3), (1000, 1)])
def test_memory_decides_how_many_images_run_at_once(spare, expected, monkeypatch):
    running, most, attempt = set(), [], SegmentJob.attempt

    def watched(job):
        running.add(threading.get_ident())
        time.sleep(0.2)
        most.append(len(running))
        outcome = attempt(job)
        running.remove(threading.get_ident())
        return outcome

    monkeypatch.setattr(machine, "spare_memory", lambda: spare)
    monkeypatch.setattr(SegmentJob, "attempt", watched)
    run(*save_many("in", 5), "-j", "3")
    assert max(most) == expected


def python(code, *arguments):
    command = [sys.executable, "-c", code, *RUN, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_an_image_too_large_for_the_allowance_fails_alone():
    save("in/large.png", np.zeros((2, 1500), np.uint8)), save("in/small.png")
    done = python(
        "from multiseg_cli import cli; from multiseg_cli.batch import machine\n"
        "machine.allowed_memory = lambda: 1200 << 20; cli.main()",
        *("in", "--set", "megabytes_per_column=1", "-j", "2", "-o", "out"),
    )
    assert done.stderr.count("large.png: needs more memory") == 1
    assert list(files("out/labels")) == ["small.png"]


def test_blas_has_one_thread_whatever_the_environment_says():
    start(*RUN, save("a.png"), "-o", "o", OPENBLAS_NUM_THREADS="2", TRIAL_THREADS="1").communicate()
    assert record("o", "a")["facts"] == {"threads": 1}


def test_memory_is_flat_over_5000_images():
    image = save("a.png", blocks(cell=1)).read_bytes()
    for folder, count in ("few", 100), ("many", 5000):
        Path(folder).mkdir()
        for number in range(count):
            Path(folder, f"{number}.png").write_bytes(image)
    code = (
        "import atexit; from multiseg_cli import cli; from multiseg_cli.batch import machine\n"
        "atexit.register(lambda: print(machine.peak_memory())); cli.main()"
    )
    options = ("--set", "bands=2", "-k", "1", "--save", "labels", "-j", "2")
    run("a.png", *options)  # Compiling would raise the first peak.
    few, many = (
        python(code, folder, *options, "-o", f"{folder}-out") for folder in ("few", "many")
    )
    assert "5000 done" in many.stderr
    assert int(many.stdout.split()[-1]) - int(few.stdout.split()[-1]) < 8 << 20
