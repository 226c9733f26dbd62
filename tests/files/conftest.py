from pathlib import Path

import numpy as np
import pytest
from skimage.measure import label as connected

from multiseg_cli.files.result import Result
from multiseg_cli.files.source import Metadata, Origin, ReadOptions, Source
from multiseg_cli.image import Image
from multiseg_cli.regions.hierarchy import Hierarchy
from multiseg_cli.regions.segmentation import Segmentation


@pytest.fixture
def reference_data():
    folder = Path(__file__).parents[3] / "shared"
    if not (folder / "inputs").is_dir():
        pytest.skip("no reference data beside the repository")
    return folder


@pytest.fixture
def rgb():
    blocks = np.random.default_rng(0).integers(20, 236, (5, 7, 3), np.uint8)
    return blocks.repeat(4, axis=0).repeat(4, axis=1)


@pytest.fixture
def grey(rgb):
    return rgb[..., 0].copy()


@pytest.fixture
def random_hierarchy():
    """Ragged leaves, merged across their borders in a random order."""

    def make(seed, shape=(18, 23), masked=0.0):
        rng = np.random.default_rng(seed)
        classes = rng.integers(1, 4, shape) * (rng.random(shape) >= masked)
        leaves = connected(classes, connectivity=1).astype(np.int32)
        count = int(leaves.max())
        pairs = np.concatenate(
            [np.dstack([a[:-1], a[1:]]).reshape(-1, 2) for a in (leaves, leaves.T)]
        )
        top, merges = np.arange(count + 1), []
        for pair in rng.permutation(pairs):
            a, b = top[pair]
            if a != b and a and b:
                merges.append((a, b))
                top[(top == a) | (top == b)] = count + len(merges)
        heights = np.sort(rng.uniform(0.01, 0.99, len(merges))).astype(np.float32)
        return Hierarchy(leaves, np.array(merges, np.int32).reshape(-1, 2), heights, count)

    return make


@pytest.fixture
def make_result():
    def make(labels, pixels=None, *, name="a.png", metadata=None, **parts):
        labels = np.ascontiguousarray(labels, np.int32)
        if pixels is None:
            pixels = np.random.default_rng(0).integers(0, 256, (*labels.shape, 3), np.uint8)
        origin = Origin(Path(name).absolute(), "0" * 64, None, ReadOptions())
        image = Image.from_array(pixels, valid=labels > 0)
        source = Source(image, np.atleast_3d(pixels), origin, metadata or Metadata())
        segmentation = Segmentation(**parts)
        return Result(name, segmentation, labels > 0, origin, source.metadata, {}, source, labels)

    return make
