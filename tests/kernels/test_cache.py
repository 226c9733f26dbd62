import os
import subprocess
import sys

import pytest

HEADER = "from multiseg_cli.kernels import kernel\n"
CALLER = HEADER + "from callee import inner\n@kernel\ndef outer():\n    return inner() + 1\n"
MAIN = "from caller import outer; print(outer(), sum(outer.stats.cache_hits.values()))"


def callee(value):
    return f"{HEADER}@kernel\ndef inner():\n    return {value}\n"


def run(folder, value, before="", **environment):
    """The kernel's result, and whether it came from the cache."""
    (folder / "callee.py").write_text(callee(value))
    if not (folder / "caller.py").exists():
        (folder / "caller.py").write_text(CALLER)
    environment = os.environ | {"NUMBA_CACHE_DIR": ""} | environment
    command = [sys.executable, "-B", "-c", before + MAIN]
    return subprocess.check_output(command, cwd=folder, env=environment, text=True).split()


def test_an_edit_to_a_callee_in_another_file_is_noticed(tmp_path):
    assert [run(tmp_path, value) for value in (1, 1, 5)] == [["2", "0"], ["2", "1"], ["6", "0"]]


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    blocked = tmp_path / "__pycache__"
    blocked.touch()
    for _ in range(2):
        assert run(tmp_path, 1, HOME=str(blocked), XDG_CACHE_HOME=str(blocked)) == ["2", "0"]


FULL_DISK = """
import resource, signal
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))  # Room for an index, but not for code.
"""


@pytest.mark.skipif(sys.platform == "win32", reason="limits the size of files")
def test_old_code_is_not_run_after_a_failed_save(tmp_path):
    run(tmp_path, 1)
    assert run(tmp_path, 50, before=FULL_DISK) == ["51", "0"]
    assert [run(tmp_path, 50) for _ in range(2)] == [["51", "0"], ["51", "1"]]


def test_an_edit_after_the_import_does_not_get_the_old_code(tmp_path):
    edit = f"import caller; open('callee.py', 'w').write({callee(5)!r})\n"
    assert run(tmp_path, 1, before=edit) == ["2", "0"]
    assert run(tmp_path, 5) == ["6", "0"]


def test_a_damaged_entry_is_compiled_again(tmp_path):
    run(tmp_path, 1)
    for harm in (lambda data: b"", lambda data: data[:900] + bytes(99) + data[999:]):
        for entry in (tmp_path / "__pycache__").iterdir():
            entry.write_bytes(harm(entry.read_bytes()))
        assert run(tmp_path, 1) == ["2", "0"]
    assert run(tmp_path, 1) == ["2", "1"]
