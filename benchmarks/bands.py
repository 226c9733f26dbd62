"""What photos lose when mixed at random into 16-bit bands of unlike gains. About two minutes."""

from functools import partial
from typing import Any

import numpy as np
from common import heading, mean_seconds, parser, read_photos, row
from numpy.typing import NDArray

from multiseg_cli import segment
from multiseg_cli.arrays import Bytes, Ints, Mask
from multiseg_cli.evaluate import score_hierarchy, summarise

LEAST_GAIN, MOST_GAIN = 300, 50_000
# The bands, whether weights may be negative, and the noise as a share of each band's range.
MIXES = {
    "6 bands": (6, False, 0.0),
    "6 bands, 1% noise": (6, False, 0.01),
    "6 bands, weights of both signs": (6, True, 0.0),
    "6 bands, weights of both signs, 1% noise": (6, True, 0.01),
    "13 bands, 1% noise": (13, False, 0.01),
}


def mixed(photo: Bytes, seed: int, count: int, signed: bool, noise: float) -> NDArray[Any]:
    rng = np.random.default_rng(seed)
    bands = photo @ rng.uniform(-1 if signed else 0, 1, (3, count)).astype(np.float32)
    bands = (bands - bands.min(axis=(0, 1))) / np.ptp(bands, axis=(0, 1))
    bands += noise * rng.standard_normal(bands.shape, np.float32)
    gains = LEAST_GAIN * (MOST_GAIN / LEAST_GAIN) ** rng.random(count)
    return np.rint((bands + 0.1) * gains).astype(np.uint16)


def with_a_disc(photo: Bytes, seed: int, contrast: float) -> tuple[NDArray[Any], Mask]:
    """Eight bands. In one, a disc is brighter by this share of the band's range."""
    rng, bands = np.random.default_rng(seed), mixed(photo, seed, 8, False, 0.01).astype(np.float32)
    y, x = (np.arange(size) - rng.integers(60, size - 60) for size in photo.shape[:2])
    disc, band = np.hypot(y[:, None], x) < rng.integers(15, 45), bands[..., rng.integers(8)]
    band[disc] += contrast * np.ptp(band)
    return bands, disc


def is_found(labels: Ints, thing: Mask) -> bool:
    region = labels == np.bincount(labels[thing]).argmax()
    return bool((region & thing).sum() >= 0.8 * (region | thing).sum())


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--preset", default="swa")
    arguments.add_argument("--seed", type=int, default=0)
    options = arguments.parse_args()
    photos, truths = read_photos(options)
    run = partial(segment, preset=options.preset)
    heading("Pictures", "F", "Covering", "ms")
    for name, mix in ({"RGB": None} | MIXES).items():
        seeded = enumerate(photos, options.seed * len(photos))
        pictures = [photo if mix is None else mixed(photo, seed, *mix) for seed, photo in seeded]
        hierarchies = (run(picture).hierarchy for picture in pictures)
        scores = [score_hierarchy(h, t) for h, t in zip(hierarchies, truths, strict=True) if h]
        summary, seconds = summarise(scores), mean_seconds({name: run}, pictures[::10])[name]
        row(name, summary.f_ods, summary.cover_ods, round(1000 * seconds))
    heading("A disc in one band of eight", "Share found at the default cut", "At a K up to 30")
    for contrast in 0.15, 0.3, 0.6:
        found = []
        for seed, photo in enumerate(photos[::2]):
            bands, disc = with_a_disc(photo, seed, contrast)
            cut = run(bands).cut
            found.append((is_found(cut(), disc), any(is_found(cut(k), disc) for k in range(2, 31))))
        row(f"{contrast:.0%} of the band's range", *np.mean(found, axis=0))


if __name__ == "__main__":
    main()
