"""`swa-superpixels` beside scikit-image's SLIC, at a like count. About a minute.

Accuracy is the share of pixels that the best labelling of the superpixels gets right, averaged over
the people who segmented each photo. Roundness is 4π·area/perimeter², weighted by area: 0.79 for
squares. The spread is the areas' deviation over their mean.
"""

from functools import partial

import numpy as np
from common import Segmenter, heading, labels_of, mean_seconds, parser, read_photos, row
from skimage.segmentation import slic

from multiseg_cli.arrays import Bytes, Ints
from multiseg_cli.evaluate import Truth

# scikit-image's default, then the range in which SLIC is most accurate on these photos.
COMPACTNESS = (10, 20, 30)


def accuracy(labels: Ints, truth: Truth) -> float:
    rights = []
    for person in truth.segmentations:
        shape = labels.max() + 1, person.max() + 1
        table = np.bincount((labels * shape[1] + person).ravel(), minlength=np.prod(shape))
        rights.append(table.reshape(shape).max(axis=1).sum())
    return float(np.mean(rights)) / labels.size


def shapes(labels: Ints) -> tuple[int, float, float, float]:
    """The count, the largest area over the mean, the spread and the roundness."""
    areas, framed = np.bincount(labels.ravel())[1:], np.pad(labels, 1)
    beside = framed[2:, 1:-1], framed[:-2, 1:-1], framed[1:-1, 2:], framed[1:-1, :-2]
    rims = np.bincount(np.concatenate([labels[labels != other] for other in beside]))[1:]
    roundness = np.average(4 * np.pi * areas / rims**2, weights=areas)
    return len(areas), areas.max() / areas.mean(), areas.std() / areas.mean(), roundness


def slic_near(count: int, compactness: float, photos: list[Bytes]) -> Segmenter:
    """SLIC gives fewer regions than it is asked for, so ask until it gives about as many."""
    tries = []
    for more in (1, 1.1, 1.2, 1.35, 1.5):
        run = partial(slic, n_segments=round(count * more), compactness=compactness)
        found = np.mean([run(photo).max() for photo in photos])
        tries.append((abs(found - count), more, run))
        if found >= count:
            break
    return min(tries)[2]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("-k", type=int, default=500)
    options = arguments.parse_args()
    photos, truths = read_photos(options)
    segmenters: dict[str, Segmenter] = {
        "`swa-superpixels`": partial(labels_of, "swa-superpixels", k=options.k)
    }
    for compactness in COMPACTNESS:
        name = f"SLIC, compactness {compactness}"
        segmenters[name] = slic_near(options.k, compactness, photos[::7])
    seconds = mean_seconds(segmenters, photos[::5])
    heading("", "Count", "Accuracy", "Largest over mean", "Spread", "Roundness", "ms")
    for name, run in segmenters.items():
        maps = [run(photo) for photo in photos]
        counts, largest, spread, roundness = np.transpose([shapes(labels) for labels in maps])
        row(
            name,
            round(counts.mean()),
            f"{np.mean(list(map(accuracy, maps, truths))):.4f}",
            f"{largest.max():.1f}",
            f"{spread.mean():.2f}",
            f"{roundness.mean():.2f}",
            round(1000 * seconds[name]),
        )


if __name__ == "__main__":
    main()
