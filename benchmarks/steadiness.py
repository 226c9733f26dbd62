"""How well a result covers itself after a change that a person would not see."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import imageio.v3 as imageio
import numpy as np
from common import PEERS, covering, heading, labels_of, parser, photo_paths, row

from multiseg_cli.arrays import Bytes
from multiseg_cli.batch.machine import allowed_cores

K = 10


def specked(photo: Bytes, rng: np.random.Generator) -> Bytes:
    """2×2 pixels anywhere, black or white, whichever stands out more."""
    y, x = rng.integers(np.subtract(photo.shape[:2], 1))
    dusty = photo.copy()
    dusty[y : y + 2, x : x + 2] = 255 * (photo[y, x].mean() < 128)
    return dusty


CHANGES: dict[str, Callable[[Bytes, np.random.Generator], Bytes]] = {
    "A shift of one pixel": lambda photo, _: photo[1:, 1:],
    "A 2×2 speck": specked,
    "JPEG quality 90": lambda photo, _: imageio.imread(
        imageio.imwrite("<bytes>", photo, extension=".jpg", quality=90)
    ),
    "Noise of σ 2": lambda photo, rng: np.rint(rng.normal(photo, 2)).clip(0, 255).astype(np.uint8),
}


def self_coverings(name: str, photo: Bytes, seed: int) -> list[float]:
    run, rng = PEERS.get(name) or partial(labels_of, name, k=K), np.random.default_rng(seed)
    before = run(photo) + 1
    results = (run(change(photo, rng).copy()) + 1 for change in CHANGES.values())
    return [covering(after, before[-len(after) :, -after.shape[1] :]) for after in results]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("names", nargs="*", default=["swa", "swa-best"], help="presets or peers")
    options = arguments.parse_args()
    photos = [imageio.imread(path) for path in photo_paths(options)]
    heading("Median (mean)", *CHANGES)
    with ThreadPoolExecutor(allowed_cores()) as pool:
        for name in options.names:
            found = list(pool.map(partial(self_coverings, name), photos, range(len(photos))))
            row(name, *(f"{np.median(c):.3f} ({np.mean(c):.3f})" for c in np.transpose(found)))


if __name__ == "__main__":
    main()
