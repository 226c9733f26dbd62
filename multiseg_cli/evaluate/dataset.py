"""Put BSDS500 in ``DEST/images/SPLIT`` and ``DEST/groundTruth/SPLIT``, for ``make data``."""

import hashlib
import re
import shutil
import tarfile
import tempfile
import urllib.request
from http.client import HTTPException
from pathlib import Path

import click
from tqdm import tqdm

from multiseg_cli.errors import InputError

URL = "https://www2.eecs.berkeley.edu/Research/Projects/CS/vision/grouping/BSR/BSR_bsds500.tgz"
SHA256 = "97e49d31764f3912f0c4122707d53062ac9e783ba0f095e447a4d53c1a41af8e"
SPLITS = ("train", "val", "test")
_ROOTS = (".", "data", "BSDS500/data", "BSR/BSDS500/data")
_ARCHIVED = re.compile(r"BSR/BSDS500/data/(images|groundTruth)/(train|val|test)/\w+\.(jpg|mat)")


def install(source: str, destination: Path, sha256: str = SHA256) -> dict[str, int]:
    """Copy from a folder, an archive or its URL, and return the number of images by split."""
    destination.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=destination) as scratch_name:
        scratch = Path(scratch_name)
        path = _download(source, scratch / "archive") if "://" in source else Path(source)
        if not path.is_dir():
            _unpack(path, scratch, sha256)
            path = scratch
        splits = _find_pairs(path)
        for split, files in splits.items():
            for file in files:
                target = destination / file.parent.parent.name / split / file.name
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, scratch / "copy").replace(target)
    return {split: len(files) // 2 for split, files in splits.items()}


def _download(url: str, path: Path) -> Path:
    with urllib.request.urlopen(url, timeout=60) as response, path.open("wb") as file:
        size = int(response.headers.get("Content-Length", 0))
        with tqdm.wrapattr(response, "read", total=size, disable=None) as stream:
            shutil.copyfileobj(stream, file)
    return path


def _unpack(archive: Path, folder: Path, sha256: str) -> None:
    with archive.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    if digest != sha256.lower():
        raise InputError(f"the archive's SHA-256 is {digest}, not {sha256}")
    with tarfile.open(archive) as tar:
        for member in tar:
            if _ARCHIVED.fullmatch(member.name) and (contents := tar.extractfile(member)):
                (folder / member.name).parent.mkdir(parents=True, exist_ok=True)
                (folder / member.name).write_bytes(contents.read())


def _find_pairs(folder: Path) -> dict[str, list[Path]]:
    """Each split's images and truth files, once it is known that they pair up."""
    root = next((folder / r for r in _ROOTS if (folder / r / "groundTruth").is_dir()), folder)
    splits = {}
    for split in SPLITS:
        images = sorted(root.glob(f"images/{split}/[!.]*.jpg"))
        truths = sorted(root.glob(f"groundTruth/{split}/[!.]*.mat"))
        if lone := {path.stem for path in images} ^ {path.stem for path in truths}:
            raise InputError(f"{split}/{min(lone)} lacks its image or its truth")
        if images:
            splits[split] = images + truths
    if not splits:
        raise InputError("found no images/SPLIT/*.jpg beside groundTruth/SPLIT/*.mat")
    return splits


@click.command()
@click.argument("dest", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--source",
    default=URL,
    metavar="PATH_OR_URL",
    help="A folder that holds the data set, or its archive.  [default: download it from Berkeley]",
)
@click.option("--sha256", default=SHA256, help="The archive's digest, if not the official one.")
def main(dest: Path, source: str, sha256: str) -> None:
    """Put BSDS500 in DEST. Berkeley offers it for non-commercial research and education."""
    try:
        counts = install(source, dest, sha256)
    except (InputError, OSError, HTTPException, tarfile.TarError) as error:
        raise click.ClickException(f"{source}: {error}") from None
    click.echo(f"{dest}: " + ", ".join(f"{count} {split}" for split, count in counts.items()))


if __name__ == "__main__":
    main()
