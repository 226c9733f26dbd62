import os
import subprocess
import sys

HEADER = "from multiseg_cli.kernels import kernel\n"
CALLER = HEADER + "from callee import inner\n@kernel\ndef outer():\n    return inner() + 1\n"
MAIN = "from caller import outer; print(outer(), sum(outer.stats.cache_hits.values()))"


def run(folder, value, **environment):
    """The kernel's result, and whether it came from the cache."""
    (folder / "callee.py").write_text(f"{HEADER}@kernel\ndef inner():\n    return {value}\n")
    if not (folder / "caller.py").exists():
        (folder / "caller.py").write_text(CALLER)
    environment = os.environ | {"NUMBA_CACHE_DIR": ""} | environment
    command = [sys.executable, "-B", "-c", MAIN]
    return subprocess.check_output(command, cwd=folder, env=environment, text=True).split()


def test_an_edit_to_a_callee_in_another_file_is_noticed(tmp_path):
    assert [run(tmp_path, value) for value in (1, 1, 5)] == [["2", "0"], ["2", "1"], ["6", "0"]]


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    blocked = tmp_path / "__pycache__"
    blocked.touch()
    for _ in range(2):
        assert run(tmp_path, 1, HOME=str(blocked), XDG_CACHE_HOME=str(blocked)) == ["2", "0"]
