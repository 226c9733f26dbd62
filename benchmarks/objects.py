"""Counting real objects: scores beside an Otsu script, on spoilt pictures, and the times."""

import argparse
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import imageio.v3 as imageio
import numpy as np
from common import OTSU, heading, labels_of, mean_seconds, otsu_watershed, row
from numpy.typing import NDArray

from multiseg_cli.arrays import Ints
from multiseg_cli.evaluate.objects import (
    ObjectScores,
    read_objects,
    score_objects,
    summarise_objects,
)
from multiseg_cli.fit.dataset import find_pairs

Picture = NDArray[Any]
Case = tuple[Picture, Ints]
SPOILT_SET = "bbbc039"


def with_noise_channel(picture: Picture, truth: Ints) -> Case:
    noise = np.random.default_rng(0).normal(picture.mean(), picture.std(), picture.shape)
    return np.dstack([picture, noise.clip(0).astype(picture.dtype)]), truth


def with_bar(picture: Picture, truth: Ints) -> Case:
    picture, white = picture.copy(), int(np.iinfo(picture.dtype).max)
    picture[-24:-14, -140:-20] = white
    text = cv2.putText(
        np.zeros(truth.shape, np.uint8),
        "50 um",
        (picture.shape[1] - 120, len(picture) - 32),
        0,
        0.8,
        255,
        2,
    )
    picture[text > 127] = white
    return picture, truth


def with_fill(picture: Picture, truth: Ints) -> Case:
    return np.pad(picture.astype(np.float32), 40, constant_values=-9999), np.pad(truth, 40)


def resized(factor: float, picture: Picture, truth: Ints) -> Case:
    how = cv2.INTER_CUBIC if factor > 1 else cv2.INTER_AREA
    resize = partial(cv2.resize, dsize=None, fx=factor, fy=factor)
    return resize(picture, interpolation=how), resize(truth, interpolation=cv2.INTER_NEAREST_EXACT)


SPOILERS: dict[str, Callable[[Picture, Ints], Case]] = {
    "With a channel of noise": with_noise_channel,
    "With a burned-in scale bar": with_bar,
    "Inside a border of −9999": with_fill,
    "At 4× size": partial(resized, 4),
    "At half size": partial(resized, 0.5),
}


def cellpose_network() -> Callable[[Picture], Any]:
    """One pass of the network of Cellpose 3, with random weights, and none of its other work."""
    import torch
    from cellpose.resnet_torch import CPnet

    torch.set_num_threads(1)
    network = CPnet([2, 32, 64, 128, 256], 3, 3).eval()

    def run(picture: Picture) -> Any:
        height, width = (-(-side // 16) * 16 for side in picture.shape[:2])
        with torch.inference_mode():
            return network(torch.rand(1, 2, height, width))

    return run


def score(count: Callable[[Picture], Ints], cases: Iterable[Case]) -> ObjectScores:
    return summarise_objects([score_objects(count(picture), truth) for picture, truth in cases])


def read_sets(folder: Path, split: str) -> dict[str, list[Case]]:
    return {
        images.name: [
            (imageio.imread(pair.image), read_objects(pair.truth))
            for pair in find_pairs(images, folder / "truth" / split / images.name)
        ]
        for images in sorted((folder / "images" / split).iterdir())
    }


def print_scores(count: Callable[[Picture], Ints], sets: dict[str, list[Case]]) -> None:
    heading("Set", "Images", "Otsu", "Precision", "Mean precision", "F1", "Count error")
    table = []
    for name, cases in sets.items():
        ours = score(count, cases)
        table.append([score(otsu_watershed, cases).precision, *ours[:3]])
        row(name, len(cases), *table[-1], f"{ours.count_error:.1%}")
    row("Mean", "", *np.mean(table, axis=0).tolist(), "")
    heading(SPOILT_SET, "Precision")
    for name, spoil in SPOILERS.items():
        row(name, score(count, (spoil(*case) for case in sets[SPOILT_SET])).precision)


def print_times(count: Callable[[Picture], Ints], sets: dict[str, list[Case]]) -> None:
    heading("Set", "Otsu, ms", "Ours, ms", "× Otsu", "Cellpose's network, ms")
    cellpose, totals = cellpose_network(), np.zeros(3)
    for name, cases in sets.items():
        pictures = [picture for picture, _ in cases[:: max(len(cases) // 6, 1)]]
        seconds = mean_seconds({OTSU: otsu_watershed, "ours": count, "": cellpose}, pictures)
        totals += (times := 1000 * np.array(list(seconds.values())))
        row(name, *_cells(times))
    row("Mean", *_cells(totals / len(sets)))


def _cells(times: NDArray[Any]) -> tuple[str, ...]:
    return f"{times[0]:.0f}", f"{times[1]:.0f}", f"{times[1] / times[0]:.1f}", f"{times[2]:.0f}"


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("folder", type=Path, help="holds images/SPLIT/SET and truth/SPLIT/SET")
    arguments.add_argument("--split", default="val")
    arguments.add_argument("--preset", default="swa-objects")
    arguments.add_argument("--only", choices=["scores", "times"])
    options = arguments.parse_args()
    count, sets = partial(labels_of, options.preset), read_sets(options.folder, options.split)
    if options.only != "times":
        print_scores(count, sets)
    if options.only != "scores":
        print_times(count, sets)


if __name__ == "__main__":
    main()
