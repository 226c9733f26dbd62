import dataclasses
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

from multiseg_cli.errors import InputError
from multiseg_cli.files.read.dumps import read_pyramid
from multiseg_cli.files.source import Metadata, Origin, ReadOptions
from multiseg_cli.files.write.pyramid import write_pyramid

UTM = {
    "ModelPixelScaleTag": [1.0, 2.0, 0.0],
    "ModelTiepointTag": [0.0, 0.0, 0.0, 500000.0, 4100000.0, 0.0],
    "GeoKeyDirectoryTag": [1, 1, 0, 2, 1024, 0, 1, 1, 3072, 0, 1, 32610],
}


@pytest.fixture
def result(make_result, random_hierarchy):
    hierarchy = random_hierarchy(0, masked=0.3)
    options = ReadOptions((2, 1), (0.0, 9.5), False, Path("mask.png").absolute())
    return dataclasses.replace(
        make_result(
            hierarchy.leaves,
            metadata=Metadata(True, 6, UTM, (1.0, 2.0), "m"),
            hierarchy=hierarchy,
            summary=lambda: {"leaves": np.arange(4.0)},
            facts={"scale": np.float32(0.5)},
            default_threshold=0.4,
        ),
        origin=Origin(Path("Café.tif").absolute(), "f" * 64, 3, options),
        provenance={"preset": "swa", "parameters": {"alpha": [1, 2]}},
    )


@pytest.fixture
def dump(tmp_path, result):
    return write_pyramid(tmp_path / "a", result)[0]


def rewrite(path, change):
    with np.load(path, allow_pickle=False) as stored:
        arrays = dict(stored)
    change(arrays)
    np.savez_compressed(path, **arrays)


def test_a_dump_gives_everything_back(dump, result):
    read = read_pyramid(dump)
    for part in ("name", "origin", "metadata", "provenance"):
        assert getattr(read, part) == getattr(result, part)
    np.testing.assert_array_equal(read.valid, result.valid)
    for k in (None, 1, 30, 1000):
        np.testing.assert_array_equal(read.segmentation.cut(k), result.segmentation.cut(k))
    assert read.segmentation.summary()["leaves"].tolist() == [0, 1, 2, 3]
    assert read.segmentation.facts == {"scale": 0.5}


def test_a_k_way_cut_has_a_mask_and_no_hierarchy(tmp_path, make_result):
    result = make_result([[0, 1], [2, 1]], default_k=2, summary=lambda: {"vectors": np.eye(2)})
    read = read_pyramid(*write_pyramid(tmp_path / "a", result))
    assert read.segmentation.hierarchy is None and read.segmentation.default_k == 2
    assert read.valid.tolist() == [[False, True], [True, True]]


def test_a_newer_format_and_a_large_image_are_refused(dump):
    with pytest.raises(InputError, match="past the limit"):
        read_pyramid(dump, max_pixels=100)
    np.savez(dump, format=3)
    with pytest.raises(InputError, match="format 3 is newer"):
        read_pyramid(dump)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("leaves", lambda a: a.astype(np.int32) - 1),
        ("leaves", lambda a: a.astype(np.int32) * 1000),
        ("leaves", lambda a: a.astype(float)),
        ("leaves", lambda a: a[1:]),
        ("merges", lambda a: a + 10**6),
        ("merges", lambda a: a * 0),
        ("merges", lambda a: a * 0 + [1, 2]),
        ("merges", lambda a: a[::-1]),
        ("merges", lambda a: a[1:]),
        ("heights", lambda a: a[::-1]),
        ("heights", lambda a: a * np.nan),
        ("heights", lambda a: a + 1),
        ("heights", lambda a: a.astype(object)),
        ("header", lambda a: np.array(b"[]")),
        ("summary/leaves", lambda a: np.zeros(70_000_000, np.uint8)),
    ],
)
def test_wrong_arrays_are_refused(dump, name, change):
    rewrite(dump, lambda arrays: arrays.update({name: change(arrays[name])}))
    with pytest.raises(InputError, match="damaged"):
        read_pyramid(dump)


@pytest.mark.parametrize(
    "change",
    [{"shape": [10**6, 10**6]}, {"shape": [-1, 2]}, {"default_k": 0.5}, {"origin": None}],
)
def test_wrong_headers_are_refused(dump, change):
    def edit(arrays):
        arrays["header"] = json.dumps(json.loads(arrays["header"].item()) | change).encode()

    rewrite(dump, edit)
    with pytest.raises(InputError, match=r"damaged|limit"):
        read_pyramid(dump)


def test_an_array_that_claims_terabytes_is_not_allocated(dump):
    with zipfile.ZipFile(dump, "a") as archive, archive.open("summary/x.npy", "w") as member:
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**13,)}
        np.lib.format.write_array_header_1_0(member, header)
    with pytest.raises(InputError, match="wrong size"):
        read_pyramid(dump)


def test_a_changed_byte_or_a_short_file_never_gives_other_labels(dump, result):
    content, refused = dump.read_bytes(), 0
    for at in range(0, len(content), 5):
        for damaged in (content[:at], content[:at] + bytes([content[at] ^ 65]) + content[at + 1 :]):
            dump.write_bytes(damaged)
            try:
                labels = read_pyramid(dump).segmentation.cut()
            except InputError:
                refused += 1
            else:
                np.testing.assert_array_equal(labels, result.segmentation.cut())
    assert refused > len(content) / 5
