import hashlib
import subprocess
import sys
import tarfile

import pytest
from click.testing import CliRunner

from multiseg_cli.evaluate.dataset import main

FILES = {
    "images/train/1.jpg": b"one",
    "groundTruth/train/1.mat": b"its truth",
    "images/val/2.jpg": b"two",
    "groundTruth/val/2.mat": b"more truth",
}


@pytest.fixture
def official(tmp_path):
    for name, contents in (
        FILES | {"images/val/Thumbs.db": b"", "images/val/._2.jpg": b""}
    ).items():
        path = tmp_path / "download/BSR/BSDS500/data" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents)
    return tmp_path / "download"


@pytest.fixture
def archive(official, tmp_path):
    with tarfile.open(tmp_path / "bsds.tgz", "w:gz") as tar:
        tar.add(official / "BSR", "BSR")
    return tmp_path / "bsds.tgz"


def install(destination, source, *options):
    return CliRunner().invoke(main, [str(destination), "--source", str(source), *options])


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


@pytest.mark.parametrize("level", [".", "BSR", "BSR/BSDS500", "BSR/BSDS500/data"])
def test_a_folder_is_taken_from_any_level(official, tmp_path, level):
    result = install(tmp_path / "data", official / level)
    assert result.stdout.endswith("1 train, 1 val\n")
    assert contents(tmp_path / "data") == FILES


def test_the_destination_may_be_its_own_source(official, tmp_path):
    install(tmp_path / "data", official)
    assert install(tmp_path / "data", tmp_path / "data").exit_code == 0
    assert contents(tmp_path / "data") == FILES


def test_an_archive_is_fetched_from_a_url(archive, tmp_path):
    digest = hashlib.sha256(archive.read_bytes()).hexdigest()
    command = [sys.executable, "-m", "multiseg_cli.evaluate.dataset", tmp_path / "data"]
    subprocess.run([*command, "--source", archive.as_uri(), "--sha256", digest], check=True)
    assert contents(tmp_path / "data") == FILES


def test_bad_sources_are_named_and_leave_nothing(official, archive, tmp_path):
    (official / "BSR/BSDS500/data/groundTruth/val/2.mat").unlink()
    for source, cause in (
        (archive, "SHA-256"),
        (archive.as_uri(), "SHA-256"),
        (official, "val/2 lacks"),
        (official / "BSR/BSDS500/data/images", "found no images"),
        (tmp_path / "absent", "No such file"),
    ):
        result = install(tmp_path / "data", source)
        assert result.exit_code == 1
        assert str(source) in result.stderr and cause in result.stderr
        assert contents(tmp_path / "data") == {}
